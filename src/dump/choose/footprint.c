#include "dump/choose/footprint.h"

#include <malloc.h>

#include "base/containers/pages.h"
#include "base/log.h"
#include "base/phrase.h"
#include "os/proc/spare.h"

// Measured: docs/memory.md has the method.
#define FIXED_COST (3 * MIB) // with the page cache that we leave dirty
#define LONE_WORKER_COST (4 * MIB)
#define WORKER_COST (7 * MIB) // several have results waiting for their turn
#define DUMP_CLASS_COST 1536
#define HEAP_BYTES_PER_BITMAP_BYTE 64
#define LEAST_TO_LOOK (8 * MIB) // most of it for libjvm's symbols

#define RESERVE (3 * MIB / 2)
#define LEAST_CACHE (MIB / 2)
#define MARKING_CACHE (16 * MIB)
#define READING_CACHE (8 * MIB)
#define HEAP_PER_WORKER (32 * MIB) // beyond the first two
#define LEAST_FOR_OWNERS (2 * MIB) // which the writing needs only later
#define PLENTY 4		   // times our need
#define BLIND_ALLOWANCE (16 * MIB) // beyond the least, under a limit that we cannot see

static const char REMEDY[] = "run heapdump outside this cgroup, as from the host or another "
			     "container, or raise its limit";

static struct error *require(uint64_t needed, uint64_t spare)
{
	if (needed <= spare)
		return NULL;
	return error_create(EXIT_FAILED, REMEDY,
			    "heapdump needs %s of memory, and only %s are spare",
			    phrase_size(needed).text, phrase_size(spare).text);
}

struct error *footprint_check_least(void)
{
	return require(LEAST_TO_LOOK, spare_memory_for_us());
}

static bool is_spare(size_t size)
{
	// Reading the limits may grow a buffer too.
	static _Thread_local bool is_asking;
	if (is_asking)
		return true;
	is_asking = true;
	uint64_t spare = spare_memory_for_us();
	is_asking = false;
	return spare >= size + RESERVE;
}

static bool shares_limit_with(const struct process *jvm)
{
	struct cgroup_memory cgroup;
	bool is_shared = !cgroup_memory_open(jvm, &cgroup) || cgroup_memory_is_shared(&cgroup);
	cgroup_memory_close(&cgroup);
	return is_shared;
}

static uint64_t workers_cost(const struct footprint *footprint)
{
	return footprint->workers > 1 ? footprint->workers * WORKER_COST : LONE_WORKER_COST;
}

// The marker's second bitmap and its cache are gone before the writing begins.
static uint64_t cost(const struct footprint *footprint)
{
	uint64_t bitmap = footprint->extent.heap_used / HEAP_BYTES_PER_BITMAP_BYTE;
	uint64_t resolvers = footprint->extent.has_moves ? footprint->reading_cache : 0;
	return FIXED_COST + footprint->extent.classes * DUMP_CLASS_COST + footprint->reading_cache +
	       resolvers + bitmap +
	       max_u64(bitmap + footprint->marking_cache, workers_cost(footprint));
}

// Cuts whatever takes the most. False when nothing is left to cut.
static bool economise(struct footprint *footprint)
{
	if (footprint->reading_cache > LEAST_CACHE &&
	    2 * footprint->reading_cache >= footprint->marking_cache)
		footprint->reading_cache /= 2;
	else if (footprint->workers > 1 && workers_cost(footprint) >= footprint->marking_cache)
		footprint->workers--;
	else if (footprint->marking_cache > LEAST_CACHE)
		footprint->marking_cache /= 2;
	else
		return false;
	return true;
}

struct error *footprint_fit(const struct vm *vm, unsigned workers, struct footprint *ret)
{
	*ret = (struct footprint){ .extent = vm ? vm_measure(vm) : (struct vm_extent){ 0 },
				   .workers = workers,
				   .marking_cache = MARKING_CACHE,
				   .reading_cache = READING_CACHE };
	if (vm)
		ret->workers =
			(unsigned)min_u64(workers, 2 + ret->extent.heap_used / HEAP_PER_WORKER);
	malloc_trim(0);
	ret->spare = spare_memory_for_us();
	struct footprint least = *ret;
	while (economise(&least))
		continue;
	TRY(require(cost(&least) + RESERVE, ret->spare));
	// Where we can, we leave half to the JVM.
	uint64_t allowed = ret->spare / 2;
	// Without room for a whole copy, a fork's copies need it more than we do.
	if (vm && vm->process && ret->spare < process_resident_size(vm->process) &&
	    shares_limit_with(vm->process))
		allowed = ret->spare / 4;
	allowed = min_u64(allowed,
			  max_u64(spare_memory_for_certain() / 2, cost(&least) + BLIND_ALLOWANCE));
	ret->is_tight = PLENTY * cost(ret) > ret->spare;
	// And more, where little speed is lost: a fork lives on what we leave.
	if (cost(ret) > ret->spare / 4) {
		ret->marking_cache /= 4;
		ret->reading_cache /= 4;
	}
	while (cost(ret) > allowed && economise(ret))
		continue;
	ret->needed = cost(ret);
	ret->for_owners = max_u64(LEAST_FOR_OWNERS,
				  min_u64(footprint_leaves(ret), spare_memory_for_certain()) / 4);
	ret->for_forwardings = ret->is_tight ? 0 : ret->for_owners / 2;
	log_note("%s of memory are spare; taking %s for %u workers, %s of used heap and %s classes",
		 phrase_size(ret->spare).text, phrase_size(ret->needed).text, ret->workers,
		 phrase_size(ret->extent.heap_used).text, phrase_count(ret->extent.classes).text);
	if (ret->is_tight) {
		// Or malloc would keep from one stage what the one before has freed.
		mallopt(M_MMAP_THRESHOLD, 64 * KIB);
		pages_set_guard(is_spare);
	}
	return NULL;
}

uint64_t footprint_leaves(const struct footprint *footprint)
{
	return subtract_or_zero(footprint->spare,
				footprint->needed + RESERVE + footprint->spare / 16);
}

struct error *footprint_check_reserve(void)
{
	if (is_spare(0))
		return NULL;
	return error_create(EXIT_FAILED, REMEDY,
			    "memory ran short, and heapdump gave up before the kernel would kill");
}
