#include "dump/redact/redact_image.h"

#include "base/unicode.h"
#include "dump/redact/redact_policy.h"
#include "hotspot/classes/objects.h"

typedef bool field_test(const char *declarer, const char *field);

static const struct field *find_field(const struct class_table *classes,
				      const struct java_class *class, field_test *test)
{
	for (; class; class = class->super)
		VECTOR_FOR_EACH (field, &class->declared)
			if (!field->is_static && test(class_name(classes, class),
						      names_text(&classes->names, field->name)))
				return field;
	return NULL;
}

static bool is_clojure_var(const struct class_table *classes, const struct java_class *class)
{
	return strcmp(class_name(classes, class), "clojure/lang/Var") == 0;
}

void redact_classes(struct class_table *classes)
{
	VECTOR_FOR_EACH (class, &classes->all) {
		VECTOR_FOR_EACH (field, &class->statics)
			if (field->type != TYPE_REFERENCE)
				field->value = 0;
		struct field *field = class->fields.items;
		for (const struct java_class *declarer = class; declarer;
		     declarer = declarer->super)
			for (uint32_t i = 0; i < declarer->own_field_count; i++, field++)
				field->redacted = !redact_keeps_field(
					class_name(classes, declarer),
					names_text(&classes->names, field->name));
		class->listed = find_field(classes, class, redact_keeps_text) != NULL ||
				is_clojure_var(classes, class);
	}
}

static struct error *read_class(struct image *image, uint64_t address,
				const struct java_class **ret)
{
	struct object object = { 0 };
	if (address)
		TRY(object_read(image->heap, &image->classes, &image->reader.cache, address,
				&object));
	*ret = object.class;
	return NULL;
}

// The array at the end of these fields, if there is one.
static struct error *keep_whole(struct image *image, uint64_t object, const char *const *fields)
{
	const struct java_class *class;
	for (; *fields; fields++) {
		TRY(read_class(image, object, &class));
		const struct field *field = class_find_field(&image->classes, class, *fields);
		object = field && field->type == TYPE_REFERENCE
				 ? heap_read_reference(&image->reader, image->heap,
						       object + field->offset)
				 : 0;
		TRY(image_check(image));
	}
	return index_map_put(&image->kept_arrays, object, KEPT_WHOLE);
}

static struct error *keep_name_of(struct image *image, uint64_t named)
{
	const struct class_table *classes = &image->classes;
	struct reader *reader = &image->reader;
	const struct java_class *class;
	TRY(read_class(image, named, &class));
	// A Var's name and its namespace's are names of code.
	if (class && is_clojure_var(classes, class)) {
		TRY(keep_whole(image, named,
			       (const char *const[]){ "sym", "name", "value", NULL }));
		return keep_whole(image, named,
				  (const char *const[]){ "ns", "name", "name", "value", NULL });
	}
	const struct field *field = find_field(classes, class, redact_keeps_text);
	uint64_t name = field ? heap_read_reference(reader, image->heap, named + field->offset) : 0;
	TRY(image_check(image));
	TRY(read_class(image, name, &class));
	// Early updates of JDK 8 have a char[] in the place of a thread's String.
	const struct field *value = find_field(classes, class, redact_is_string_value),
			   *coder = find_field(classes, class, redact_is_string_coder);
	bool is_utf_16 = !coder || read_unsigned(reader, name + coder->offset, 1);
	if (value)
		name = heap_read_reference(reader, image->heap, name + value->offset);
	TRY(image_check(image));
	return name ? index_map_put(&image->kept_arrays, name, is_utf_16 ? UTF_16_LITTLE : LATIN_1)
		    : NULL;
}

struct error *redact_find_kept_arrays(struct image *image, const struct marks *marks)
{
	VECTOR_FOR_EACH (named, &marks->listed)
		TRY(keep_name_of(image, *named));
	return NULL;
}
