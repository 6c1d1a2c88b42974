#include "hotspot/gc/backing.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/proc/maps.h"

#define PATH "/memfd:java_heap (deleted)"
#define EARLY_DESCRIPTORS 64 // the JVM opens that file before any of the program's
#define STAT_BLOCK 512

static bool find_name(const struct process *jvm, char name[static 16])
{
	for (int file = 0; file < EARLY_DESCRIPTORS; file++) {
		char target[sizeof(PATH) + 1] = "";
		snprintf(name, 16, "fd/%d", file);
		if (readlinkat(jvm->directory, name, target, sizeof(target) - 1) > 0 &&
		    strcmp(target, PATH) == 0)
			return true;
	}
	return false;
}

int backing_open(const struct process *jvm)
{
	char name[16];
	return find_name(jvm, name)
		       ? openat(jvm->directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
		       : -1;
}

uint64_t backing_size(const struct process *jvm)
{
	char name[16];
	struct stat status;
	return find_name(jvm, name) && fstatat(jvm->directory, name, &status, 0) == 0
		       ? (uint64_t)status.st_blocks * STAT_BLOCK
		       : 0;
}

uint64_t backing_mapped_size(const struct process *jvm)
{
	struct maps maps;
	uint64_t size = 0;
	error_discard(maps_read(jvm, &maps));
	VECTOR_FOR_EACH (mapping, &maps.all)
		size += strcmp(mapping->path, PATH) == 0 ? mapping->end - mapping->start : 0;
	maps_deinit(&maps);
	return size;
}

static struct error *add_run(const struct heap *heap, const struct mapping *mapping,
			     backing_runs *to)
{
	uint64_t view = mapping->start & ~heap->offset_bits;
	struct backing_run run = { view, mapping->start - view, mapping->end - view,
				   mapping->file_offset };
	if ((run.start | run.end | run.file_offset) % Z_GRANULE || run.end > heap->size ||
	    run.file_offset > heap->capacity ||
	    run.end - run.start > heap->capacity - run.file_offset)
		return error_create(EXIT_FAILED, NULL, "ZGC's heap is not mapped as we expect");
	return VECTOR_PUSH(to, run);
}

struct error *backing_list_runs(const struct heap *heap, const struct process *process,
				backing_runs *ret)
{
	struct maps maps;
	ret->count = 0;
	TRY(maps_read(process, &maps));
	struct error *error = NULL;
	VECTOR_FOR_EACH (mapping, &maps.all)
		if (!error && mapping->shared && strcmp(mapping->path, PATH) == 0)
			error = add_run(heap, mapping, ret);
	maps_deinit(&maps);
	if (!error && !ret->count)
		return error_create(EXIT_FAILED, NULL, "ZGC's heap is no longer mapped");
	return error;
}
