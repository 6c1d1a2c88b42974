#include "hold/fork/huge_pages.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "os/memory/pagemap.h"
#include "os/proc/kernel.h"
#include "os/proc/maps.h"

#define CALLS_BETWEEN_POLLS 128
// Where pages are over 4 KiB, huge ones are too large for the application to wait for their copy.
#define JOINED_PAGES 512
#define JOINED_SIZE (2 * MIB)
#define MOST_ZERO_PAGES (JOINED_PAGES / 16)

bool huge_pages_go_on_copying(void)
{
	return !kernel_is_at_least(6, 15);
}

uint64_t huge_pages_size(const struct process *jvm)
{
	struct buffer text = { 0 };
	uint64_t kibibytes;
	struct error *error = process_read(jvm, "smaps_rollup", &text);
	bool found = !error && text_number(buffer_text(&text), "AnonHugePages:", &kibibytes);
	error_discard(error);
	buffer_deinit(&text);
	return found ? kibibytes * KIB : UNKNOWN_SIZE;
}

static bool are_meant_for_heap(const struct vm *vm)
{
	const struct vm_answer *flag = &vm->entries.of[VM_USE_HUGE_PAGES];
	uint8_t asks = 1;
	if (flag->present && !memory_peek(&vm->memory, flag->value, &asks, sizeof(asks)))
		asks = 1;
	return kernel_gives_huge_pages(asks);
}

bool huge_pages_are_likely(const struct vm *vm)
{
	// A library may ask for them too. The machine's count is far quicker to read than the
	// JVM's.
	return are_meant_for_heap(vm) ||
	       (kernel_memory_figure("AnonHugePages:", 1) && huge_pages_size(vm->process));
}

static uint64_t huge_page_size(void)
{
	return (uint64_t)getpagesize() / sizeof(uint64_t) * (uint64_t)getpagesize();
}

// The kernel splits a huge page of which a part is called cold. All but one page are, where that
// matters, since it also reaches what an earlier fork has left in pieces. It would send them to
// swap.
static struct error *split_mapping(const struct mapping *mapping, bool is_thorough,
				   struct calls *calls, const struct cancel *cancel)
{
	uint64_t page = (uint64_t)getpagesize(), huge_page = huge_page_size();
	for (uint64_t at = mapping->start, end; at < mapping->end; at = end) {
		end = min_u64(align_down(at, huge_page) + huge_page, mapping->end);
		uint64_t size = is_thorough ? max_u64(end - at - page, page) : page;
		TRY(calls_post(calls,
			       (struct listed_call){ { at, size, ADVICE_COLD }, SYS_madvise }));
		if (calls->waiting.count >= CALLS_BETWEEN_POLLS) {
			TRY(calls_finish(calls));
			TRY(cancel_poll(cancel));
		}
	}
	return NULL;
}

struct error *huge_pages_split(const struct process *jvm, struct fork *twin,
			       const struct cancel *cancel)
{
	bool is_thorough = huge_pages_go_on_copying() && !kernel_may_swap();
	struct maps maps;
	TRY(maps_read(jvm, &maps));
	struct error *error = NULL;
	VECTOR_FOR_EACH (mapping, &maps.all)
		if (!error && mapping->writable && !mapping->shared && *mapping->path != '/')
			error = split_mapping(mapping, is_thorough, &twin->calls, cancel);
	maps_deinit(&maps);
	return error ? error : calls_finish(&twin->calls);
}

bool huge_pages_can_be_joined(const struct vm *vm)
{
	return kernel_is_at_least(6, 1) && huge_page_size() == JOINED_SIZE &&
	       are_meant_for_heap(vm);
}

// Since Linux 6.12, a split replaces pages of zeros by the shared one. Most ranges have a few.
static bool is_full(const struct memory *pagemap, uint64_t start)
{
	uint64_t entries[JOINED_PAGES];
	size_t shared = 0;
	pagemap_read(pagemap, start, entries, COUNT_OF(entries));
	for (size_t i = 0; i < COUNT_OF(entries); i++) {
		if (!(entries[i] & PAGE_PRESENT))
			return false;
		shared += !(entries[i] & PAGE_EXCLUSIVE);
	}
	return shared <= MOST_ZERO_PAGES;
}

// The fork has left all pages write-protected, and older kernels join only a range that has a
// writable one.
static struct error *join_range(struct calls *calls, uint64_t start)
{
	TRY(calls_post(calls, (struct listed_call){ { start, 4 * KIB, ADVICE_POPULATE_WRITE },
						    SYS_madvise }));
	TRY(calls_post(calls, (struct listed_call){ { start, JOINED_SIZE, ADVICE_COLLAPSE },
						    SYS_madvise }));
	return calls_finish(calls);
}

// One at a time, so that the application's threads get the kernel's lock in between.
struct error *huge_pages_join(const struct vm *vm, uint64_t size, struct fork *twin,
			      const struct cancel *cancel)
{
	struct memory pagemap = pagemap_open(vm->process);
	struct error *error = NULL;
	uint64_t end = align_down(vm->heap.start + vm->heap.size, JOINED_SIZE);
	for (uint64_t at = align_up(vm->heap.start, JOINED_SIZE), joined = 0;
	     pagemap.read && at < end && joined < size && !error; at += JOINED_SIZE) {
		error = cancel_poll(cancel);
		if (error || !is_full(&pagemap, at))
			continue;
		joined += JOINED_SIZE;
		error = join_range(&twin->calls, at);
	}
	memory_close(&pagemap);
	return error;
}
