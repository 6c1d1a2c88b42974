// One part of an open heap, as two files: its contents, and a seal. The seal is written last. It
// has the checksums, and says which build made the part, and from what. No file is ever changed.
#pragma once

#include "analysis/index/directory.h"
#include "analysis/index/identity.h"
#include "analysis/index/transfer.h"

struct part_origin {
	struct file_identity program, dump;
	uint64_t graph; // the seed of the graph that the part belongs to; 0 for a graph
};

struct seal {
	uint64_t checksum; // of all that follows
	struct part_origin origin;
	struct file_identity contents;
	uint32_t checksums[];
};

struct part_place {
	int directory;
	const char *stem, *name;
};

// A part that was read, and so has lent its arrays.
struct saved_part {
	struct part_place place;
	struct checked_map map;
	struct timespec written;
	struct seal *seal;
	loans lent;
	void (*abandon)(struct error *error);
};

typedef void part_transfer(struct transfer *transfer, void *part);

// Set `place` and `abandon`, and zero the rest. Call saved_part_release in any case, before `into`
// is freed; until then neither may move.
MUST_CHECK struct error *saved_part_read(struct saved_part *part, const struct part_origin *origin,
					 part_transfer *transfer, void *into);
void saved_part_release(struct saved_part *part);

// If the file was written to since, all of it will be checked again.
void saved_part_review(struct saved_part *part);

// With its seal.
uint64_t part_measure(part_transfer *transfer, void *from);

// Nothing of it exists yet, and nothing is left after a failure.
MUST_CHECK struct error *part_write(struct part_place place, const struct part_origin *origin,
				    part_transfer *transfer, void *from,
				    const struct cancel *cancel);
void part_remove(struct part_place place);
