#include "native/arenas.h"

// From an arena's pointer to its top chunk, since what comes before that varies.
#define LAST_BIN (2 * WORD + 126 * 2 * WORD) // which is never used
#define NEXT_ARENA (LAST_BIN + 2 * WORD + 16)
#define MOST_BEFORE_TOP 128

#define HEAP_ALIGNMENT (64 * MIB)
#define MOST_HEAP_HEADER 64
#define MAX_ARENAS 8192
#define MAX_HEAPS (256 * KIB)
#define IS_MAPPED 2
#define MOST_THREADS (128 * KIB) // less than the main arena's first memory

struct layout {
	uint64_t top, size; // offsets in an arena
};

// An empty bin is the links of a chunk that point to that chunk. One before a bin that is in use
// looks like the last too, so searches go downwards.
static bool has_top_at(struct reader *reader, uint64_t top)
{
	uint64_t bin = top + LAST_BIN;
	return read_pointer(reader, bin) == bin - 2 * WORD &&
	       read_pointer(reader, bin + WORD) == bin - 2 * WORD &&
	       read_pointer(reader, bin + 2 * WORD) != bin;
}

// The next arena may be the same one. Since 2.23, a count of threads comes before the size.
static bool find_layout(struct reader *reader, uint64_t top, struct layout *ret)
{
	uint64_t next = read_pointer(reader, top + NEXT_ARENA), size = NEXT_ARENA + 2 * WORD;
	size += read_pointer(reader, top + size) < MOST_THREADS ? WORD : 0;
	for (uint64_t offset = MOST_BEFORE_TOP; next && offset; offset -= WORD) {
		*ret = (struct layout){ offset, offset + size };
		if (has_top_at(reader, next + offset))
			return true;
	}
	return false;
}

static uint64_t find_main_arena(struct survey *survey, struct layout *ret)
{
	struct address_range data = survey->libc ? survey->libc->data : (struct address_range){ 0 };
	for (uint64_t top = subtract_or_zero(data.end, NEXT_ARENA);
	     top > data.start && !survey->reader.error; top -= WORD)
		if (has_top_at(&survey->reader, top) && find_layout(&survey->reader, top, ret))
			return top - ret->top;
	return 0;
}

static bool add_heap(struct survey *survey, struct arenas *arenas, struct malloc_heap heap)
{
	struct address_range range = { heap.start, heap.end };
	if (arenas->heaps.count >= MAX_HEAPS || heap.first_chunk >= heap.end ||
	    (heap.start | heap.end) % BLOCK_HEADER ||
	    !residence_area(&survey->residence, heap.start) ||
	    !residence_area(&survey->residence, heap.end - 1) ||
	    !residence_is_unclaimed(&survey->residence, range))
		return false;
	survey_claim(survey, range, MEMORY_MALLOC_UNREAD);
	reader_fail(&survey->reader, VECTOR_PUSH(&arenas->heaps, heap));
	return true;
}

// Its memory is one piece that ends with the top chunk, unless a thread was just changing that.
static bool add_main_heap(struct survey *survey, struct arenas *arenas, uint64_t top, uint64_t size)
{
	uint64_t end = top + (read_pointer(&survey->reader, top + WORD) & ~(uint64_t)CHUNK_FLAGS);
	const struct area *area = residence_area(&survey->residence, top);
	if (area && (end % survey->residence.page_size || end == top))
		end = area->end;
	uint64_t start = align_up(end - size, BLOCK_HEADER);
	return add_heap(survey, arenas, (struct malloc_heap){ start, end, start, top, true });
}

// A heap begins with its arena, the heap before it and its size. The first has the arena next, and
// the chunks after that.
static bool add_heaps(struct survey *survey, struct arenas *arenas, uint64_t arena,
		      struct layout layout)
{
	struct reader *reader = &survey->reader;
	uint64_t top = read_pointer(reader, arena + layout.top), header = arena % HEAP_ALIGNMENT;
	for (uint64_t heap = align_down(top, HEAP_ALIGNMENT); header <= MOST_HEAP_HEADER;
	     heap = read_pointer(reader, heap + WORD)) {
		bool is_first = heap + header == arena;
		uint64_t size = read_pointer(reader, heap + 2 * WORD),
			 chunk = is_first ? arena + layout.size + 2 * WORD : heap + header;
		if (heap % HEAP_ALIGNMENT || read_pointer(reader, heap) != arena ||
		    size > HEAP_ALIGNMENT ||
		    !add_heap(survey, arenas,
			      (struct malloc_heap){ heap, heap + size,
						    align_up(chunk, BLOCK_HEADER), top }))
			break;
		if (is_first)
			return true;
	}
	return false;
}

void arenas_claim(struct survey *survey, struct arenas *ret)
{
	struct reader *reader = &survey->reader;
	uint64_t *figures = survey->account->figures;
	struct layout layout;
	uint64_t main = find_main_arena(survey, &layout);
	for (uint64_t arena = main; arena;) {
		uint64_t top = arena + layout.top, size = read_pointer(reader, arena + layout.size);
		if (!has_top_at(reader, top) || figures[MALLOC_ARENAS]++ >= MAX_ARENAS) {
			figures[MALLOC_FAULTS]++;
			return;
		}
		bool is_sound = arena == main
					? !size || add_main_heap(survey, ret,
								 read_pointer(reader, top), size)
					: add_heaps(survey, ret, arena, layout);
		figures[MALLOC_FAULTS] += !is_sound;
		if (is_sound && layout.top > FAST_BINS * WORD)
			reader_fail(reader, VECTOR_PUSH(&ret->fast_bins, top - FAST_BINS * WORD));
		arena = read_pointer(reader, top + NEXT_ARENA);
		arena = arena == main ? 0 : arena;
	}
}

// Since 2.43 its size leaves out a header, and the first word says whether its pages are huge.
uint64_t arenas_mapped_size(struct survey *survey, uint64_t page)
{
	uint64_t header[2] = { 0 };
	memory_peek(&survey->residence.memory, page, header, sizeof(header));
	uint64_t size = header[1] - IS_MAPPED, whole = align_up(size, survey->residence.page_size);
	return header[0] <= 1 && (whole == size || whole == size + BLOCK_HEADER) ? whole : 0;
}

void arenas_claim_mapped(struct survey *survey, struct arenas *arenas)
{
	for (struct address_range run = survey_next_unclaimed(survey, 0); run.start < run.end;) {
		uint64_t page = run.start, end = page + arenas_mapped_size(survey, page);
		reader_fail(&survey->reader, cancel_poll(survey->reader.cancel));
		bool is_chunk = add_heap(survey, arenas, (struct malloc_heap){ page, end, page });
		run.start = is_chunk ? end : page + survey->residence.page_size;
		if (run.start >= run.end || survey->reader.error)
			run = survey_next_unclaimed(survey, run.start);
	}
}

void arenas_deinit(struct arenas *arenas)
{
	VECTOR_FREE(&arenas->heaps);
	VECTOR_FREE(&arenas->fast_bins);
}
