#include "dump/image.h"

#include "hotspot/classes/class_reader.h"

struct error *image_open(const struct vm *vm, const struct memory *memory,
			 const struct moment *moment, const struct budget *budget,
			 const struct cancel *cancel, struct image *ret)
{
	*ret = (struct image){
		.vm = vm, .heap = &vm->heap, .memory = memory, .moment = moment, .budget = budget
	};
	reader_init_sized(&ret->reader, memory, &vm->entries, cancel, budget->reading_cache);
	classes_read(&ret->reader, ret->heap, &ret->classes);
	return image_check(ret);
}

void image_close(struct image *image)
{
	classes_deinit(&image->classes);
	index_map_deinit(&image->kept_arrays);
	index_map_deinit(&image->trace_by_address);
	error_discard(reader_finish(&image->reader));
}

struct error *image_check(struct image *image)
{
	struct error *error = image->reader.error;
	image->reader.error = NULL;
	return image_excuse(image, error);
}

struct error *image_excuse(const struct image *image, struct error *error)
{
	if (!error || !error->misread || !image->is_running)
		return error;
	error_free(error);
	return NULL;
}
