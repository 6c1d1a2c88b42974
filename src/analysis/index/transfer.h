// Carries structures to a file and back. One function for each structure serves both ways, so that
// they cannot disagree. The layout is that of this very build, which alone reads it again.
#pragma once

#include "analysis/index/checked_map.h"
#include "base/containers/buffer.h"
#include "base/containers/vector.h"
#include "output/output.h"

// The pointers that lead into a map.
typedef VECTOR(void *) loans;

// With a map it reads, and with an output it writes; with neither it only measures. It keeps its
// first error, and then reads zeros.
struct transfer {
	struct checked_map *map;
	loans *loans;
	struct output *output;
	const struct cancel *cancel;

	uint64_t offset;
	uint64_t admitted; // the offset up to which all that is copied has been checked
	struct buffer pending;
	u32_vector checksums; // of what was written
	struct error *error;
};

static inline bool transfer_reads(const struct transfer *transfer)
{
	return transfer->map != NULL;
}

// Takes `error`, which may be NULL.
void transfer_fail(struct transfer *transfer, struct error *error);

// Calls the file damaged unless `holds`. True while there is no error at all.
bool transfer_expect(struct transfer *transfer, bool holds);

// Copies them.
void transfer_bytes(struct transfer *transfer, void *bytes, size_t size);
#define TRANSFER(transfer, value) transfer_bytes(transfer, &(value), sizeof(value))

// `items` points to the array's pointer. In reading, that is made to point into the map, and must
// stay where it is until loans_return. Gives the count, which only writing takes.
size_t transfer_lend(struct transfer *transfer, void *items, size_t count, size_t item_size);
#define LEND(transfer, items, count) \
	transfer_lend(transfer, (void *)&(items), count, sizeof(*(items)))
#define LEND_VECTOR(transfer, vector) \
	((vector).count = LEND(transfer, (vector).items, (vector).count))

// The same, but in reading the array is a copy from malloc.
size_t transfer_copy(struct transfer *transfer, void *items, size_t count, size_t item_size);
#define COPY_VECTOR(transfer, vector) \
	((vector).count = transfer_copy(transfer, (void *)&(vector).items, (vector).count, \
					sizeof(*(vector).items)))

// Ends the writing with whole pieces, and gives the first error.
MUST_CHECK struct error *transfer_finish(struct transfer *transfer);

// Sets those pointers to NULL.
void loans_return(loans *lent);
