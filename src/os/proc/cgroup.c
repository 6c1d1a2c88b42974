#include "os/proc/cgroup.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/proc/kernel.h"

// One cgroup of a chain. It remembers a file that could not be read.
struct cgroup {
	int directory;
	bool unified;
	bool unreadable;
};

// A figure of one cgroup, or CGROUP_UNLIMITED.
typedef uint64_t figure_function(struct cgroup *cgroup);

static struct cgroup cgroup_at(const struct cgroup_chain *chain, unsigned level)
{
	return (struct cgroup){ .directory = chain->directories[level], .unified = chain->unified };
}

// A controller that is not enabled has no files.
static const char *read_file(struct cgroup *cgroup, const char *name, struct buffer *text)
{
	int errnum = text_read_file(cgroup->directory, name, text);
	cgroup->unreadable |= errnum && errnum != ENOENT;
	return errnum ? "" : buffer_text(text);
}

// Number `position` in a file; CGROUP_UNLIMITED for a missing file, "max" or -1.
static uint64_t read_number(struct cgroup *cgroup, const char *name, unsigned position)
{
	struct buffer text = { 0 };
	const char *at = read_file(cgroup, name, &text);
	for (; position > 0 && strchr(at, ' '); position--)
		at = strchr(at, ' ') + 1;
	uint64_t number = isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : CGROUP_UNLIMITED;
	buffer_deinit(&text);
	// Version 1 spells "none" as the largest number of pages.
	return number < UNKNOWN_SIZE ? number : CGROUP_UNLIMITED;
}

static uint64_t stat_number(const char *stat, const char *key)
{
	uint64_t number = 0;
	text_number(stat, key, &number);
	return number;
}

static uint64_t reclaimable(struct cgroup *cgroup, bool is_urgent)
{
	struct buffer text = { 0 };
	const char *stat = read_file(cgroup, "memory.stat", &text);
	bool unified = cgroup->unified;
	uint64_t cache = stat_number(stat, unified ? "active_file" : "total_active_file") +
			 stat_number(stat, unified ? "inactive_file" : "total_inactive_file");
	uint64_t unwritten = stat_number(stat, unified ? "file_dirty" : "total_dirty") +
			     stat_number(stat, unified ? "file_writeback" : "total_writeback");
	uint64_t slab = stat_number(stat, "slab_reclaimable");
	buffer_deinit(&text);
	return subtract_or_zero(cache, is_urgent ? unwritten : 0) + slab;
}

static uint64_t memory_usage(struct cgroup *cgroup)
{
	return read_number(cgroup, cgroup->unified ? "memory.current" : "memory.usage_in_bytes", 0);
}

// The lesser of `least` and what is spare below `limit`.
static uint64_t spare_below(struct cgroup *cgroup, uint64_t limit, uint64_t least, bool is_urgent)
{
	if (limit == CGROUP_UNLIMITED)
		return least;
	uint64_t used = memory_usage(cgroup);
	// The statistics of a large cgroup are slow to gather.
	if (subtract_or_zero(limit, used) >= least)
		return least;
	used = subtract_or_zero(used, reclaimable(cgroup, is_urgent));
	return min_u64(least, subtract_or_zero(limit, used));
}

static uint64_t memory_limit(struct cgroup *cgroup)
{
	if (!cgroup->unified)
		return read_number(cgroup, "memory.limit_in_bytes", 0);
	// Past memory.high the kernel throttles the JVM, which is harm too.
	return min_u64(read_number(cgroup, "memory.max", 0), read_number(cgroup, "memory.high", 0));
}

static uint64_t spare_tasks(struct cgroup *cgroup)
{
	uint64_t limit = read_number(cgroup, "pids.max", 0);
	if (limit == CGROUP_UNLIMITED)
		return limit;
	return subtract_or_zero(limit, read_number(cgroup, "pids.current", 0));
}

static uint64_t quota_in_cpus(struct cgroup *cgroup)
{
	uint64_t quota = read_number(cgroup, cgroup->unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
	uint64_t period = cgroup->unified ? read_number(cgroup, "cpu.max", 1)
					  : read_number(cgroup, "cpu.cfs_period_us", 0);
	return quota == CGROUP_UNLIMITED || !period || period == CGROUP_UNLIMITED
		       ? CGROUP_UNLIMITED
		       : divide_up(quota, period);
}

// False if a file cannot be read.
static bool least_in_chain(const struct cgroup_chain *chain, figure_function *figure, uint64_t *ret)
{
	bool readable = true;
	*ret = CGROUP_UNLIMITED;
	for (unsigned level = 0; level < chain->count; level++) {
		struct cgroup cgroup = cgroup_at(chain, level);
		*ret = min_u64(*ret, figure(&cgroup));
		readable &= !cgroup.unreadable;
	}
	return readable;
}

static bool least_of(const struct process *process, const char *controller, figure_function *figure,
		     uint64_t *ret)
{
	struct cgroup_chain chain;
	bool seen = cgroup_chain_open(process, controller, &chain);
	seen &= least_in_chain(&chain, figure, ret);
	cgroup_chain_close(&chain);
	return seen;
}

static bool open_own_chain(const char *controller, struct cgroup_chain *ret)
{
	struct process self = process_self();
	bool seen = cgroup_chain_open(&self, controller, ret);
	process_close(&self);
	return seen;
}

// In version 2, only the true root lacks this file.
static bool reaches_root(const struct cgroup_chain *chain)
{
	return faccessat(chain->directories[chain->count - 1], "cgroup.events", F_OK, 0) != 0 &&
	       errno == ENOENT;
}

// Version 1 tells the tightest limit of all ancestors. Version 2 tells nothing, so a limit that we
// can see is taken for the tightest, as Kubernetes and Docker arrange it.
static uint64_t limit_above(const struct cgroup_chain *chain, bool has_visible_limit)
{
	if (!chain->count)
		return CGROUP_UNLIMITED;
	struct cgroup top = cgroup_at(chain, chain->count - 1);
	if (top.unified)
		return reaches_root(chain) || has_visible_limit ? CGROUP_UNLIMITED : 0;
	struct buffer text = { 0 };
	uint64_t limit = 0;
	text_number(read_file(&top, "memory.stat", &text), "hierarchical_memory_limit", &limit);
	buffer_deinit(&text);
	bool is_tighter =
		limit < min_u64(read_number(&top, "memory.limit_in_bytes", 0), UNKNOWN_SIZE);
	return is_tighter ? limit : CGROUP_UNLIMITED;
}

bool cgroup_memory_open(const struct process *process, struct cgroup_memory *ret)
{
	*ret = (struct cgroup_memory){ 0 };
	uint64_t limit;
	if (!cgroup_chain_open(process, "memory", &ret->chain) ||
	    !least_in_chain(&ret->chain, memory_limit, &limit))
		return false;
	ret->may_be_shared = ret->chain.unified && !reaches_root(&ret->chain);
	ret->hidden_limit = limit_above(&ret->chain, limit != CGROUP_UNLIMITED);
	return true;
}

// A limit further up counts as that of the highest cgroup that we see.
static uint64_t limit_at(const struct cgroup_memory *memory, unsigned level, struct cgroup *cgroup)
{
	bool has_hidden = level + 1 == memory->chain.count && memory->hidden_limit;
	return min_u64(memory_limit(cgroup), has_hidden ? memory->hidden_limit : CGROUP_UNLIMITED);
}

bool cgroup_memory_spare(const struct cgroup_memory *memory, uint64_t *ret)
{
	bool readable = true;
	*ret = CGROUP_UNLIMITED;
	for (unsigned level = 0; level < memory->chain.count; level++) {
		struct cgroup cgroup = cgroup_at(&memory->chain, level);
		uint64_t limit = limit_at(memory, level, &cgroup);
		*ret = spare_below(&cgroup, limit, *ret, memory->is_urgent);
		readable &= !cgroup.unreadable;
	}
	return readable;
}

// Gives its level in the chain, or the chain's length.
static unsigned find_tightest(const struct cgroup_memory *memory, double share, uint64_t size,
			      uint64_t *ret_used, uint64_t *ret_limit)
{
	uint64_t least_spare = CGROUP_UNLIMITED;
	unsigned tightest = memory->chain.count;
	for (unsigned level = 0; level < memory->chain.count; level++) {
		struct cgroup cgroup = cgroup_at(&memory->chain, level);
		uint64_t limit = limit_at(memory, level, &cgroup);
		uint64_t used = limit == CGROUP_UNLIMITED ? limit : memory_usage(&cgroup);
		if (used == CGROUP_UNLIMITED)
			continue;
		if (used >= min_u64((uint64_t)((double)limit * share), size))
			used = subtract_or_zero(used, reclaimable(&cgroup, false));
		if (cgroup.unreadable || subtract_or_zero(limit, used) >= least_spare)
			continue;
		least_spare = subtract_or_zero(limit, used);
		tightest = level;
		*ret_used = used;
		*ret_limit = limit;
	}
	return tightest;
}

bool cgroup_memory_use(const struct cgroup_memory *memory, double share, uint64_t size,
		       uint64_t *ret_used, uint64_t *ret_limit)
{
	return find_tightest(memory, share, size, ret_used, ret_limit) < memory->chain.count;
}

bool cgroup_memory_charges(const struct cgroup_memory *memory, struct cgroup_charges *ret)
{
	uint64_t used = 0, limit;
	unsigned level = find_tightest(memory, 0, 0, &used, &limit);
	if (level == memory->chain.count)
		return false;
	struct cgroup cgroup = cgroup_at(&memory->chain, level);
	struct buffer text = { 0 };
	const char *stat = read_file(&cgroup, "memory.stat", &text);
	ret->anonymous = stat_number(stat, cgroup.unified ? "anon" : "total_rss");
	ret->shared = stat_number(stat, cgroup.unified ? "shmem" : "total_shmem");
	ret->kernel = subtract_or_zero(used, ret->anonymous + ret->shared);
	buffer_deinit(&text);
	return !cgroup.unreadable && ret->anonymous;
}

uint64_t cgroup_oom_kills(const struct cgroup_memory *memory)
{
	if (!memory->chain.count)
		return 0;
	struct cgroup own = cgroup_at(&memory->chain, 0);
	struct buffer text = { 0 };
	uint64_t count = stat_number(
		read_file(&own, own.unified ? "memory.events" : "memory.oom_control", &text),
		"oom_kill");
	buffer_deinit(&text);
	return count;
}

bool cgroup_memory_is_shared(const struct cgroup_memory *memory)
{
	struct cgroup_chain own;
	bool shared = false;
	if (open_own_chain("memory", &own))
		for (unsigned level = 0; level < memory->chain.count; level++) {
			struct cgroup cgroup = cgroup_at(&memory->chain, level);
			shared |= memory_limit(&cgroup) != CGROUP_UNLIMITED &&
				  cgroup_chain_has(&own, cgroup.directory);
		}
	cgroup_chain_close(&own);
	return shared;
}

void cgroup_memory_close(struct cgroup_memory *memory)
{
	cgroup_chain_close(&memory->chain);
}

bool cgroup_spare_tasks(const struct process *process, uint64_t *ret)
{
	return least_of(process, "pids", spare_tasks, ret);
}

uint64_t cgroup_memory_limit(const struct process *process)
{
	uint64_t limit;
	least_of(process, "memory", memory_limit, &limit);
	return limit;
}

static bool read_own_quota(uint64_t *ret)
{
	struct process self = process_self();
	bool seen = least_of(&self, "cpu", quota_in_cpus, ret);
	process_close(&self);
	return seen;
}

unsigned cgroup_own_cpus(void)
{
	uint64_t quota;
	read_own_quota(&quota);
	return (unsigned)max_u64(1, min_u64(kernel_cpus_of(0), quota));
}

bool cgroup_may_have_own_quota(void)
{
	uint64_t quota;
	return !read_own_quota(&quota) || quota != CGROUP_UNLIMITED;
}
