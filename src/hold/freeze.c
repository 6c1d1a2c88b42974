// The method freeze: every thread stands still while we read the JVM itself.
#include "base/clock.h"
#include "hold/hold.h"
#include "hold/ptrace/watchdog.h"
#include "os/memory/pagemap.h"
#include "os/proc/access.h"

#define STALL_LIMIT (10 * SECOND)
#define USUAL_GAP (30 * MILLISECOND) // between two polls
#define MOST_LOST SECOND
#define LEAST_CPU_SHARE 4 // one part in so many

// How we have fared since a moment.
struct pace {
	uint64_t since, cpu_time; // ours, at that moment
	uint64_t last_poll;
	uint64_t lost; // by which polls came late
};

static struct error *prepare(struct hold *hold)
{
	TRY(halt_begin(&hold->halt));
	return halt_seize(&hold->halt);
}

static struct error *capture(struct hold *hold)
{
	TRY(halt_application(&hold->halt));
	TRY(halt_all_threads(&hold->halt));
	uint64_t now = clock_now();
	*(struct pace *)hold->state = (struct pace){
		.since = now, .cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID), .last_poll = now
	};
	hold->process = hold->halt.vm->process;
	hold->private_size = process_private_size(hold->process);
	hold->pagemap = pagemap_open(hold->process);
	return memory_open(hold->process, &hold->memory);
}

// Under a small quota of CPU time, we would keep the JVM frozen many times longer than the work
// takes. Waiting for a slow output also leaves the CPU idle, but makes no poll late.
static struct error *check_pace(struct pace *pace)
{
	uint64_t now = clock_now();
	pace->lost += subtract_or_zero(now - pace->last_poll, USUAL_GAP);
	pace->last_poll = now;
	if (pace->lost < MOST_LOST)
		return NULL;
	uint64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID), span = now - pace->since;
	bool is_starved =
		2 * pace->lost > span && LEAST_CPU_SHARE * (cpu_time - pace->cpu_time) < span;
	*pace = (struct pace){ .since = now, .cpu_time = cpu_time, .last_poll = now };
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
