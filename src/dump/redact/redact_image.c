#include "dump/redact/redact_image.h"

#include "dump/redact/redact_policy.h"
#include "hotspot/classes/objects.h"

typedef bool field_test(const char *holder, const char *field);

static const struct field *find_reference(const struct class_table *classes,
					  const struct java_class *class, field_test *test)
{
	for (; class; class = class->super)
		VECTOR_FOR_EACH (field, &class->declared)
			if (!field->is_static && field->type == TYPE_REFERENCE &&
			    test(class_name(classes, class),
				 names_text(&classes->names, field->name)))
				return field;
	return NULL;
}

void redact_classes(struct class_table *classes)
{
	VECTOR_FOR_EACH (class, &classes->all) {
		VECTOR_FOR_EACH (field, &class->statics)
			if (field->type != TYPE_REFERENCE)
				field->value = 0;
		struct field *field = class->fields.items;
		for (const struct java_class *holder = class; holder; holder = holder->super)
			for (uint32_t i = 0; i < holder->own_field_count; i++, field++)
				field->redacted = !redact_keeps_field(
					class_name(classes, holder),
					names_text(&classes->names, field->name));
		class->listed = find_reference(classes, class, redact_keeps_text) != NULL;
	}
}

// Replaces `*address` by what its field of that kind holds, or by 0.
static struct error *follow_field(struct image *image, field_test *test, uint64_t *address)
{
	if (!*address)
		return NULL;
	struct object object = { 0 };
	TRY(object_read(image->heap, &image->classes, &image->reader.cache, *address, &object));
	const struct field *field = find_reference(&image->classes, object.class, test);
	*address =
		field ? heap_read_reference(&image->reader, image->heap, *address + field->offset)
		      : 0;
	return image_check(image);
}

struct error *redact_find_kept_arrays(struct image *image, const struct marks *marks)
{
	VECTOR_FOR_EACH (named, &marks->listed) {
		uint64_t address = *named;
		TRY(follow_field(image, redact_keeps_text, &address));
		TRY(follow_field(image, redact_is_string_value, &address));
		TRY(index_map_put(&image->kept_arrays, address, 0));
	}
	return NULL;
}
