#include "hold/fork/plan.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "hold/fork/fuse.h"
#include "hold/fork/fuses.h"
#include "hold/fork/gauge.h"
#include "hold/fork/huge_pages.h"
#include "hotspot/gc/backing.h"
#include "os/memory/pagemap.h"
#include "os/proc/kernel.h"

#define MARGIN (32 * MIB)	 // for the JVM to grow outside its heap
#define AMPLE_MARGIN (512 * MIB) // the same, where we would rather have fuses than less
#define GROWTH_RATE MIB		 // outside the heap, in a millisecond
#define LONGEST_LEASE (10 * SECOND)
#define HEAP_SAMPLES 1024
#define FUSE_MARGIN (64 * MIB)

// The JVM's memory, in bytes.
struct sizes {
	uint64_t anonymous; // resident or in swap
	uint64_t mapped;    // resident files, which may be charged elsewhere
	uint64_t page_tables, committed;
	uint64_t untouched_heap;
};

static uint64_t bytes_at(const char *text, const char *key)
{
	uint64_t kibibytes = 0;
	text_number(text, key, &kibibytes);
	return kibibytes * KIB;
}

static uint64_t sample_untouched_heap(const struct vm *vm)
{
	struct memory pagemap = pagemap_open(vm->process);
	uint64_t step = vm->heap.size / HEAP_SAMPLES, untouched = 0, entry;
	for (uint64_t i = 0; i < HEAP_SAMPLES; i++) {
		// At scattered places, since each region of the heap is used from its start.
		pagemap_read(&pagemap, vm->heap.start + i * step + hash_mix(i) % max_u64(step, 1),
			     &entry, 1);
		untouched += entry & PAGE_PRESENT ? 0 : step;
	}
	memory_close(&pagemap);
	return untouched;
}

static struct error *measure(const struct vm *vm, struct sizes *ret)
{
	struct buffer status = { 0 };
	struct error *error = process_read_thread(vm->process, vm->vm_thread, "status", &status);
	const char *text = buffer_text(&status);
	uint64_t resident = bytes_at(text, text_value(text, "RssAnon:") ? "RssAnon:" : "VmRSS:");
	*ret = (struct sizes){ .anonymous = resident + bytes_at(text, "VmSwap:"),
			       .mapped = subtract_or_zero(bytes_at(text, "VmRSS:"), resident),
			       .page_tables = bytes_at(text, "VmPTE:"),
			       .committed = bytes_at(text, "VmData:"),
			       .untouched_heap = sample_untouched_heap(vm) };
	buffer_deinit(&status);
	if (!vm->collector->shares_heap)
		return error;
	// Each of its views may come to count as resident.
	ret->untouched_heap = subtract_or_zero(vm->heap.capacity, backing_size(vm->process));
	ret->mapped = max_u64(ret->mapped, backing_mapped_size(vm->process)) + ret->untouched_heap;
	return error;
}

static struct error *require_memory(uint64_t needed, uint64_t spare, const char *where)
{
	if (needed <= spare)
		return NULL;
	return error_create(EXIT_FAILED, NULL,
			    "a fork may need %" PRIu64 " MiB of memory, and %s has %" PRIu64
			    " MiB spare",
			    divide_up(needed, MIB), where, spare / MIB);
}

// The child is charged in full, and the JVM must still be able to commit its whole heap.
static struct error *check_commit_limit(uint64_t needed)
{
	if (!kernel_setting_may_be("/proc/sys/vm/overcommit_memory", "2"))
		return NULL;
	return require_memory(needed,
			      subtract_or_zero(kernel_memory_figure("CommitLimit:", 0),
					       kernel_memory_figure("Committed_AS:", UNKNOWN_SIZE)),
			      "the commit limit");
}

static struct error *require_room(uint64_t needed, const struct spare_memory *spare, bool named)
{
	TRY(require_memory(needed, spare->cgroup, "its cgroup"));
	TRY(require_memory(needed, spare->machine, "the machine"));
	if ((needed <= spare->certain && !spare->may_be_shared) || named)
		return NULL;
	return error_create(EXIT_FAILED, NULL,
			    "a cgroup out of our sight may limit the JVM's memory; pass "
			    "--method fork if %" PRIu64 " MiB are spare",
			    divide_up(needed, MIB));
}

// The OOM killer adds a process's size to its oom_score_adj, of which 1000 count as the whole
// limit. A fuse must outweigh the fork and us, who have 1000 too. Where the JVM has over 0, it must
// also outweigh the JVM at its largest, and a neighbour in its pod.
static uint64_t size_fuse(const struct vm *vm, const struct sizes *sizes, uint64_t own_memory)
{
	struct buffer adjustment = { 0 };
	error_discard(process_read(vm->process, "oom_score_adj", &adjustment));
	bool is_favoured = buffer_text(&adjustment)[0] == '-' || buffer_text(&adjustment)[0] == '0';
	buffer_deinit(&adjustment);
	uint64_t limit = min_u64(cgroup_memory_limit(vm->process),
				 kernel_memory_figure("MemTotal:", UNKNOWN_SIZE));
	uint64_t rival =
		is_favoured ? 0 : min_u64(limit, 2 * (sizes->anonymous + sizes->untouched_heap));
	return max_u64(rival, sizes->anonymous + own_memory) + sizes->mapped + sizes->page_tables +
	       FUSE_MARGIN;
}

static struct error *require_budget(const struct vm *vm, const struct hold_needs *needs,
				    uint64_t overhead, const struct spare_memory *spare)
{
	struct gauge gauge;
	gauge_open(vm->process, needs->own_memory, &gauge);
	uint64_t lack = subtract_or_zero(LEAST_SPARE + overhead, gauge_read(&gauge));
	gauge_close(&gauge);
	uint64_t seen = min_u64(spare->cgroup, spare->machine);
	return require_memory(seen + lack, seen,
			      seen == spare->cgroup ? "its cgroup" : "the machine");
}

// Takes both errors; `obstacle` may be NULL.
static struct error *explain_shortage(struct error *shortage, struct error *obstacle)
{
	if (!obstacle)
		return shortage;
	struct error *error =
		error_create(EXIT_FAILED, NULL, "%s, so %s", obstacle->cause, shortage->cause);
	error_free(shortage);
	error_free(obstacle);
	return error;
}

struct error *plan_draw_up(const struct vm *vm, const struct hold_needs *needs,
			   struct fork_plan *ret)
{
	*ret = (struct fork_plan){ 0 };
	struct sizes sizes;
	TRY(measure(vm, &sizes));
	struct spare_memory spare = spare_memory_of(vm->process);
	if (!sizes.anonymous || !spare.machine)
		return error_create(EXIT_FAILED, NULL, "free memory cannot be measured");
	if (!spare.cgroup_seen)
		return error_create(EXIT_FAILED, NULL, "the JVM's memory limit cannot be seen");
	TRY(check_commit_limit(sizes.committed + vm->heap.capacity + needs->own_memory));

	// At worst the JVM writes to every page that it has, and fills its heap.
	uint64_t copy = sizes.anonymous + sizes.page_tables + needs->own_memory + MARGIN;
	uint64_t worst = copy + sizes.untouched_heap, seen = min_u64(spare.cgroup, spare.machine);
	ret->leaves = spare.may_be_shared ? 0 : subtract_or_zero(spare.certain, worst);
	ret->unfused_lease =
		min_u64(subtract_or_zero(seen, worst) / GROWTH_RATE * MILLISECOND, LONGEST_LEASE);
	if (!spare.may_be_shared && worst + AMPLE_MARGIN <= spare.certain)
		return NULL;

	struct error *shortage = require_room(worst, &spare, needs->named),
		     *obstacle = fuse_check(vm);
	// A JVM that is out of memory is about to rewrite its heap, again and again.
	if (shortage &&
	    (obstacle || (needs->event.happened && !needs->named && worst > spare.certain)))
		return explain_shortage(shortage, obstacle);
	ret->needs_fuses = shortage;
	ret->is_budgeted = shortage && copy > spare.certain;
	ret->fuse_size = obstacle ? 0 : size_fuse(vm, &sizes, needs->own_memory);
	error_free(shortage);
	error_discard(obstacle);
	ret->splits_huge_pages = ret->needs_fuses && (copy > seen || huge_pages_go_on_copying()) &&
				 huge_pages_are_likely(vm);
	// Split pages need tables, in the JVM and in the child.
	uint64_t tables = ret->splits_huge_pages ? sizes.anonymous / 256 : sizes.page_tables;
	return require_budget(vm, needs, tables + FUSE_COUNT * fuse_cost(ret->fuse_size), &spare);
}
