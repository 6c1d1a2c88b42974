#include "dump/mark/verify.h"

#include "hotspot/classes/objects.h"

#define MAX_PENDING_RUNS (64 * MIB)

struct error *verifier_init(struct verifier *verifier, struct image *image,
			    const struct marks *marks)
{
	*verifier = (struct verifier){ .image = image, .marks = marks };
	spaces_read(&image->reader, image->heap, &verifier->spaces);
	spaces_list_buffer_ends(&image->reader, &verifier->buffer_ends);
	return image_check(image);
}

void verifier_deinit(struct verifier *verifier)
{
	spaces_deinit(&verifier->spaces);
	VECTOR_FREE(&verifier->buffer_ends);
	VECTOR_FREE(&verifier->pending);
}

static bool read_object(struct verifier *verifier, uint64_t address, struct object *ret)
{
	struct image *image = verifier->image;
	*ret = (struct object){ 0 };
	struct error *error =
		object_read(image->heap, &image->classes, &image->reader.cache, address, ret);
	error_free(error);
	return !error && ret->class;
}

// The last object known to start in [start, end), or 0.
static uint64_t last_known(const struct verifier *verifier, uint64_t start, uint64_t end)
{
	const struct marks *marks = verifier->marks;
	uint64_t first = marks_bit(marks, start);
	for (uint64_t bit = marks_bit(marks, end); bit > first; bit = align_down(bit - 1, 64)) {
		uint64_t word = (bit - 1) / 64;
		uint64_t bits =
			(bitmap_word(&marks->live, word) | bitmap_word(&verifier->seen, word)) &
			UINT64_MAX >> (63 - (bit - 1) % 64);
		uint64_t found = word * 64 + 63 - (uint64_t)__builtin_clzll(bits | 1);
		if (bits)
			return found >= first ? marks_address(marks, found) : 0;
	}
	return 0;
}

static bool is_object(struct verifier *verifier, uint64_t address, struct object *ret)
{
	const struct address_range *space = RANGE_FIND(&verifier->spaces.used, address);
	if (!heap_holds(verifier->image->heap, address) || !space ||
	    RANGE_FIND(&verifier->buffer_ends, address) ||
	    object_was_moved(&verifier->image->reader, address) ||
	    !read_object(verifier, address, ret) || ret->size > space->end - address)
		return false;
	uint64_t before = last_known(
		verifier, space->start,
		address +
			align_up(ret->size, (uint64_t)1 << verifier->image->heap->alignment_shift));
	struct object neighbour;
	return !before ||
	       (read_object(verifier, before, &neighbour) && before + neighbour.size <= address);
}

// Clears `*sound` if it is no object.
static struct error *visit(struct verifier *verifier, uint64_t address, bool *sound)
{
	const struct marks *marks = verifier->marks;
	if (!address || marks_has(marks, address) ||
	    class_by_mirror(&verifier->image->classes, address) ||
	    (heap_holds(marks->heap, address) &&
	     bitmap_test(&verifier->seen, marks_bit(marks, address))))
		return NULL;
	struct object object;
	*sound =
		verifier->pending.count < MAX_PENDING_RUNS && is_object(verifier, address, &object);
	if (!*sound)
		return NULL;
	bitmap_claim(&verifier->seen, marks_bit(marks, address));
	const struct java_class *class = object.class;
	if (class->kind == KIND_ARRAY && class->element_type == TYPE_REFERENCE && object.length)
		return VECTOR_PUSH(
			&verifier->pending,
			(struct address_range){ address + class->size, address + object.size });
	const u32_vector *lists[] = { &class->references, &class->hidden_references };
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		VECTOR_FOR_EACH (offset, lists[i])
			TRY(VECTOR_PUSH(&verifier->pending,
					(struct address_range){ address + *offset,
								address + *offset + 1 }));
	return NULL;
}

struct error *verify_object(struct verifier *verifier, uint64_t address, bool *ret)
{
	struct image *image = verifier->image;
	TRY(bitmap_init(&verifier->seen, verifier->marks->live.word_count * 64));
	verifier->pending.count = 0;
	*ret = true;
	struct error *error = visit(verifier, address, ret);
	while (!error && *ret && verifier->pending.count && !image->reader.error) {
		struct address_range *run = &verifier->pending.items[verifier->pending.count - 1];
		uint64_t reference = heap_read_reference(&image->reader, image->heap, run->start);
		run->start += image->heap->reference_size;
		verifier->pending.count -= run->start >= run->end;
		error = visit(verifier, reference, ret);
	}
	bitmap_deinit(&verifier->seen);
	return error_first(error, image_check(image));
}
