#include "base/input.h"

#include <errno.h>
#include <unistd.h>

static struct error *read_file(void *context, uint64_t offset, void *to, size_t size, size_t *ret)
{
	for (*ret = 0; *ret < size;) {
		ssize_t count = pread((int)(intptr_t)context, (char *)to + *ret, size - *ret,
				      (off_t)(offset + *ret));
		if (count == 0)
			break;
		if (count > 0)
			*ret += (size_t)count;
		else if (errno != EINTR)
			return error_from_errno(EXIT_FAILED, errno, "it cannot be read");
	}
	return NULL;
}

struct input input_of_file(int file)
{
	return (struct input){ read_file, (void *)(intptr_t)file };
}
