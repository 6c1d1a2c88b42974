#include "hotspot/objects.h"

#include <inttypes.h>

struct error *object_reject(uint64_t address)
{
	return error_misread("the heap is inconsistent: a reference leads to 0x%" PRIx64
			     ", where there is no object",
			     address);
}
