#include "os/proc/kernel.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"

#define NEWEST_KNOWN_MAJOR 7
#define HUGE_PAGES "/sys/kernel/mm/transparent_hugepage/"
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

// Whether the kernel's description of its own types has this name; -1 if there is none to read.
static int types_mention(const char *name)
{
	int file = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return -1;
	// The kernel gives a page at a time, and the whole is too large for a tight cgroup.
	char text[16 * KIB];
	size_t length = strlen(name), kept = 0;
	ssize_t count;
	while ((count = read(file, text + kept, sizeof(text) - kept)) > 0) {
		size_t size = kept + (size_t)count;
		if (memmem(text, size, name, length))
			break;
		kept = min_u64(size, length);
		memmove(text, text + size - kept, kept);
	}
	close(file);
	return count < 0 ? -1 : count > 0;
}

// The delay came with Linux 5.18, and with updates of older kernels that their versions do not
// show.
bool kernel_delays_oom_reaper(void)
{
	static int delays = -1;
	if (delays < 0)
		delays = types_mention("oom_reaper_timer");
	if (delays < 0)
		delays =
			kernel_is_at_least(5, 18) && !kernel_is_at_least(NEWEST_KNOWN_MAJOR + 1, 0);
	return delays;
}

bool kernel_setting_may_be(const char *path, const char *first_characters)
{
	struct buffer text = { 0 };
	bool may = text_read_file(AT_FDCWD, path, &text) != 0 ||
		   strchr(first_characters, buffer_text(&text)[0]);
	buffer_deinit(&text);
	return may;
}

bool kernel_may_skip_oom_scores(void)
{
	return kernel_setting_may_be("/proc/sys/vm/panic_on_oom", "12") ||
	       kernel_setting_may_be("/proc/sys/vm/oom_kill_allocating_task", "-123456789");
}

uint64_t kernel_memory_figure(const char *key, uint64_t fallback)
{
	struct buffer text = { 0 };
	uint64_t kibibytes;
	bool found = text_read_file(AT_FDCWD, "/proc/meminfo", &text) == 0 &&
		     text_number(buffer_text(&text), key, &kibibytes);
	buffer_deinit(&text);
	return found ? kibibytes * KIB : fallback;
}

bool kernel_may_swap(void)
{
	return kernel_memory_figure("SwapTotal:", 1) > 0;
}

uint64_t kernel_cpus_of(pid_t thread)
{
	cpu_set_t allowed;
	return sched_getaffinity(thread, sizeof(allowed), &allowed) == 0
		       ? (uint64_t)CPU_COUNT(&allowed)
		       : (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
}

static bool mode_gives(const char *path, bool asks)
{
	struct buffer text = { 0 };
	int errnum = text_read_file(AT_FDCWD, path, &text);
	const char *mode = errnum ? "" : buffer_text(&text);
	bool gives = !strstr(mode, "[never]") && !strstr(mode, "[inherit]") &&
		     !strstr(mode, "[deny]") && (asks || !strstr(mode, "[madvise]"));
	buffer_deinit(&text);
	return gives;
}

bool kernel_gives_huge_pages(bool asks)
{
	// From Linux 6.8 on, each size has a setting of its own.
	glob_t sizes = { 0 };
	bool gives = mode_gives(HUGE_PAGES "enabled", asks);
	if (glob(HUGE_PAGES "hugepages-*/enabled", 0, NULL, &sizes) == 0)
		for (size_t i = 0; i < sizes.gl_pathc; i++)
			gives |= mode_gives(sizes.gl_pathv[i], asks);
	globfree(&sizes);
	return gives;
}

bool kernel_may_share_huge_pages(void)
{
	// Those from before a change of the setting stay.
	return mode_gives(HUGE_PAGES "shmem_enabled", true) ||
	       kernel_memory_figure("ShmemHugePages:", 1);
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
