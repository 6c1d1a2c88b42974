#include "hold/fork/terms.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/proc/cgroup.h"
#include "os/proc/kernel.h"
#include "os/proc/pagemap.h"

#define PROBE_SIZE (256 * KIB)
#define PROBES 8
#define LEAST_RATE MIB
#define HUGE_RATE (16 * MIB)
#define HUGE_PAGE_SIZE (2 * MIB)
#define BURST 2	     // times its quota of CPUs
#define TEARDOWN 128 // while the child ends, each CPU may copy one part in so many of it
#define LAG_OF_STATISTICS (256 * KIB) // for each CPU of the machine
#define WAKING MILLISECOND
#define QUOTA_PERIOD (100 * MILLISECOND)

// Writes to pages that were only read before. Such a fault does all that a copy does, but for
// reading the old page and telling other CPUs.
static uint64_t probe_rate(void)
{
	volatile uint8_t *pages =
		mmap(NULL, PROBE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		return HUGE_RATE;
	size_t page = (size_t)getpagesize();
	for (size_t at = 0; at < PROBE_SIZE; at += page)
		(void)pages[at];
	uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
	for (size_t at = 0; at < PROBE_SIZE; at += page)
		pages[at] = 1;
	uint64_t time = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
	munmap((void *)pages, PROBE_SIZE);
	return PROBE_SIZE * MILLISECOND / max_u64(time, 1);
}

static uint64_t measure_rate(void)
{
	uint64_t best = 0;
	for (int i = 0; i < PROBES; i++)
		best = max_u64(best, probe_rate());
	return min_u64(max_u64(best + best / 4, LEAST_RATE), HUGE_RATE);
}

static bool may_get_huge_pages(const struct vm *vm)
{
	const struct vm_answer *flag = &vm->entries.of[VM_USE_HUGE_PAGES];
	uint8_t asks = 1;
	if (flag->present && !memory_peek(&vm->memory, flag->value, &asks, sizeof(asks)))
		asks = 1;
	return kernel_gives_huge_pages(asks);
}

// A huge page can only come where the JVM has no page at all.
static uint64_t measure_huge_growth(const struct vm *vm, uint64_t most)
{
	if (!may_get_huge_pages(vm))
		return 0;
	int pagemap = pagemap_open(vm->process);
	if (pagemap < 0)
		return most;
	uint64_t growth = 0;
	for (uint64_t at = 0, entry; at < vm->heap.size && growth < most; at += HUGE_PAGE_SIZE) {
		pagemap_read(pagemap, vm->heap.start + at, &entry, 1);
		growth += entry & PAGE_PRESENT ? 0 : HUGE_PAGE_SIZE;
	}
	close(pagemap);
	return growth;
}

struct terms terms_draw_up(const struct vm *vm, uint64_t resident, uint64_t spare)
{
	uint64_t cpus = max_u64(kernel_cpus_of(vm->process->pid), kernel_cpus_of(vm->vm_thread));
	cpus = min_u64(cpus, BURST * min_u64(cpus, cgroup_cpu_quota(vm->process)));
	// The kernel looks at its CPU clock once in a tick.
	uint64_t reaction = cpus * (kernel_tick() + WAKING);
	// A thread of ours that is throttled as it reads the child keeps that memory from being
	// freed.
	uint64_t throttling = cgroup_may_throttle_us_alone(vm->process) ? cpus * QUOTA_PERIOD : 0;
	return (struct terms){
		.cpus = cpus,
		.rate = measure_rate(),
		.huge_growth = measure_huge_growth(vm, spare),
		.reserve = min_u64(resident, resident / TEARDOWN * cpus) +
			   kernel_cpus() * LAG_OF_STATISTICS,
		.overrun = reaction + throttling,
		.warning = reaction,
		.relief = reaction + reaction / 2,
	};
}

uint64_t terms_lease(const struct terms *terms, uint64_t spare)
{
	uint64_t kibibytes = min_u64(subtract_or_zero(spare, terms->reserve), KIB * GIB) / KIB;
	uint64_t all_huge = kibibytes * MILLISECOND / (HUGE_RATE / KIB);
	uint64_t rest_small = subtract_or_zero(kibibytes, terms->huge_growth / KIB) * MILLISECOND /
			      (terms->rate / KIB);
	return subtract_or_zero(max_u64(all_huge, rest_small), terms->overrun);
}

uint64_t terms_least_spare(const struct terms *terms)
{
	uint64_t time = terms->overrun + terms->relief;
	return terms->reserve + min_u64(HUGE_RATE * time / MILLISECOND,
					terms->huge_growth + terms->rate * time / MILLISECOND);
}
