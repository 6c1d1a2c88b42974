#include "hold/protect/ledger.h"

#include <sys/mman.h>
#include <unistd.h>

// Smaller ones cost more faults, and larger ones save more that is never written.
#define CHUNK_SIZE (16 * KIB)

struct error *ledger_init(struct ledger *ledger, const struct heap *heap, int heap_file,
			  uint64_t ring_size)
{
	uint64_t chunk_size = max_u64(CHUNK_SIZE, (uint64_t)getpagesize());
	*ledger = (struct ledger){ .heap = heap,
				   .heap_file = heap_file,
				   .chunk_size = chunk_size,
				   .chunks_per_granule = Z_GRANULE / chunk_size,
				   .granule_count = heap->size / Z_GRANULE,
				   .ring_chunks = ring_size / chunk_size };
	uint64_t granules = chunk_size,
		 chunks = granules + ledger->granule_count * sizeof(*ledger->granules),
		 ring = align_up(chunks + heap->size / chunk_size * sizeof(*ledger->chunks),
				 chunk_size);
	ledger->size = ring + ledger->ring_chunks * chunk_size;
	uint8_t *all = mmap(NULL, ledger->size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (all == MAP_FAILED)
		return error_out_of_memory();
	madvise(all, ledger->size, MADV_DONTDUMP);
	ledger->head = (void *)all;
	ledger->granules = (void *)(all + granules);
	ledger->chunks = (void *)(all + chunks);
	ledger->ring = all + ring;
	return NULL;
}

void ledger_deinit(struct ledger *ledger)
{
	if (ledger->head)
		munmap(ledger->head, ledger->size);
	ledger->head = NULL;
}

void ledger_empty_ring(const struct ledger *ledger)
{
	madvise(ledger->ring, ledger_ring_size(ledger), MADV_REMOVE);
}

static bool note_view(struct ledger_head *head, uint64_t view)
{
	for (unsigned i = 0; i < head->view_count; i++)
		if (head->views[i] == view)
			return true;
	if (head->view_count == MAX_VIEWS)
		return false;
	head->views[head->view_count++] = view;
	return true;
}

struct error *ledger_note_heap(struct ledger *ledger, const backing_runs *runs,
			       const range_vector *used)
{
	memset(ledger->granules, 0, ledger->granule_count * sizeof(*ledger->granules));
	VECTOR_FOR_EACH (run, runs) {
		if (!note_view(ledger->head, run->view))
			return error_create(EXIT_FAILED, NULL, "ZGC's heap has too many views");
		for (uint64_t at = run->start; at < run->end; at += Z_GRANULE) {
			struct granule *granule = &ledger->granules[at / Z_GRANULE];
			uint64_t file_offset = run->file_offset + (at - run->start);
			granule->views += !granule->views || granule->file_offset == file_offset;
			granule->file_offset = file_offset;
		}
	}
	ledger->head->used_chunks = 0;
	VECTOR_FOR_EACH (range, used) {
		uint64_t end = range->end - ledger->heap->start;
		for (uint64_t at = align_down(range->start - ledger->heap->start, Z_GRANULE);
		     at < end; at += Z_GRANULE) {
			uint64_t count =
				divide_up(min_u64(end - at, Z_GRANULE), ledger->chunk_size);
			ledger->granules[at / Z_GRANULE].used_chunks = (uint32_t)count;
			ledger->head->used_chunks += count;
		}
	}
	return NULL;
}

bool ledger_has_all_views(const struct ledger *ledger)
{
	for (uint64_t i = 0; i < ledger->granule_count; i++)
		if (ledger->granules[i].used_chunks &&
		    ledger->granules[i].views != ledger->head->view_count)
			return false;
	return true;
}

static bool read_heap_file(const struct ledger *ledger, uint64_t offset, uint8_t *to, size_t size)
{
	uint64_t at = ledger->granules[offset / Z_GRANULE].file_offset + offset % Z_GRANULE;
	return pread(ledger->heap_file, to, size, (off_t)at) == (ssize_t)size;
}

// If it is at most `last`. Gives the state that it had.
static uint32_t change(const struct ledger *ledger, uint64_t chunk, uint32_t last, uint32_t to)
{
	uint32_t state = ledger->chunks[chunk];
	while (state <= last && !atomic_compare_exchange_weak(&ledger->chunks[chunk], &state, to))
		continue;
	return state;
}

static uint8_t *place_in_ring(const struct ledger *ledger, uint64_t number)
{
	return ledger->ring + number % ledger->ring_chunks * ledger->chunk_size;
}

bool ledger_save(const struct ledger *ledger, uint64_t chunk)
{
	uint64_t number = ledger->head->begun++;
	if (!read_heap_file(ledger, chunk * ledger->chunk_size, place_in_ring(ledger, number),
			    ledger->chunk_size))
		return false;
	ledger->head->saved++;
	change(ledger, chunk, CHUNK_READ, (uint32_t)(CHUNK_FIRST_SAVED + number));
	return true;
}

void ledger_lose(const struct ledger *ledger, uint64_t start, uint64_t end)
{
	end = min_u64(end, ledger->heap->size);
	for (uint64_t chunk = start / ledger->chunk_size; chunk * ledger->chunk_size < end; chunk++)
		if (ledger_is_used(ledger, chunk) &&
		    change(ledger, chunk, CHUNK_READ, CHUNK_LOST) == CHUNK_READ)
			ledger->head->has_lost = true;
}

void ledger_forget(const struct ledger *ledger, uint64_t start, uint64_t end, bool with_read)
{
	for (uint64_t chunk = divide_up(start, ledger->chunk_size);
	     chunk < end / ledger->chunk_size;)
		if (ledger_is_used(ledger, chunk))
			change(ledger, chunk++, with_read ? CHUNK_READ : CHUNK_UNTOUCHED,
			       CHUNK_NEEDLESS);
		else
			chunk = align_up(chunk + 1, ledger->chunks_per_granule);
}

// Its place in the ring may be taken for another while we copy it.
static bool read_saved(const struct ledger *ledger, int disk, uint64_t number, uint64_t skipped,
		       uint8_t *to, size_t size)
{
	if (ledger->head->begun <= number + ledger->ring_chunks) {
		memcpy(to, place_in_ring(ledger, number) + skipped, size);
		// A write, so that it is not done before the copying.
		if (atomic_fetch_add(&ledger->head->begun, 0) <= number + ledger->ring_chunks)
			return true;
	}
	return pread(disk, to, size, (off_t)(number * ledger->chunk_size + skipped)) ==
	       (ssize_t)size;
}

// A chunk is saved before the JVM writes to it. So the file is read first: a chunk that is not
// saved after that was still as it had been.
bool ledger_read(const struct ledger *ledger, int disk, uint64_t offset, uint8_t *to, size_t size)
{
	uint64_t chunk_size = ledger->chunk_size,
		 used_end = align_down(offset, Z_GRANULE) +
			    ledger->granules[offset / Z_GRANULE].used_chunks * chunk_size,
		 end = max_u64(offset, min_u64(offset + size, used_end));
	memset(to + (end - offset), 0, offset + size - end);
	for (uint64_t at = offset; at < end; at = align_down(at, chunk_size) + chunk_size)
		change(ledger, at / chunk_size, CHUNK_UNTOUCHED, CHUNK_READ);
	if (offset < end && !read_heap_file(ledger, offset, to, end - offset))
		return false;
	for (uint64_t at = offset, next; at < end; at = next) {
		next = min_u64(end, align_down(at, chunk_size) + chunk_size);
		uint32_t state = atomic_fetch_add(&ledger->chunks[at / chunk_size], 0);
		if (state == CHUNK_LOST)
			ledger->head->has_lost = true;
		if (state != CHUNK_READ &&
		    (state < CHUNK_FIRST_SAVED ||
		     !read_saved(ledger, disk, state - CHUNK_FIRST_SAVED, at % chunk_size,
				 to + (at - offset), next - at)))
			return false;
	}
	return true;
}
