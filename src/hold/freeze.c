// The method freeze: every thread stands still while we read the JVM itself.
#include "base/clock.h"
#include "hold/hold.h"
#include "hold/ptrace/watchdog.h"
#include "os/memory/pagemap.h"
#include "os/proc/access.h"
#include "os/proc/cgroup.h"

#define STALL_LIMIT (10 * SECOND)
#define USUAL_GAP (30 * MILLISECOND) // between two polls
#define MOST_LOST SECOND
#define LEAST_CPU_SHARE 4 // one part in so many

struct clocks {
	uint64_t time, cpu_time;
};

// How we have fared since a moment.
struct pace {
	struct clocks since, last_poll;
	uint64_t lost; // in waiting for a CPU
	bool has_quota;
};

static struct clocks read_clocks(void)
{
	return (struct clocks){ clock_now(), clock_read(CLOCK_PROCESS_CPUTIME_ID) };
}

static struct error *prepare(struct hold *hold)
{
	struct pace *pace = hold->state;
	pace->has_quota = cgroup_may_have_own_quota();
	TRY(halt_begin(&hold->halt));
	return halt_seize(&hold->halt);
}

static struct error *capture(struct hold *hold)
{
	TRY(halt_application(&hold->halt));
	TRY(halt_all_threads(&hold->halt));
	struct pace *pace = hold->state;
	pace->since = pace->last_poll = read_clocks();
	hold->process = hold->halt.vm->process;
	hold->private_size = process_private_size(hold->process);
	hold->pagemap = pagemap_open(hold->process);
	return memory_open(hold->process, &hold->memory);
}

static bool got_little_cpu(struct clocks from, struct clocks to)
{
	return LEAST_CPU_SHARE * (to.cpu_time - from.cpu_time) < to.time - from.time;
}

// A quota is handed to each CPU in slices, so polls may be on time while the workers are held back.
static uint64_t time_lost(const struct pace *pace, struct clocks now)
{
	uint64_t gap = now.time - pace->last_poll.time;
	bool is_held_back = pace->has_quota && got_little_cpu(pace->last_poll, now) &&
			    process_self_has_runnable_thread();
	return is_held_back ? gap : subtract_or_zero(gap, USUAL_GAP);
}

// Under a small quota of CPU time, we would keep the JVM frozen many times longer than the work
// takes. Waiting for a slow output also leaves the CPU idle, but no thread waits for one.
static struct error *check_pace(struct pace *pace)
{
	struct clocks now = read_clocks();
	pace->lost += time_lost(pace, now);
	pace->last_poll = now;
	if (pace->lost < MOST_LOST)
		return NULL;
	bool is_starved =
		2 * pace->lost > now.time - pace->since.time && got_little_cpu(pace->since, now);
	pace->since = now;
	pace->lost = 0;
	if (!is_starved)
		return NULL;
	return error_create(
		EXIT_TIMEOUT,
		"give it more, or pass --method freeze to keep the JVM frozen however long",
		"heapdump got less than a quarter of a CPU while the JVM was frozen");
}

static struct error *poll_threads(struct hold *hold, uint64_t stalled)
{
	struct halt *halt = &hold->halt;
	if (!halt->paused)
		return NULL;
	watchdog_feed();
	// A JVM that is killed cannot finish exiting until we let go.
	if (tracee_has_died(&halt->vm_thread))
		return access_exited(halt->vm->process->pid);
	if (!hold->needs.named && halt_delays_application(halt))
		TRY(check_pace(hold->state));
	if (stalled <= STALL_LIMIT)
		return NULL;
	return error_create(EXIT_TIMEOUT, "write to a local file, or to a faster reader",
			    "the output stalled for %d s while the JVM was frozen",
			    (int)(STALL_LIMIT / SECOND));
}

static void abandon(struct hold *hold)
{
	halt_release(&hold->halt);
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	const struct vm *vm = hold->halt.vm;
	halt_close(&hold->halt);
	memory_close(&hold->pagemap);
	memory_close(&hold->memory);
	if (hold_may_blame_death(error) && hold_memory_is_gone(&vm->memory))
		return error_first(access_exited(vm->process->pid), error);
	return error;
}

const struct hold_method FREEZE_HOLD = {
	.state_size = sizeof(struct pace),
	.prepare = prepare,
	.capture = capture,
	.poll = poll_threads,
	.abandon = abandon,
	.close = close_hold,
};
