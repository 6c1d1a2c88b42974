#include "dump/write/notes.h"

#include "hotspot/classes/objects.h"
#include "hotspot/classes/supertypes.h"
#include "hprof/notes.h"

static void put_object(struct image *image, const struct varying_sizes *varying,
		       struct notes *notes, uint64_t address)
{
	notes_put(notes, NOTE_OBJECT, address,
		  object_varying_size(&image->reader, image->heap, varying, address));
}

static void put_sizes(struct image *image, const struct marks *marks, struct notes *notes)
{
	struct varying_sizes varying;
	if (!varying_sizes_find(&image->classes, &varying))
		return; // a report then estimates all sizes, and says so
	notes_begin(notes, NOTES_ON_SIZES);
	notes_put(notes, NOTE_ALIGNMENT, 0, 1U << image->heap->alignment_shift);
	notes_put(notes, NOTE_REFERENCE, 0, image->heap->reference_size);
	VECTOR_FOR_EACH (class, &image->classes.all) {
		if (!marks_has(marks, class->mirror))
			continue;
		notes_put(notes, NOTE_CLASS, class->mirror, class->size);
		put_object(image, &varying, notes, class->mirror);
	}
	VECTOR_FOR_EACH (address, &marks->varying)
		put_object(image, &varying, notes, *address);
}

static void put_types(struct image *image, const struct marks *marks, struct notes *notes)
{
	struct supertypes supertypes;
	if (!supertypes_init(&image->reader, &image->classes, &supertypes))
		return; // `inspect` then says that it cannot know
	notes_begin(notes, NOTES_ON_TYPES);
	VECTOR_FOR_EACH (class, &image->classes.all) {
		if (!marks_has(marks, class->mirror))
			continue;
		if (supertypes_read(&supertypes, class))
			notes_put(notes, NOTE_ABSTRACT, class->mirror, 0);
		VECTOR_FOR_EACH (interface, &supertypes.interfaces)
			if (marks_has(marks, *interface))
				notes_put(notes, NOTE_IMPLEMENTS, class->mirror, *interface);
	}
	VECTOR_FREE(&supertypes.interfaces);
}

static void put_owners(struct image *image, const struct marks *marks, struct notes *notes)
{
	uint32_t group = UINT32_MAX;
	notes_begin(notes, NOTES_ON_OWNERS);
	VECTOR_FOR_EACH (stack, &image->native->survey.stacks) {
		uint64_t thread =
			read_handle_field(&image->reader, stack->thread, VM_THREAD_OBJECT);
		if (marks_has(marks, thread))
			notes_put(notes, NOTE_STACK, thread, stack->resident);
	}
	VECTOR_FOR_EACH (owner, &image->native->owners.all) {
		if (owner->group != group)
			notes_put(notes, NOTE_GROUP, group = owner->group, 0);
		if (marks_has(marks, owner->object))
			notes_put(notes, NOTE_OWNER, owner->object, owner->resident);
	}
}

struct error *image_notes_put(struct image *image, const struct marks *marks, struct buffer *to)
{
	struct notes notes = { .to = to, .last_string_id = image->classes.names.all.count };
	put_sizes(image, marks, &notes);
	put_types(image, marks, &notes);
	put_owners(image, marks, &notes);
	notes_finish(&notes);
	return image_check(image);
}
