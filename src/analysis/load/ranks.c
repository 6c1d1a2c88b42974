#include "analysis/load/ranks.h"

#include "base/cpu.h"

#define CHUNK_ENTRIES ((1 << RANK_CHUNK_BITS) / RANK_BITS)

// Gives the number of chunks with entries, the empty one included.
static uint64_t place_chunks(struct ranks *ranks, const struct packed *ids)
{
	for (size_t start = 0; start < ids->count; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, count = packed_unpack(ids, start, block); i < count; i++)
			ranks->chunks[ranks_number(ranks, block[i]) >> RANK_CHUNK_BITS] = 1;
	}
	uint32_t used = 1;
	for (uint64_t chunk = 0; chunk < ranks->chunk_count; chunk++)
		ranks->chunks[chunk] = ranks->chunks[chunk] ? used++ : 0;
	return used;
}

// Gives the number of different ids.
INLINED uint32_t set_bits(const struct ranks ranks, const struct packed *ids, uint64_t entry_count)
{
	for (size_t start = 0; start < ids->count; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, count = packed_unpack(ids, start, block); i < count; i++) {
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

INLINED struct error *fill(struct ranks *ranks, const struct packed *ids, uint64_t entry_count)
{
	if (set_bits(*ranks, ids, entry_count) != ids->count - 1)
		return NULL;
	ranks->nodes = pages_allocate(ids->count, sizeof(*ranks->nodes));
	if (!ranks->nodes)
		return error_out_of_memory();
	const struct ranks local = *ranks; // which no store can change
	for (size_t start = 0; start < ids->count; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, count = packed_unpack(ids, start, block); i < count; i++)
			local.nodes[ranks_of(&local, ranks_number(&local, block[i]))] =
				(uint32_t)(start + i);
	}
	return NULL;
}

WIDE_CODE static struct error *fill_wide(struct ranks *ranks, const struct packed *ids,
					 uint64_t entry_count)
{
	return fill(ranks, ids, entry_count);
}

struct error *ranks_init(struct ranks *ranks, const struct packed *ids, unsigned shift)
{
	uint64_t least = UINT64_MAX, most = 0, room = ids->count * sizeof(uint32_t);
	for (size_t start = 0; start < ids->count; start += PACKED_BLOCK) {
		uint64_t block[PACKED_BLOCK];
		for (size_t i = !start, count = packed_unpack(ids, start, block); i < count; i++) {
			least = min_u64(least, block[i]);
			most = max_u64(most, block[i]);
		}
	}
	*ranks = (struct ranks){ .least = least,
				 .shift = shift,
				 .chunk_count = ((most - least) >> shift >> RANK_CHUNK_BITS) + 1 };
	uint64_t chunks_size = (ranks->chunk_count + 1) * sizeof(*ranks->chunks);
	if (least > most || chunks_size > room)
		return NULL;
	ranks->chunks = pages_allocate(chunks_size, 1);
	if (!ranks->chunks)
		return error_out_of_memory();
	uint64_t entry_count = place_chunks(ranks, ids) * CHUNK_ENTRIES;
	if (chunks_size + entry_count * sizeof(*ranks->entries) > room)
		return NULL;
	ranks->entries = pages_allocate(entry_count, sizeof(*ranks->entries));
	if (!ranks->entries)
		return error_out_of_memory();
	return cpu_is_wide() ? fill_wide(ranks, ids, entry_count) : fill(ranks, ids, entry_count);
}

void ranks_deinit(struct ranks *ranks)
{
	pages_free(ranks->chunks);
	pages_free(ranks->entries);
	pages_free(ranks->nodes);
	*ranks = (struct ranks){ 0 };
}
