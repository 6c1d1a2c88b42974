#include "base/containers/allowance.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/containers/pages.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/phrase.h"

#define LEAST_COUNTED_SIZE (256 * KIB)
#define MOVING_STEP MIB
#define LEAST_HUGE_SIZE (16 * MIB)

static uint64_t sum_sizes(const struct allowance *allowance, bool with_files)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < allowance->count; i++)
		sum += with_files || allowance->arrays[i].file < 0 ? allowance->arrays[i].size : 0;
	return sum;
}

static struct allowed_array *find(struct allowance *allowance, const void *memory)
{
	for (size_t i = 0; memory && allowance && i < allowance->count; i++)
		if (allowance->arrays[i].bytes == memory)
			return &allowance->arrays[i];
	return NULL;
}

// The blocks are taken now, since a full disk would be a SIGBUS later.
static int create_file(const struct allowance *allowance, size_t size)
{
	int file = allowance->create_file(size);
	if (file < 0 || posix_fallocate(file, 0, (off_t)size) == 0)
		return file;
	close(file);
	return -1;
}

static void *map(void *at, size_t size, int file, size_t offset)
{
	int flags = (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (at ? MAP_FIXED : 0);
	void *bytes = mmap(at, size, PROT_READ | PROT_WRITE, flags, file, (off_t)offset);
	return bytes == MAP_FAILED ? NULL : bytes;
}

// At the same address, and step by step, so that it is never in memory twice.
static bool move_to_file(const struct allowance *allowance, struct allowed_array *array)
{
	int file = array->file < 0 ? create_file(allowance, array->size) : -1;
	for (size_t at = 0; file >= 0 && at < array->size; at += MOVING_STEP) {
		size_t size = min_u64(MOVING_STEP, array->size - at);
		if (pwrite(file, array->bytes + at, size, (off_t)at) != (ssize_t)size ||
		    !map(array->bytes + at, size, file, at)) {
			close(file);
			return false;
		}
	}
	array->file = file < 0 ? array->file : file;
	return array->file >= 0;
}

enum place {
	NOWHERE,
	IN_MEMORY,
	IN_FILE
};

static enum place find_place(struct allowance *allowance, uint64_t more, bool will_grow)
{
	uint64_t memory = subtract_or_zero(allowance->memory, allowance->aside);
	uint64_t certain = subtract_or_zero(allowance->certain, allowance->aside);
	uint64_t all = sum_sizes(allowance, true);
	bool uses_files = all > sum_sizes(allowance, false);
	if (!uses_files && all + more <= certain)
		return IN_MEMORY;
	if ((all + more) / ALLOWANCE_STRETCH > memory)
		return NOWHERE;
	for (size_t i = 0; !uses_files && i < allowance->count; i++)
		if (!move_to_file(allowance, &allowance->arrays[i]))
			return NOWHERE;
	if (!allowance->has_used_files)
		log_note("the arrays outgrow %s of memory, and go to files",
			 phrase_size(certain).text);
	allowance->has_used_files = true;
	// The files' pages need the rest.
	return !will_grow && sum_sizes(allowance, false) + more <= certain / 2 ? IN_MEMORY
									       : IN_FILE;
}

bool allowance_set_aside(struct allowance *allowance, uint64_t size)
{
	allowance->aside = size;
	return size < allowance->memory && find_place(allowance, 0, true) != NOWHERE;
}

uint64_t allowance_spare(const struct allowance *allowance)
{
	return subtract_or_zero(allowance->certain, allowance->aside + sum_sizes(allowance, false));
}

static void advise(const struct allowed_array *array)
{
	if (array->file < 0 && array->size >= LEAST_HUGE_SIZE)
		madvise(array->bytes, array->size, MADV_HUGEPAGE);
}

static void *add_array(struct allowance *allowance, size_t size, bool will_grow)
{
	struct allowed_array array = { .size = align_up(size, (uint64_t)getpagesize()),
				       .file = -1 };
	enum place place = allowance->count < MAX_ALLOWED_ARRAYS
				   ? find_place(allowance, array.size, will_grow)
				   : NOWHERE;
	if (place == IN_FILE)
		array.file = create_file(allowance, array.size);
	if (place == IN_MEMORY || array.file >= 0)
		array.bytes = map(NULL, array.size, array.file, 0);
	if (array.bytes) {
		advise(&array);
		allowance->arrays[allowance->count++] = array;
	} else if (array.file >= 0) {
		close(array.file);
	}
	return array.bytes;
}

void *allowance_allocate(struct allowance *allowance, size_t count, size_t item_size)
{
	size_t size;
	if (__builtin_mul_overflow(max_u64(count, 1), item_size, &size))
		return NULL;
	return allowance && size >= LEAST_COUNTED_SIZE ? add_array(allowance, size, false)
						       : pages_allocate(size);
}

static bool make_room(struct allowance *allowance, struct allowed_array *array, size_t size)
{
	enum place place = find_place(allowance, size - array->size, true);
	if (place == NOWHERE || (place == IN_FILE && !move_to_file(allowance, array)))
		return false;
	return array->file < 0 || posix_fallocate(array->file, 0, (off_t)size) == 0;
}

static void *resize_array(struct allowance *allowance, struct allowed_array *array, size_t size)
{
	size = align_up(size, (uint64_t)getpagesize());
	if (size > array->size && !make_room(allowance, array, size))
		return NULL;
	void *bytes = mremap(array->bytes, array->size, size, MREMAP_MAYMOVE);
	if (bytes == MAP_FAILED)
		return NULL;
	array->bytes = bytes;
	array->size = size;
	advise(array);
	return bytes;
}

void *allowance_resize(struct allowance *allowance, void *memory, size_t old_size, size_t size)
{
	struct allowed_array *array = find(allowance, memory);
	if (array)
		return resize_array(allowance, array, size);
	if (!allowance || size < max_u64(old_size, LEAST_COUNTED_SIZE))
		return pages_reallocate(memory, old_size, size);
	void *moved = add_array(allowance, size, true);
	if (moved && memory) {
		memcpy(moved, memory, old_size);
		free(memory);
	}
	return moved;
}

void allowance_free(struct allowance *allowance, void *memory)
{
	struct allowed_array *array = find(allowance, memory);
	if (!array) {
		free(memory);
		return;
	}
	munmap(array->bytes, array->size);
	if (array->file >= 0)
		close(array->file);
	*array = allowance->arrays[--allowance->count];
}
