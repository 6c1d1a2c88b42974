#include "dump/write/sizes.h"

#include "hotspot/classes/objects.h"
#include "hprof/sizes.h"

static void put_object(struct image *image, const struct varying_sizes *varying,
		       struct size_notes *notes, uint64_t address)
{
	uint64_t size = object_varying_size(&image->reader, image->heap, varying, address);
	size_notes_put(notes,
		       (struct size_note){ .kind = NOTE_OBJECT, .id = address, .size = size });
}

struct error *sizes_put(struct image *image, const struct marks *marks, struct buffer *to)
{
	const struct heap *heap = image->heap;
	struct varying_sizes varying;
	if (!varying_sizes_find(&image->classes, &varying))
		return NULL; // a report then estimates all sizes, and says so
	struct size_notes notes = { .to = to, .last_string_id = image->classes.names.all.count };
	size_notes_put(&notes, (struct size_note){ .kind = NOTE_ALIGNMENT,
						   .id = 0,
						   .size = 1U << heap->alignment_shift });
	size_notes_put(&notes, (struct size_note){ .kind = NOTE_REFERENCE,
						   .id = 0,
						   .size = heap->reference_size });
	VECTOR_FOR_EACH (class, &image->classes.all) {
		if (!marks_has(marks, class->mirror))
			continue;
		size_notes_put(&notes, (struct size_note){ .kind = NOTE_CLASS,
							   .id = class->mirror,
							   .size = class->size });
		put_object(image, &varying, &notes, class->mirror);
	}
	VECTOR_FOR_EACH (address, &marks->varying)
		put_object(image, &varying, &notes, *address);
	size_notes_finish(&notes);
	return image_check(image);
}
