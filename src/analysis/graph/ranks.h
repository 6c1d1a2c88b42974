// Finds nodes by their ids where those lie close together, as addresses in a heap do. A bit for
// each possible id gives an id's rank, and an array the node of that rank. So neighbours in the
// heap stay neighbours, which makes it several times faster than a hash table.
#pragma once

#include "base/containers/packed.h"
#include "base/workers.h"

#define RANK_BITS 32	   // in an entry
#define RANK_CHUNK_BITS 15 // only the chunks of the range in which there are ids have entries

struct rank_entry {
	uint32_t bits, before;
};

struct ranks {
	uint64_t least;
	unsigned shift;
	uint64_t chunk_count, entry_count;
	uint32_t
		*chunks; // each one's place among the entries; 0, which has no bits, if it has none
	struct rank_entry *entries;
	uint32_t *nodes;
	struct allowance *allowance; // that of the ids
};

// `ids` has them by node, from 1 to below `count`, with `shift` low zeros. It leaves `nodes` NULL
// if ids repeat, or if they are so scattered that it would take more than 8 bytes for each. Call
// ranks_deinit in any case.
MUST_CHECK struct error *ranks_init(struct ranks *ranks, const struct packed *ids, size_t count,
				    unsigned shift, struct crew crew);
void ranks_deinit(struct ranks *ranks);

static inline uint64_t ranks_number(const struct ranks *ranks, uint64_t id)
{
	// Rotated, so that an id with low bits is out of range.
	uint64_t offset = id - ranks->least;
	return offset >> ranks->shift | offset << (-ranks->shift & 63);
}

static inline struct rank_entry *ranks_entry(const struct ranks *ranks, uint64_t number)
{
	uint64_t chunk = ranks->chunks[min_u64(number >> RANK_CHUNK_BITS, ranks->chunk_count)];
	return &ranks->entries[(chunk << RANK_CHUNK_BITS | number % (1 << RANK_CHUNK_BITS)) /
			       RANK_BITS];
}

// The index in `nodes`. It is 0, as is the node there, for an id that no node has.
static inline uint32_t ranks_of(const struct ranks *ranks, uint64_t number)
{
	struct rank_entry entry = *ranks_entry(ranks, number);
	uint32_t up_to_it = entry.bits << (RANK_BITS - 1 - number % RANK_BITS);
	return (entry.before + (uint32_t)__builtin_popcount(up_to_it)) &
	       -(up_to_it >> (RANK_BITS - 1));
}
