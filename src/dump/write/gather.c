#include "dump/write/gather.h"

#include "dump/redact/redact_name.h"
#include "hotspot/classes/objects.h"

#define GATHERER_CACHE_SIZE (256 * KIB)

_Static_assert(MAX_CLASSES <= TAG_INDEX, "a tag holds any class");

struct error *gatherer_init(struct gatherer *gatherer, const struct image *image,
			    const struct marks *marks)
{
	*gatherer = (struct gatherer){ .image = image, .marks = marks };
	image_open_resolver(image, &gatherer->resolver);
	return cache_init(&gatherer->cache, image->memory, GATHERER_CACHE_SIZE);
}

void gatherer_deinit(struct gatherer *gatherer)
{
	error_discard(reader_finish(&gatherer->resolver));
	cache_deinit(&gatherer->cache);
	VECTOR_FREE(&gatherer->addresses);
}

static bool is_blank(const struct image *image, const struct java_class *class, uint64_t array)
{
	return image->redacted && class->kind == KIND_ARRAY &&
	       class->element_type != TYPE_REFERENCE && !index_map_has(&image->kept_arrays, array);
}

// The copy is redacted, so it does not matter what the JVM's array has become since.
static void redact_if_name(const struct image *image, const struct java_class *class,
			   uint64_t array, uint8_t *elements, size_t size)
{
	uint32_t encoding;
	if (class->element_type != TYPE_REFERENCE &&
	    index_map_get(&image->kept_arrays, array, &encoding) && encoding != KEPT_WHOLE)
		redact_name(elements, size, encoding);
}

static void copy_kept_fields(const struct heap *heap, const struct java_class *class,
			     const uint8_t *object, uint8_t *entry)
{
	memset(entry, 0, entry_offset(heap, class->size));
	VECTOR_FOR_EACH (field, &class->fields) {
		uint8_t *to = entry + entry_offset(heap, field->offset);
		if (field->type == TYPE_REFERENCE)
			memcpy(to, object + field->offset, heap->reference_size);
		else if (!field->redacted)
			memcpy(to, object + field->offset, field_type_size(field->type));
	}
}

static void resolve_slots(struct reader *resolver, const struct heap *heap, uint8_t *slot,
			  size_t count)
{
	for (; count > 0; count--, slot += heap->reference_size)
		heap_store_reference(
			heap, slot,
			reader_resolve(resolver, heap_load_reference(heap, slot), NO_COLOUR));
}

static void resolve_entry(struct reader *resolver, const struct heap *heap,
			  const struct object *object, uint8_t *entry)
{
	const struct java_class *class = object->class;
	if (class->kind != KIND_ARRAY)
		VECTOR_FOR_EACH (offset, &class->references)
			resolve_slots(resolver, heap, entry + entry_offset(heap, *offset), 1);
	else if (class->element_type == TYPE_REFERENCE)
		resolve_slots(resolver, heap, entry + entry_offset(heap, class->size),
			      object->length);
}

static struct error *gather_object(struct gatherer *gatherer, const struct heap *heap,
				   uint64_t address, struct buffer *to)
{
	const struct image *image = gatherer->image;
	struct object object;
	TRY(object_read(heap, &image->classes, &gatherer->cache, address, &object));
	const struct java_class *class = object.class;
	if (!class || (object.size >= LARGE_ARRAY_SIZE && class->kind == KIND_ARRAY))
		return object_reject(address);
	uint32_t tag = class_index(&image->classes, class), size = (uint32_t)object.size;
	if (class->kind != KIND_MIRROR)
		usual_add(&gatherer->usual, &image->classes, class);
	if (object_mirrored_class(&image->classes, &object, address)) {
		tag |= TAG_ALONE;
		size = heap->length_offset;
	} else if (is_blank(image, class, address)) {
		tag |= TAG_BLANK;
		size = class->size;
	}
	const uint8_t *bytes = object_view(&gatherer->cache, address, &object, size);
	if (!bytes)
		return cache_take_error(&gatherer->cache);
	size = entry_offset(heap, size);
	uint8_t *entry = buffer_extend(to, size + CACHE_SLACK);
	if (!entry || to->size > INT32_MAX)
		return error_out_of_memory();
	to->size -= CACHE_SLACK;
	const uint8_t *rest = bytes + heap->length_offset;
	if (image->redacted && class->kind != KIND_ARRAY && !(tag & TAG_ALONE))
		copy_kept_fields(heap, class, bytes, entry);
	else
		memcpy(entry + TAG_SIZE, rest, size - TAG_SIZE);
	if (image->redacted && class->kind == KIND_ARRAY && !(tag & TAG_BLANK))
		redact_if_name(image, class, address, entry + entry_offset(heap, class->size),
			       (size_t)object.length << class->element_shift);
	if (gatherer->resolver.moves && !(tag & TAG_ALONE))
		resolve_entry(&gatherer->resolver, heap, &object, entry);
	memcpy(entry, &tag, TAG_SIZE);
	// The length that we checked, even if a JVM that was let go early has changed it since.
	if (!object.bytes && class->kind == KIND_ARRAY)
		memcpy(entry + TAG_SIZE, &object.length, sizeof(object.length));
	return NULL;
}

// As gather_object, for as long as the objects are usual ones. Gives their number.
static size_t gather_usual(struct gatherer *gatherer, const uint64_t *addresses, size_t count,
			   struct buffer *to)
{
	const uint64_t *address = addresses, *end = addresses + count;
	const struct heap heap = *gatherer->image->heap; // which no store of bytes can change
	const struct usual_view view = usual_view_at(&heap, &gatherer->cache, *address);
	const bool has_moves = gatherer->resolver.moves;
	uint8_t *entry = buffer_extend(to, view.size + CACHE_SLACK);
	if (!entry)
		return 0;
	// An entry is no longer than its object. So it fits, unless the objects overlap.
	for (uint64_t size, used = 0; address < end && *address - view.start >= used; address++) {
		uint64_t offset = *address - view.start;
		const struct usual_class *usual =
			usual_read(&gatherer->usual, &heap, view, offset, &size);
		if (!usual)
			break;
		const uint8_t *rest = view.bytes + offset + heap.length_offset;
		used = offset + size;
		size -= heap.length_offset;
		memcpy(entry, &usual->index, TAG_SIZE);
		if (size <= CACHE_SLACK) // a fixed size needs no branches
			memcpy(entry + TAG_SIZE, rest, CACHE_SLACK);
		else
			memcpy(entry + TAG_SIZE, rest, size);
		if (has_moves)
			resolve_entry(
				&gatherer->resolver, gatherer->image->heap,
				&(struct object){ .class = usual->class,
						  .length = load_u32(rest) & usual->length_mask },
				entry);
		entry += TAG_SIZE + size;
	}
	to->size = (size_t)(entry - to->bytes);
	return (size_t)(address - addresses);
}

struct error *gather_objects(struct gatherer *gatherer, const struct job *job, struct buffer *to)
{
	const u64_vector *addresses = &gatherer->addresses;
	TRY(marks_list(gatherer->marks, job->start, job->end, &gatherer->addresses));
	for (size_t at = 0; at < addresses->count; at++) {
		if (!gatherer->image->redacted)
			at += gather_usual(gatherer, addresses->items + at, addresses->count - at,
					   to);
		if (at < addresses->count)
			TRY(gather_object(gatherer, gatherer->image->heap, addresses->items[at],
					  to));
	}
	return reader_take_error(&gatherer->resolver);
}

struct error *gather_array_piece(struct gatherer *gatherer, const struct job *job,
				 struct buffer *to)
{
	const struct large_array *array = job->array;
	const struct java_class *class = array->class;
	bool follows_head_of_name =
		job->start && gatherer->image->redacted && class->element_type != TYPE_REFERENCE;
	if (follows_head_of_name || is_blank(gatherer->image, class, array->address))
		return NULL;
	size_t size = (job->end - job->start) << class->element_shift;
	uint8_t *elements = buffer_extend(to, size);
	if (!elements)
		return error_out_of_memory();
	TRY(memory_read(gatherer->image->memory,
			array->address + class->size + (job->start << class->element_shift),
			elements, size));
	redact_if_name(gatherer->image, class, array->address, elements, size);
	if (gatherer->resolver.moves && class->element_type == TYPE_REFERENCE)
		resolve_slots(&gatherer->resolver, gatherer->image->heap, elements,
			      job->end - job->start);
	return reader_take_error(&gatherer->resolver);
}
