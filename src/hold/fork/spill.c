#include "hold/fork/spill.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/workers.h"
#include "os/memory/pagemap.h"
#include "output/spool.h"

#define PAGES_PER_LOOK 512
#define COPY_SIZE (256 * KIB)
#define BATCH_SIZE (4 * MIB) // is dirty until it is on the disk
#define NAP MILLISECOND
#define REST 4 // times as long as a search that found little

// The pages that are in the file, and not yet known to readers.
struct batch {
	struct spill *spill;
	uint64_t page_size;
	range_vector ranges;
	uint64_t size;
	uint8_t *bytes;
};

static _Atomic uint32_t *slot_of(const struct spill *spill, const struct address_range *range,
				 uint64_t address)
{
	uint64_t first = spill->first_slots.items[range - spill->fork->copied.items];
	return &spill->slots[first + (address - range->start) / (uint64_t)getpagesize()];
}

static uint32_t find_slot(const struct spill *spill, uint64_t address)
{
	const struct address_range *range = RANGE_FIND(&spill->fork->copied, address);
	return range ? *slot_of(spill, range, address) : 0;
}

// A page has its slot before the child drops it. So the child is read first: a page that has no
// slot after that was still there.
static ssize_t read_through(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	struct spill *spill = (struct spill *)memory->source;
	ssize_t count = spill->child.read(&spill->child, address, to, size);
	if (count <= 0 || !spill->size)
		return count;
	uint64_t page = (uint64_t)getpagesize(), end = address + (uint64_t)count;
	for (uint64_t at = address, next; at < end; at = next) {
		uint64_t slot = find_slot(spill, at);
		next = align_down(at, page) + page;
		if (!slot)
			continue;
		for (uint64_t run = slot + 1; next < end && find_slot(spill, next) == run; run++)
			next += page;
		size_t length = min_u64(next, end) - at;
		if (pread(spill->file, (uint8_t *)to + (at - address), length,
			  (off_t)((slot - 1) * page + at % page)) != (ssize_t)length) {
			spill->lost_pages = true;
			return 0;
		}
	}
	return count;
}

// In the same order. A page that was moved was the child's own, and now is as good as swapped.
static ssize_t read_pagemap_through(const struct memory *pagemap, uint64_t offset, void *to,
				    size_t size)
{
	const struct spill *spill = pagemap->source;
	ssize_t count = spill->child_pages.read(&spill->child_pages, offset, to, size);
	uint64_t *entries = to, first = offset / sizeof(*entries), page = (uint64_t)getpagesize();
	for (size_t i = 0; count > 0 && spill->size && i < (size_t)count / sizeof(*entries); i++)
		if (!(entries[i] & PAGE_PRESENT) && find_slot(spill, (first + i) * page))
			entries[i] = PAGE_SWAPPED | PAGE_EXCLUSIVE;
	return count;
}

static struct error *cannot_write(int errnum)
{
	return error_from_errno(EXIT_OUTPUT, errnum, "no more pages can be moved to disk");
}

static struct error *publish(struct batch *batch)
{
	struct spill *spill = batch->spill;
	if (!batch->size)
		return NULL;
	if (!spool_evict(spill->file))
		return cannot_write(errno);
	uint32_t slot = (uint32_t)(spill->size / batch->page_size);
	spill->size += batch->size;
	VECTOR_FOR_EACH (moved, &batch->ranges) {
		const struct address_range *range = RANGE_FIND(&spill->fork->copied, moved->start);
		for (uint64_t at = moved->start; at < moved->end; at += batch->page_size)
			*slot_of(spill, range, at) = ++slot;
		TRY(calls_post(&spill->fork->calls,
			       (struct listed_call){ .number = SYS_madvise,
						     .arguments = { moved->start,
								    moved->end - moved->start,
								    MADV_DONTNEED } }));
	}
	batch->size = batch->ranges.count = 0;
	return NULL;
}

static struct error *move(struct batch *batch, uint64_t start, size_t size)
{
	struct spill *spill = batch->spill;
	uint64_t offset = spill->size + batch->size;
	if (!batch->size && (!spool_has_room(spill->file, spill->disk_reserve + BATCH_SIZE) ||
			     (offset + 2 * BATCH_SIZE) / batch->page_size > UINT32_MAX))
		return cannot_write(ENOSPC);
	if (!memory_peek(&spill->child, start, batch->bytes, size))
		return NULL; // it was given back meanwhile
	errno = ENOSPC;
	if (pwrite(spill->file, batch->bytes, size, (off_t)offset) != (ssize_t)size)
		return cannot_write(errno);
	TRY(VECTOR_PUSH(&batch->ranges, (struct address_range){ start, start + size }));
	batch->size += size;
	return batch->size < BATCH_SIZE ? NULL : publish(batch);
}

// In a huge page, only the JVM's side shows that a part was copied.
static bool is_copied(uint64_t in_child, uint64_t in_jvm)
{
	return (in_child & (PAGE_PRESENT | PAGE_OF_FILE)) == PAGE_PRESENT &&
	       (in_child | in_jvm) & PAGE_EXCLUSIVE;
}

static struct error *search_part(struct batch *batch, const struct address_range *range,
				 uint64_t start)
{
	struct spill *spill = batch->spill;
	uint64_t page = batch->page_size, any = 0, child[PAGES_PER_LOOK], jvm[PAGES_PER_LOOK];
	size_t count = min_u64(PAGES_PER_LOOK, (range->end - start) / page), run = 0;
	pagemap_read(&spill->child_pages, start, child, count);
	for (size_t i = 0; i < count; i++)
		any |= child[i];
	if (!(any & PAGE_PRESENT))
		return NULL;
	pagemap_read(&spill->jvm_pages, start, jvm, count);
	for (size_t i = 0; i <= count; i++) {
		bool joins = i < count && is_copied(child[i], jvm[i]) &&
			     !*slot_of(spill, range, start + i * page);
		if (run && (!joins || run * page == COPY_SIZE)) {
			TRY(move(batch, start + (i - run) * page, run * page));
			run = 0;
		}
		run += joins;
	}
	return NULL;
}

static struct error *search(struct batch *batch)
{
	struct spill *spill = batch->spill;
	VECTOR_FOR_EACH (range, &spill->fork->copied)
		for (uint64_t at = range->start; at < range->end && !spill->stopping;
		     at += PAGES_PER_LOOK * batch->page_size)
			TRY(search_part(batch, range, at));
	return spill->stopping ? NULL : publish(batch);
}

static void *keep_spilling(void *context)
{
	struct spill *spill = context;
	struct batch batch = { .spill = spill,
			       .page_size = (uint64_t)getpagesize(),
			       .bytes = malloc(COPY_SIZE) };
	struct error *error = batch.bytes ? NULL : error_out_of_memory();
	for (uint64_t rested = 0; !error && !spill->stopping; clock_sleep(NAP)) {
		uint64_t start = clock_now(), size = spill->size;
		enum urgency urgency = spill->urgency;
		if (urgency == SPILL_NOT || (urgency == SPILL_AT_LEISURE && start < rested))
			continue;
		error = search(&batch);
		uint64_t end = clock_now();
		rested = spill->size - size < 2 * BATCH_SIZE ? end + REST * (end - start) : 0;
	}
	error_discard(error);
	VECTOR_FREE(&batch.ranges);
	free(batch.bytes);
	return NULL;
}

static struct error *make_slots(struct spill *spill)
{
	VECTOR_FOR_EACH (range, &spill->fork->copied) {
		TRY(VECTOR_PUSH(&spill->first_slots, spill->slot_count));
		spill->slot_count += (range->end - range->start) / (uint64_t)getpagesize();
	}
	size_t size = spill->slot_count * sizeof(*spill->slots);
	void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (slots == MAP_FAILED)
		return error_out_of_memory();
	madvise(slots, size, MADV_NOHUGEPAGE);
	spill->slots = slots;
	return NULL;
}

struct error *spill_start(struct spill *spill, struct fork *fork, const struct process *jvm,
			  int file, uint64_t disk_reserve, struct memory *pagemap,
			  struct memory *image)
{
	*spill = (struct spill){ .fork = fork,
				 .child = *image,
				 .file = file,
				 .child_pages = *pagemap,
				 .jvm_pages = pagemap_open(jvm),
				 .disk_reserve = disk_reserve };
	if (!pagemap->read)
		return error_create(EXIT_FAILED, NULL, "the fork's pagemap cannot be read");
	TRY(make_slots(spill));
	spill->runs = workers_start_thread(keep_spilling, spill, &spill->thread);
	if (!spill->runs)
		return error_create(EXIT_FAILED, NULL, "no thread can be started to move pages");
	image->read = read_through;
	pagemap->read = read_pagemap_through;
	image->source = pagemap->source = spill;
	return NULL;
}

void spill_close(struct spill *spill)
{
	if (!spill->fork)
		return;
	spill->stopping = true;
	if (spill->runs)
		pthread_join(spill->thread, NULL);
	if (spill->slots)
		munmap((void *)spill->slots, spill->slot_count * sizeof(*spill->slots));
	close(spill->file);
	memory_close(&spill->jvm_pages);
	VECTOR_FREE(&spill->first_slots);
}
