#include "analysis/graph/ranks.h"

#include <stdatomic.h>

#include "base/cpu.h"

#define CHUNK_ENTRIES ((1 << RANK_CHUNK_BITS) / RANK_BITS)
#define IDS_PER_SLICE (64 * KIB)

struct ranking {
	struct ranks *ranks;
	const struct packed *ids;
	size_t count;
	uint64_t least[MAX_CREW], most[MAX_CREW];
};

// Gives the end of the ids in `ret`. Those of the first block start at 1.
static inline size_t unpack(const struct ranking *ranking, size_t start,
			    uint64_t ret[static PACKED_BLOCK])
{
	return min_u64(packed_unpack(ranking->ids, start, ret), ranking->count - start);
}

static struct error *find_bounds(void *context, struct slice slice)
{
	struct ranking *ranking = context;
	uint64_t least = ranking->least[slice.worker], most = ranking->most[slice.worker];
	for (size_t start = slice.start; start < slice.end; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, end = unpack(ranking, start, block); i < end; i++) {
			least = min_u64(least, block[i]);
			most = max_u64(most, block[i]);
		}
	}
	ranking->least[slice.worker] = least;
	ranking->most[slice.worker] = most;
	return NULL;
}

static struct error *mark_chunks(void *context, struct slice slice)
{
	const struct ranking *ranking = context;
	const struct ranks ranks = *ranking->ranks;
	_Atomic uint32_t *chunks = (_Atomic uint32_t *)ranks.chunks;
	for (size_t start = slice.start; start < slice.end; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, end = unpack(ranking, start, block); i < end; i++) {
			_Atomic uint32_t *chunk =
				&chunks[ranks_number(&ranks, block[i]) >> RANK_CHUNK_BITS];
			if (!atomic_load_explicit(chunk, memory_order_relaxed))
				atomic_store_explicit(chunk, 1, memory_order_relaxed);
		}
	}
	return NULL;
}

// Gives the number of chunks with entries, the empty one included.
static uint64_t place_chunks(struct ranks *ranks)
{
	uint32_t used = 1;
	for (uint64_t chunk = 0; chunk < ranks->chunk_count; chunk++)
		ranks->chunks[chunk] = ranks->chunks[chunk] ? used++ : 0;
	return used;
}

// Gives the number of different ids. One thread is quicker than several with atomic writes.
static uint32_t set_bits(const struct ranking *ranking, uint64_t entry_count)
{
	const struct ranks ranks = *ranking->ranks; // which no store can change
	for (size_t start = 0; start < ranking->count; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, end = unpack(ranking, start, block); i < end; i++) {
			uint64_t number = ranks_number(&ranks, block[i]);
			ranks_entry(&ranks, number)->bits |= 1U << number % RANK_BITS;
		}
	}
	uint32_t before = 0;
	for (struct rank_entry *entry = ranks.entries; entry < ranks.entries + entry_count;
	     entry++) {
		entry->before = before;
		before += (uint32_t)__builtin_popcount(entry->bits);
	}
	return before;
}

INLINED struct error *place_nodes(void *context, struct slice slice)
{
	const struct ranking *ranking = context;
	const struct ranks ranks = *ranking->ranks;
	for (size_t start = slice.start; start < slice.end; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, end = unpack(ranking, start, block); i < end; i++)
			ranks.nodes[ranks_of(&ranks, ranks_number(&ranks, block[i]))] =
				(uint32_t)(start + i);
	}
	return NULL;
}

WIDE_CODE static struct error *place_nodes_wide(void *context, struct slice slice)
{
	return place_nodes(context, slice);
}

struct error *ranks_init(struct ranks *ranks, const struct packed *ids, size_t count,
			 unsigned shift, struct crew crew)
{
	*ranks = (struct ranks){ .least = UINT64_MAX,
				 .shift = shift,
				 .allowance = ids->words.allowance };
	struct ranking ranking = { .ranks = ranks, .ids = ids, .count = count };
	memset(ranking.least, 0xff, sizeof(ranking.least));
	TRY(workers_sweep(crew, count, IDS_PER_SLICE, find_bounds, &ranking));
	uint64_t most = 0, most_size = count * sizeof(uint32_t);
	for (size_t i = 0; i < MAX_CREW; i++) {
		ranks->least = min_u64(ranks->least, ranking.least[i]);
		most = max_u64(most, ranking.most[i]);
	}
	ranks->chunk_count = ((most - ranks->least) >> shift >> RANK_CHUNK_BITS) + 1;
	uint64_t chunks_size = (ranks->chunk_count + 1) * sizeof(*ranks->chunks);
	if (ranks->least > most || chunks_size > most_size)
		return NULL;
	ranks->chunks = allowance_allocate(ranks->allowance, chunks_size, 1);
	if (!ranks->chunks)
		return error_out_of_memory();
	TRY(workers_sweep(crew, count, IDS_PER_SLICE, mark_chunks, &ranking));
	uint64_t entry_count = place_chunks(ranks) * CHUNK_ENTRIES;
	if (chunks_size + entry_count * sizeof(*ranks->entries) > most_size)
		return NULL;
	ranks->entries = allowance_allocate(ranks->allowance, entry_count, sizeof(*ranks->entries));
	if (!ranks->entries)
		return error_out_of_memory();
	ranks->entry_count = entry_count;
	if (set_bits(&ranking, entry_count) != count - 1)
		return NULL;
	ranks->nodes = allowance_allocate(ranks->allowance, count, sizeof(*ranks->nodes));
	if (!ranks->nodes)
		return error_out_of_memory();
	return workers_sweep(crew, count, IDS_PER_SLICE,
			     cpu_is_wide() ? place_nodes_wide : place_nodes, &ranking);
}

void ranks_deinit(struct ranks *ranks)
{
	allowance_free(ranks->allowance, ranks->chunks);
	allowance_free(ranks->allowance, ranks->entries);
	allowance_free(ranks->allowance, ranks->nodes);
	*ranks = (struct ranks){ 0 };
}
