#include "output/place.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "output/name.h"

struct place place_of(const char *path, int standard)
{
	struct place place = { 0 };
	struct stat status;
	bool is_standard = strcmp(path, "-") == 0;
	bool found = (is_standard ? fstat(standard, &status) : stat(path, &status)) == 0;
	if (!found && !is_standard) {
		const char *slash = strrchr(path, '/');
		char *directory = output_name_directory(path);
		TEXT_COPY(place.name, slash ? slash + 1 : path);
		found = directory && stat(directory, &status) == 0;
		free(directory);
	}
	if (found && !S_ISCHR(status.st_mode)) {
		place.known = true;
		place.device = status.st_dev;
		place.inode = status.st_ino;
	}
	return place;
}

bool place_is_same(const struct place *one, const struct place *other)
{
	return one->known && other->known && one->device == other->device &&
	       one->inode == other->inode && strcmp(one->name, other->name) == 0;
}
