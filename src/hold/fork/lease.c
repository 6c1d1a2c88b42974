#include "hold/fork/lease.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"

// MAKE_PROCESS_CPUCLOCK in Linux, with CPUCLOCK_SCHED.
static clockid_t cpu_clock_of(pid_t pid)
{
	return (clockid_t)(~(uint32_t)pid << 3 | 2);
}

static struct error *explain(int64_t result)
{
	return error_from_errno(EXIT_FAILED, (int)-result,
				"the fork cannot set the timer that guards the JVM's memory");
}

struct error *lease_open(struct calls *calls, const struct process *jvm, struct lease *ret)
{
	*ret = (struct lease){ .calls = calls, .clock = cpu_clock_of(jvm->pid) };
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	_Static_assert(sizeof(death) + sizeof(ret->timer) <= CALL_DATA_SIZE, "the data fits");
	struct first_call first = {
		.call = { .number = SYS_timer_create,
			  .arguments = { (uint64_t)cpu_clock_of(jvm->inner_pid), calls->area.start,
					 calls->area.start + sizeof(death) } }
	};
	memcpy(first.data, &death, sizeof(death));
	TRY(calls_begin(calls, &first));
	TRY(calls_await(calls));
	TRY(calls_read_first(calls, &first));
	memcpy(&ret->timer, first.data + sizeof(death), sizeof(ret->timer));
	return first.call.number ? explain(first.call.number) : NULL;
}

bool lease_read_clock(const struct lease *lease, uint64_t *ret)
{
	struct timespec time = { 0 };
	bool exists = clock_gettime(lease->clock, &time) == 0;
	*ret = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
	return exists;
}

struct error *lease_renew(struct lease *lease, uint64_t end)
{
	struct itimerspec time = { .it_value = clock_timespec(end) };
	struct first_call first = { .call = { .number = SYS_timer_settime,
					      .arguments = { (uint64_t)lease->timer, TIMER_ABSTIME,
							     lease->calls->area.start } } };
	memcpy(first.data, &time, sizeof(time));
	lease->asked = end;
	return calls_begin(lease->calls, &first);
}

struct error *lease_confirm(struct lease *lease)
{
	if (!lease->asked)
		return NULL;
	struct first_call first;
	TRY(calls_read_first(lease->calls, &first));
	lease->end = lease->asked;
	lease->asked = 0;
	// A JVM that has ended copies no more.
	return first.call.number && first.call.number != -ESRCH ? explain(first.call.number) : NULL;
}
