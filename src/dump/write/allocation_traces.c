#include "dump/write/allocation_traces.h"

#include "hotspot/roots/handles.h"
#include "hprof/write.h"

struct citing {
	struct names *names;
	struct index_map serial_by_name;
	uint32_t last_class_serial;
	struct buffer *to;
};

struct error *allocation_traces_locate(struct image *image, const struct marks *marks,
				       struct tracked *tracked)
{
	VECTOR_FOR_EACH (object, &tracked->objects) {
		uint64_t address = reader_resolve(
			&image->reader,
			read_pointer(&image->reader, jni_handle_slot(object->handle)), NO_COLOUR);
		object->address = marks_has(marks, address) ? address : 0;
	}
	image->tracked = tracked;
	return image_check(image);
}

static struct error *intern(struct citing *citing, const char *text, uint64_t *ret)
{
	uint32_t number = 0;
	struct error *error =
		*text ? names_intern(citing->names, text, strlen(text), &number) : NULL;
	*ret = number;
	return error;
}

// A class that has been unloaded gets a name and nothing else, under an odd id, which no object
// has.
static struct error *find_class(struct citing *citing, const char *name, uint32_t *ret)
{
	uint32_t number;
	TRY(names_intern(citing->names, name, strlen(name), &number));
	if (index_map_get(&citing->serial_by_name, number, ret))
		return NULL;
	*ret = ++citing->last_class_serial;
	hprof_put_load_class(citing->to, *ret, 2 * (uint64_t)*ret + 1, number);
	return index_map_put(&citing->serial_by_name, number, *ret);
}

static struct error *put_frames(struct citing *citing, const struct image *image,
				const struct marks *marks, uint64_t id)
{
	VECTOR_FOR_EACH (class, &image->classes.all)
		if (marks_has(marks, class->mirror))
			TRY(index_map_put(&citing->serial_by_name, class->name,
					  class_index(&image->classes, class) + 1));
	VECTOR_FOR_EACH (frame, &image->tracked->frames) {
		struct hprof_frame record = { .id = id++, .line = frame->line };
		TRY(intern(citing, frame->method, &record.method_name));
		TRY(intern(citing, frame->descriptor, &record.signature));
		TRY(intern(citing, frame->file, &record.source_file));
		TRY(find_class(citing, frame->class, &record.class_serial));
		hprof_put_frame(citing->to, &record);
	}
	return NULL;
}

static struct error *put_traces(struct image *image, struct free_numbers first, u64_vector *ids,
				struct buffer *to)
{
	const struct tracked *tracked = image->tracked;
	uint32_t serial = first.trace;
	VECTOR_FOR_EACH (stack, &tracked->stacks) {
		for (ids->count = 0; ids->count < stack->count;) {
			uint64_t id = first.frame +
				      tracked->stack_frames.items[stack->first + ids->count];
			TRY(VECTOR_PUSH(ids, id));
		}
		hprof_put_trace(to, serial++, 0, ids->items, (uint32_t)ids->count);
	}
	VECTOR_FOR_EACH (object, &tracked->objects)
		TRY(index_map_put(&image->trace_by_address, object->address,
				  first.trace + object->stack));
	return NULL;
}

struct error *allocation_traces_put(struct image *image, const struct marks *marks,
				    struct free_numbers first, struct buffer *to)
{
	if (!image->tracked)
		return NULL;
	struct citing citing = { .names = &image->classes.names,
				 .last_class_serial = (uint32_t)image->classes.all.count,
				 .to = to };
	u64_vector ids = { 0 };
	struct error *error = put_frames(&citing, image, marks, first.frame);
	if (!error)
		error = put_traces(image, first, &ids, to);
	index_map_deinit(&citing.serial_by_name);
	VECTOR_FREE(&ids);
	return error;
}
