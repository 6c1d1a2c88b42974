#include "base/child.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES_TO_CLOSE 1024

int child_wait(pid_t child)
{
	int status = -1;
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

void child_detach(const int *kept, size_t count)
{
	setsid();
	for (int file = 0; file < FILES_TO_CLOSE; file++) {
		bool keep = false;
		for (size_t i = 0; i < count; i++)
			keep |= kept[i] == file;
		if (!keep)
			close(file);
	}
}
