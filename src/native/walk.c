#include "native/walk.h"

#define PREVIOUS_IN_USE 1
#define LEAST_CHUNK 32
#define FREE_CHUNK_HEADER 48 // with its links
#define FENCE_SIZE 32	     // which ends a heap that is not its arena's last
#define LINK_SHIFT 12

static uint64_t size_of(uint64_t head)
{
	return head & ~(uint64_t)CHUNK_FLAGS;
}

// Gives its resident size.
static uint64_t move(struct survey *survey, struct address_range range, enum memory_kind from,
		     enum memory_kind to)
{
	uint64_t *resident = survey->account->resident;
	uint64_t size = min_u64(residence_size(&survey->residence, range), resident[from]);
	resident[from] -= size;
	resident[to] += size;
	return size;
}

static void add_used(struct survey *survey, struct address_range range)
{
	move(survey, range, MEMORY_MALLOC_UNREAD, MEMORY_MALLOC_USED);
	survey->account->figures[MALLOC_ALLOCATED] += range.end - range.start;
}

// malloc_trim gives back the whole pages of free chunks, but of top chunks only the main arena's.
static void add_free(struct survey *survey, struct address_range chunk, bool is_trimmable)
{
	uint64_t *figures = survey->account->figures, page = survey->residence.page_size;
	blocks_add(&survey->blocks, chunk.start, false);
	move(survey, chunk, MEMORY_MALLOC_UNREAD, MEMORY_MALLOC_FREE);
	figures[MALLOC_FREE] += chunk.end - chunk.start;
	if (is_trimmable)
		figures[MALLOC_TRIMMABLE] += residence_size(
			&survey->residence,
			(struct address_range){ align_up(chunk.start + FREE_CHUNK_HEADER, page),
						align_down(chunk.end, page) });
}

// Whether a chunk is in use is in the header of the next. Those in use are added up run by run.
static void walk_heap(struct survey *survey, const struct malloc_heap *heap)
{
	struct reader *reader = &survey->reader;
	uint64_t at = heap->first_chunk, used_from = heap->start;
	if (at > heap->start)
		blocks_add(&survey->blocks, heap->start, false);
	for (uint64_t size = size_of(read_pointer(reader, at + WORD));
	     at != heap->top && size >= LEAST_CHUNK && size % BLOCK_HEADER == 0 &&
	     size < heap->end - at;) {
		uint64_t next = read_pointer(reader, at + size + WORD);
		if (reader->error)
			break;
		if (next & PREVIOUS_IN_USE) {
			blocks_add(&survey->blocks, at, true);
		} else {
			add_used(survey, (struct address_range){ used_from, at });
			add_free(survey, (struct address_range){ at, at + size }, true);
			used_from = at + size;
		}
		at += size;
		size = size_of(next);
	}
	bool is_fence = at != heap->top && heap->end - at <= FENCE_SIZE + BLOCK_HEADER;
	add_used(survey, (struct address_range){ used_from, is_fence ? heap->end : at });
	if (at == heap->top) {
		add_free(survey, (struct address_range){ at, heap->end }, heap->is_main);
		return;
	}
	blocks_add(&survey->blocks, at, false);
	survey->account->figures[MALLOC_FAULTS] += !is_fence && !reader->error;
}

static bool is_chunk_of_size(struct survey *survey, const struct arenas *arenas, uint64_t chunk,
			     uint64_t size)
{
	return chunk % BLOCK_HEADER == 0 && RANGE_FIND(&arenas->heaps, chunk) &&
	       size_of(read_pointer(&survey->reader, chunk + WORD)) == size;
}

// Its chunks are free, and look used. Some builds mix a link with its own address.
static void free_fast_bin(struct survey *survey, const struct arenas *arenas, uint64_t chunk,
			  uint64_t size)
{
	uint64_t *figures = survey->account->figures, landmark = 0, offset;
	for (uint64_t steps = 1; chunk != landmark && figures[MALLOC_ALLOCATED] >= size &&
				 is_chunk_of_size(survey, arenas, chunk, size);
	     steps++) {
		struct malloc_block *block =
			blocks_find(&survey->blocks, chunk + BLOCK_HEADER, &offset);
		if (block)
			block->owner = NOT_IN_USE;
		move(survey, (struct address_range){ chunk, chunk + size }, MEMORY_MALLOC_USED,
		     MEMORY_MALLOC_FREE);
		figures[MALLOC_ALLOCATED] -= size;
		figures[MALLOC_FREE] += size;
		landmark = steps & (steps - 1) ? landmark : chunk;
		uint64_t link = read_pointer(&survey->reader, chunk + BLOCK_HEADER),
			 unmixed = link ^ (chunk + BLOCK_HEADER) >> LINK_SHIFT;
		chunk = !unmixed || is_chunk_of_size(survey, arenas, unmixed, size) ? unmixed
										    : link;
	}
}

void walk_arenas(struct survey *survey, struct arenas *arenas)
{
	VECTOR_SORT(&arenas->heaps, compare_u64);
	VECTOR_FOR_EACH (heap, &arenas->heaps) {
		struct address_range range = { heap->start, heap->end };
		blocks_begin_span(&survey->blocks, range);
		if (heap->top) {
			walk_heap(survey, heap);
		} else {
			blocks_add(&survey->blocks, heap->start, true);
			add_used(survey, range);
		}
		blocks_end_span(&survey->blocks);
	}
	VECTOR_FOR_EACH (bins, &arenas->fast_bins)
		for (uint64_t i = 0; i < FAST_BINS; i++)
			free_fast_bin(survey, arenas,
				      read_pointer(&survey->reader, *bins + i * WORD),
				      LEAST_CHUNK + i * BLOCK_HEADER);
}
