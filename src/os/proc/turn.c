#include "os/proc/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/proc/paths.h"

int turn_open(const struct process *process, enum turn_kind kind)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	const char *name = kind == TURN_TO_HOLD ? "fd" : "map_files";
	// Each mount of /proc has locks of its own. The host and a sidecar both reach the JVM's.
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d", process->inner_pid);
	int own_view = process_open_path(process, path);
	int turn = openat(own_view, name, flags);
	if (own_view >= 0)
		close(own_view);
	return turn >= 0 ? turn : openat(process->directory, name, flags);
}

bool turn_try(int turn)
{
	return flock(turn, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void turn_end(int *turn)
{
	if (*turn >= 0)
		close(*turn);
	*turn = -1;
}
