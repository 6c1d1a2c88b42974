#include "hotspot/gc/calm.h"

#define CACHE_SIZE (256 * KIB)

bool calm_awaits_clearing(const struct vm *vm)
{
	if (!vm->collector->is_clearing)
		return false;
	struct reader reader;
	reader_init_sized(&reader, &vm->memory, &vm->entries, NULL, CACHE_SIZE);
	bool is_clearing = vm->collector->is_clearing(&reader);
	error_discard(reader_finish(&reader));
	return is_clearing;
}

struct error *calm_is_torn(const struct vm *vm, bool *ret)
{
	*ret = false;
	if (!vm->collector->is_torn)
		return NULL;
	struct reader reader;
	reader_init_sized(&reader, &vm->memory, &vm->entries, NULL, CACHE_SIZE);
	*ret = vm->collector->is_torn(&reader, &vm->heap);
	return reader_finish(&reader);
}
