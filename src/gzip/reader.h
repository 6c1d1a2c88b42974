// What a gzip file decompresses to, at any offset. Small members are inflated side by side; a
// large one is streamed, with checkpoints to go back to. Every member's CRC is checked.
#pragma once

#include <stdbool.h>

#include "base/input.h"

struct gzip_reader;

bool gzip_has_magic(const uint8_t *bytes, size_t size);

// It keeps to about `memory` bytes, but takes at least 3 MiB. NULL when memory is short. Other
// threads read `file`. `cancel` outlives the result.
struct gzip_reader *gzip_reader_create(struct input file, unsigned workers, uint64_t memory,
				       const struct cancel *cancel);
void gzip_reader_free(struct gzip_reader *reader);

// Gives back its buffers. It is not read any more, but keeps its list of blocks for branches.
void gzip_reader_settle(struct gzip_reader *reader);

// Reads again what a settled reader has read, which outlives it. Each thread may have its own. NULL
// when memory is short.
struct gzip_reader *gzip_reader_branch(const struct gzip_reader *settled);

// Where a settled reader has found the members. The list is empty if one is large, since its
// checkpoints have some of the data.
struct gzip_members {
	uint64_t plain_size;
	void *list; // which stays the reader's
	size_t size;
};

struct gzip_members gzip_reader_members(const struct gzip_reader *settled);

// Brings a new reader of the same file as far. With an empty list, that takes a pass through it.
MUST_CHECK struct error *gzip_reader_recall(struct gzip_reader *reader,
					    const struct gzip_members *members);

// For one thread at a time.
struct input gzip_reader_input(struct gzip_reader *reader);

// Whether the file has been found to end inside a member.
bool gzip_reader_is_cut(const struct gzip_reader *reader);

// Where something other than a member has been found to follow the last one; or 0.
uint64_t gzip_reader_tail_offset(const struct gzip_reader *reader);
