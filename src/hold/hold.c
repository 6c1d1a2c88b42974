#include "hold/hold.h"

bool hold_memory_is_gone(const struct memory *memory)
{
	uint8_t byte;
	return !memory->read || memory->read(memory, 0, &byte, 1) < 0;
}

bool hold_may_blame_death(const struct error *error)
{
	return error && (error->status == EXIT_FAILED || error->status == EXIT_NO_JVM);
}
