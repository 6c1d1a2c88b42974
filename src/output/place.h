// Where a name leads, however it is spelled.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct place {
	bool known; // false too for a terminal or /dev/null, which any number of writers may share
	dev_t device;
	ino_t inode;
	char name[NAME_MAX + 1]; // in that directory, while there is no file yet
};

// "-" stands for the descriptor `standard`.
struct place place_of(const char *path, int standard);
bool place_is_same(const struct place *one, const struct place *other);
