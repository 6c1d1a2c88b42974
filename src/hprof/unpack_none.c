// For a build without libarchive. foreign.c then gives the command that unpacks.
#include "hprof/unpack.h"

bool unpack_can_try(int file)
{
	(void)file;
	return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the other implementation changes it.
struct error *unpack_dump(int *file, const struct cancel *cancel, struct buffer *member)
{
	(void)file, (void)cancel, (void)member;
	return NULL;
}
