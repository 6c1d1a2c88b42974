#include "hold/fork/guards.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/text.h"
#include "hold/fork/gauge.h"
#include "hold/ptrace/stub.h"
#include "os/proc/direct_io.h"
#include "os/proc/kernel.h"

// The fork takes two; the rest is left for threads that the JVM starts meanwhile.
#define SPARE_TASKS 16
#define MARGIN (32 * MIB) // for the JVM to grow meanwhile

static uint64_t bytes_at(const char *text, const char *key)
{
	uint64_t kibibytes = 0;
	text_number(text, key, &kibibytes);
	return kibibytes * KIB;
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

static bool overcommit_may_be_strict(void)
{
	struct buffer mode = { 0 };
	bool strict = text_read_file(AT_FDCWD, "/proc/sys/vm/overcommit_memory", &mode) != 0 ||
		      buffer_text(&mode)[0] == '2';
	buffer_deinit(&mode);
	return strict;
}

// The child is charged in full, and the JVM must still be able to commit its whole heap.
static struct error *check_commit_limit(const struct vm *vm, const char *status,
					uint64_t own_memory)
{
	struct buffer machine = { 0 };
	const char *text =
		text_read_file(AT_FDCWD, "/proc/meminfo", &machine) ? "" : buffer_text(&machine);
	uint64_t spare =
		subtract_or_zero(bytes_at(text, "CommitLimit:"), bytes_at(text, "Committed_AS:"));
	buffer_deinit(&machine);
	return require_memory(bytes_at(status, "VmData:") + vm->heap.size + own_memory, spare,
			      "the commit limit");
}

// At worst the JVM writes to every page that it has, and each is copied.
static struct error *require_whole_copy(uint64_t needed, const struct memory_headroom *spare,
					bool named)
{
	TRY(require_memory(needed, spare->cgroup, "its cgroup"));
	TRY(require_memory(needed, spare->machine, "the machine"));
	if (needed <= spare->certain || named)
		return NULL;
	return error_create(EXIT_FAILED, NULL,
			    "a cgroup out of our sight may limit the JVM's memory; pass "
			    "--method fork if %" PRIu64 " MiB are spare",
			    divide_up(needed, MIB));
}

// How much more memory a fork within a budget would need; 0 if there is enough.
static uint64_t lack_for_budget(const struct vm *vm, const struct hold_needs *needs,
				uint64_t page_tables, const struct terms *terms)
{
	struct gauge gauge;
	gauge_open(vm->process, needs->own_memory, needs->named, &gauge);
	uint64_t spare = gauge_read(&gauge);
	gauge_close(&gauge);
	return subtract_or_zero(terms_least_spare(terms) + page_tables, spare);
}

static struct error *check_memory(const struct vm *vm, const char *status,
				  const struct hold_needs *needs, bool *ret_is_budgeted,
				  struct terms *ret)
{
	uint64_t resident =
		bytes_at(status, text_value(status, "RssAnon:") ? "RssAnon:" : "VmRSS:");
	uint64_t page_tables = bytes_at(status, "VmPTE:");
	uint64_t whole =
		resident + bytes_at(status, "VmSwap:") + page_tables + needs->own_memory + MARGIN;
	struct memory_headroom spare = headroom_memory(vm->process);
	if (!resident || !spare.machine)
		return error_create(EXIT_FAILED, NULL, "free memory cannot be measured");
	if (!spare.cgroup_seen)
		return error_create(EXIT_FAILED, NULL, "the JVM's memory limit cannot be seen");
	if (overcommit_may_be_strict())
		TRY(check_commit_limit(vm, status, needs->own_memory));
	struct error *shortage = require_whole_copy(whole, &spare, needs->named);
	// A JVM that is out of memory is about to rewrite its heap, again and again.
	if (!shortage || !kernel_is_at_least(5, 10) || (needs->event.happened && !needs->named))
		return shortage;
	uint64_t seen = min_u64(spare.cgroup, spare.machine);
	*ret = terms_draw_up(vm, resident, seen);
	uint64_t lack = lack_for_budget(vm, needs, page_tables, ret);
	*ret_is_budgeted = !lack;
	if (lack &&
	    (whole <= seen || seen + lack >= whole || (spare.certain < seen && !needs->named)))
		return shortage;
	error_free(shortage);
	return require_memory(seen + lack, seen,
			      seen == spare.cgroup ? "its cgroup" : "the machine");
}

struct error *guards_check_memory(const struct vm *vm, const struct hold_needs *needs,
				  bool *ret_is_budgeted, struct terms *ret)
{
	*ret_is_budgeted = false;
	struct buffer status = { 0 };
	struct error *error = process_read_thread(vm->process, vm->vm_thread, "status", &status);
	if (!error)
		error = check_memory(vm, buffer_text(&status), needs, ret_is_budgeted, ret);
	buffer_deinit(&status);
	return error;
}

struct error *guards_check_fork(const struct vm *vm)
{
	if (vm->collector->is_torn)
		return error_create(EXIT_NO_JVM, NULL, "%s keeps its heap in shared memory",
				    vm->collector->name);
	if (!vm->heap_forkable)
		return error_create(EXIT_FAILED, NULL,
				    "the heap is in shared memory or huge pages");
	TRY(stub_check(vm));
	uint64_t tasks;
	if (!headroom_tasks(vm->process, &tasks))
		return error_create(EXIT_FAILED, NULL, "the JVM's limit of tasks cannot be seen");
	if (tasks < SPARE_TASKS)
		return error_create(EXIT_FAILED, NULL, "the JVM is near its limit of tasks");
	return direct_io_check_fork(vm->process);
}
