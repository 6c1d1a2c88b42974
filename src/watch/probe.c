#include "watch/probe.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "native/totals.h"
#include "os/proc/exit.h"

#define CALM_INTERVAL (500 * MILLISECOND)
#define ALERT_INTERVAL (25 * MILLISECOND)
#define START_INTERVAL (100 * MILLISECOND)
#define QUICK_TRIES 50
#define EAGER_LOOKS 400
#define SLOW_INTERVAL (2 * SECOND)
#define SPLIT_INTERVAL (100 * MILLISECOND)
#define ALERT_SECONDS 5.0      // before the limit
#define LEAD_SECONDS 0.5       // from a look until the JVM is held
#define DUMP_PACE (50.0 * MIB) // in a second; a slow one
#define DUMP_MEMORY (24 * MIB) // and a share of the heap; see docs/memory.md
#define DUMP_MEMORY_SHARE 32
#define FULLEST_SHARE 0.98
#define ROOMY_SHARE 0.6

struct error *probe_open(const struct vm_identity *identity, struct probe *ret)
{
	*ret = (struct probe){ .identity = *identity, .heap.file = -1 };
	TRY(process_open(identity->pid, &ret->process));
	ret->exit_handle = exit_handle_open(&ret->process);
	if (!cgroup_memory_open(&ret->process, &ret->cgroup)) {
		cgroup_memory_close(&ret->cgroup);
		ret->cgroup = (struct cgroup_memory){ 0 };
	}
	ret->oom_kills = cgroup_oom_kills(&ret->cgroup);
	return NULL;
}

void probe_close(struct probe *probe)
{
	if (probe->exit_handle >= 0)
		close(probe->exit_handle);
	counters_close(&probe->heap);
	cgroup_memory_close(&probe->cgroup);
	process_close(&probe->process);
}

// The use at which it is crossed, or 0 if it cannot be.
static uint64_t bar_of(struct threshold threshold, uint64_t limit)
{
	if (!threshold.size)
		return (uint64_t)(threshold.share * (double)limit);
	return limit ? min_u64(threshold.size, (uint64_t)(FULLEST_SHARE * (double)limit))
		     : threshold.size;
}

// A JVM that is dying loses its memory, but the lines on its end must say what it had.
static void read_resident(struct probe *probe)
{
	uint64_t resident = process_resident_size(&probe->process);
	if (resident && resident != UNKNOWN_SIZE &&
	    (resident >= probe->resident || !process_is_dying(&probe->process)))
		probe->resident = resident;
}

// Without a limit, the JVM's resident size stands in.
static void read_memory(struct probe *probe, struct threshold threshold, uint64_t now)
{
	struct level *level = &probe->levels[METRIC_MEMORY];
	// Exact from half the threshold on. Page cache does not count, and must not look like
	// growth.
	if (!cgroup_memory_use(&probe->cgroup, threshold.share > 0 ? threshold.share / 2 : 0.5,
			       threshold.size ? threshold.size / 2 : UINT64_MAX, &level->used,
			       &level->limit)) {
		read_resident(probe);
		*level = (struct level){ .used = probe->resident };
	}
	memory_growth_follow(&probe->growth, now, level->used);
}

// Whether what a dump needs would be gone in so many seconds.
static bool runs_out_within(const struct probe *probe, double seconds)
{
	struct level level = probe->levels[METRIC_MEMORY];
	uint64_t needed = DUMP_MEMORY + probe->heap.used / DUMP_MEMORY_SHARE;
	return level.limit && probe->growth.pace > 0 &&
	       (double)(level.used + needed) + probe->growth.pace * seconds >= (double)level.limit;
}

static struct crossing judge(struct probe *probe, enum metric kind, struct threshold threshold,
			     uint64_t now)
{
	struct sight sight = {
		.time = now,
		.level = probe->levels[kind],
		.bar = bar_of(threshold, probe->levels[kind].limit),
		.is_rushing = runs_out_within(probe, ALERT_SECONDS),
		.is_imminent = kind == METRIC_MEMORY && runs_out_within(probe, LEAD_SECONDS) &&
			       memory_growth_goes_on(&probe->growth, probe->levels[kind].used),
	};
	struct crossing crossing = alarm_judge(&probe->alarms[kind], sight);
	uint64_t heap = probe->heap.used ? probe->heap.used : probe->resident;
	crossing.kind = kind;
	crossing.is_urgent = runs_out_within(probe, 2 * LEAD_SECONDS + (double)heap / DUMP_PACE);
	return crossing;
}

static void read_heap(struct probe *probe, uint64_t now)
{
	struct heap_counters *heap = &probe->heap;
	counters_read(heap, now);
	if (heap->lags)
		read_resident(probe);
	live_size_follow(&probe->live, (struct heap_sight){ .used = heap->used,
							    .resident = probe->resident,
							    .collections = heap->collections,
							    .lags = heap->lags });
	probe->levels[METRIC_HEAP] =
		(struct level){ max_u64(heap->after_collection, probe->live.known),
				heap->old_limit };
}

// For the line on a kill, so only near the limit.
static void read_split(struct probe *probe, uint64_t now)
{
	struct level level = probe->levels[METRIC_MEMORY];
	if (!level.limit || level.used < level.limit / 2 || now < probe->next_split)
		return;
	struct account account;
	probe->next_split = now + SPLIT_INTERVAL;
	totals_read(&probe->process, &account);
	if (!account.source || process_is_dying(&probe->process))
		return;
	probe->split.own = account_resident(&account) - account.resident[MEMORY_FILES];
	memcpy(probe->split.charges, account.charges, sizeof(account.charges));
}

static void read_levels(struct probe *probe, const struct thresholds *thresholds, uint64_t now)
{
	read_heap(probe, now);
	probe->eager_looks -= probe->eager_looks > 0;
	probe->had_room |=
		(double)probe->heap.old_in_use < ROOMY_SHARE * (double)probe->heap.old_limit;
	read_memory(probe, thresholds->at[METRIC_MEMORY], now);
	bool is_alert = runs_out_within(probe, ALERT_SECONDS);
	probe->next_look =
		now + (is_alert || (probe->eager_looks && !probe->had_room) ? ALERT_INTERVAL
									    : CALM_INTERVAL);
	if (!is_alert && now < probe->next_slow_look)
		return;
	probe->next_slow_look = now + SLOW_INTERVAL;
	// A kill that the JVM has outlived for two looks was another process's.
	uint64_t kills = cgroup_oom_kills(&probe->cgroup);
	read_resident(probe);
	read_split(probe, now);
	if (kills != probe->oom_kills && probe->earlier_kills == kills &&
	    !process_is_dying(&probe->process))
		probe->oom_kills = kills;
	probe->earlier_kills = kills;
}

struct crossing probe_look(struct probe *probe, const struct thresholds *thresholds)
{
	uint64_t now = clock_now();
	struct crossing crossing = { 0 };
	if (now < probe->next_look)
		return crossing;
	if (probe->state == COUNTERS_STARTING)
		probe->state = counters_open(&probe->process, &probe->heap);
	read_levels(probe, thresholds, now);
	// It cannot be dumped yet, and may be touching its whole heap.
	if (probe->state == COUNTERS_STARTING) {
		probe->growth.time = 0;
		probe->next_look =
			now + (probe->start_tries++ < QUICK_TRIES ? START_INTERVAL : SLOW_INTERVAL);
		return crossing;
	}
	for (enum metric kind = METRIC_COUNT; kind-- > 0 && !crossing.happened;)
		crossing = judge(probe, kind, thresholds->at[kind], now);
	return crossing;
}

bool probe_memory_is_short(struct probe *probe, const struct thresholds *thresholds)
{
	uint64_t now = clock_now();
	struct alarm alarm = probe->alarms[METRIC_MEMORY];
	struct memory_growth growth = probe->growth;
	read_memory(probe, thresholds->at[METRIC_MEMORY], now);
	bool is_short = judge(probe, METRIC_MEMORY, thresholds->at[METRIC_MEMORY], now).happened;
	probe->alarms[METRIC_MEMORY] = alarm;
	probe->growth = growth;
	return is_short;
}

enum census_need probe_census_need(const struct probe *probe, const struct thresholds *thresholds,
				   uint64_t *ret_bar)
{
	*ret_bar = bar_of(thresholds->at[METRIC_HEAP], probe->heap.old_limit);
	if (probe->state != COUNTERS_OPEN || !*ret_bar || clock_now() < probe->next_census ||
	    probe->alarms[METRIC_HEAP].state != ALARM_ARMED ||
	    runs_out_within(probe, ALERT_SECONDS))
		return CENSUS_NEEDLESS;
	return live_size_need(&probe->live, *ret_bar);
}

void probe_learn(struct probe *probe, struct census census)
{
	read_heap(probe, clock_now());
	live_size_learn(&probe->live, census);
	probe->failed_censuses = 0;
	probe->next_look = 0;
}

void probe_await_recovery(struct probe *probe)
{
	probe->had_room = false;
	probe->next_look = 0;
	probe->eager_looks = EAGER_LOOKS;
}

static bool has_ended(const struct probe *probe)
{
	struct pollfd handle = { .fd = probe->exit_handle, .events = POLLIN };
	return probe->exit_handle >= 0 ? poll(&handle, 1, 0) > 0
				       : process_has_exited(&probe->process);
}

struct ending probe_ending(struct probe *probe)
{
	if (!has_ended(probe))
		return (struct ending){ .kind = ENDING_NONE };
	counters_read(&probe->heap, clock_now()); // its file outlasts it
	int status = exit_wait_status(&probe->process, probe->exit_handle);
	struct ending ending = { .kind = ENDING_UNKNOWN,
				 .number = -1,
				 .heap_used = probe->heap.used,
				 .resident = probe->resident,
				 .split = probe->split,
				 .limit = probe->levels[METRIC_MEMORY].limit };
	if (status >= 0) {
		ending.kind = WIFSIGNALED(status) ? ENDING_SIGNALLED : ENDING_EXITED;
		ending.number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
	} else if (counters_were_deleted(&probe->heap)) {
		ending.kind = ENDING_EXITED;
	}
	bool may_be_killed = ending.kind == ENDING_UNKNOWN ||
			     (ending.kind == ENDING_SIGNALLED && ending.number == SIGKILL);
	if (may_be_killed && cgroup_oom_kills(&probe->cgroup) > probe->oom_kills)
		ending.kind = ENDING_OUT_OF_MEMORY;
	return ending;
}
