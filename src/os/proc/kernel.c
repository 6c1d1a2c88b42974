#include "os/proc/kernel.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define LONGEST_TICK (10 * MILLISECOND)
#define SHORTEST_TURN (100 * MICROSECOND)
#define RESET_ON_FORK 1 // SCHED_FLAG_RESET_ON_FORK, which holds for new threads too

// struct sched_attr of sched_setattr(2), which older C libraries lack.
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
};

bool kernel_is_at_least(unsigned long major, unsigned long minor)
{
	struct utsname system;
	if (uname(&system) != 0)
		return false;
	char *rest;
	unsigned long found = strtoul(system.release, &rest, 10);
	return found > major ||
	       (found == major && *rest == '.' && strtoul(rest + 1, NULL, 10) >= minor);
}

uint64_t kernel_tick(void)
{
	struct timespec tick;
	return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 ? (uint64_t)tick.tv_nsec
								: LONGEST_TICK;
}

uint64_t kernel_cpus(void)
{
	return (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
}

uint64_t kernel_cpus_of(pid_t thread)
{
	cpu_set_t allowed;
	return sched_getaffinity(thread, sizeof(allowed), &allowed) == 0
		       ? (uint64_t)CPU_COUNT(&allowed)
		       : kernel_cpus();
}

bool kernel_gives_huge_pages(bool asks)
{
	struct buffer text = { 0 };
	int errnum = text_read_file(AT_FDCWD, "/sys/kernel/mm/transparent_hugepage/enabled", &text);
	const char *mode = errnum ? "" : buffer_text(&text);
	bool gives = !strstr(mode, "[never]") && (asks || !strstr(mode, "[madvise]"));
	buffer_deinit(&text);
	return gives;
}

void kernel_ask_short_turns(pid_t thread)
{
	struct scheduling now = { 0 };
	if (!kernel_is_at_least(6, 12) ||
	    syscall(SYS_sched_getattr, thread, &now, sizeof(now), 0) != 0 ||
	    now.policy != SCHED_OTHER)
		return;
	now.flags |= RESET_ON_FORK;
	now.runtime = SHORTEST_TURN;
	syscall(SYS_sched_setattr, thread, &now, 0);
}
