// Looks at one JVM many times a second, and tells when it crosses a threshold and how it ends.
#pragma once

#include "hotspot/vm/vm.h"
#include "os/proc/cgroup.h"
#include "watch/alarm.h"
#include "watch/counters.h"
#include "watch/live_size.h"
#include "watch/memory_growth.h"

// A share of the limit or a size. Both are 0 where it is off.
struct threshold {
	double share;
	uint64_t size;
};

struct thresholds {
	struct threshold at[METRIC_COUNT];
};

struct probe {
	struct process process;
	struct vm_identity identity;
	int exit_handle;
	enum counters_state state;
	struct heap_counters heap;
	struct live_size live;
	unsigned failed_censuses; // in a row
	bool has_named_gap;
	uint64_t next_census; // after a failure
	struct cgroup_memory cgroup;
	uint64_t oom_kills, earlier_kills; // in its cgroup: those of others, and at the last look
	unsigned start_tries, eager_looks;
	uint64_t next_look, next_slow_look, next_split;

	struct level levels[METRIC_COUNT];
	uint64_t resident;
	struct rough_split split;
	struct memory_growth growth;
	struct alarm alarms[METRIC_COUNT];
	bool had_room; // the heap did, at some look since this was cleared
};

static inline bool threshold_is_on(struct threshold threshold)
{
	return threshold.share > 0 || threshold.size;
}

// Call probe_close only after a success.
MUST_CHECK struct error *probe_open(const struct vm_identity *identity, struct probe *ret);
void probe_close(struct probe *probe);

// Does nothing before `next_look`. After a crossing, call it only once its dump has ended.
struct crossing probe_look(struct probe *probe, const struct thresholds *thresholds);

// Whether a look now would find --at-memory crossed. It changes no alarm.
bool probe_memory_is_short(struct probe *probe, const struct thresholds *thresholds);

// `*ret_bar` is the live size that would cross --at-heap.
enum census_need probe_census_need(const struct probe *probe, const struct thresholds *thresholds,
				   uint64_t *ret_bar);

// Takes in a census that has just ended. The next look is due at once.
void probe_learn(struct probe *probe, struct census census);

// Clears `had_room`, and looks often for a while: a heap may be emptied and filled again quickly.
void probe_await_recovery(struct probe *probe);

// Its kind is ENDING_NONE while the JVM runs.
struct ending probe_ending(struct probe *probe);
