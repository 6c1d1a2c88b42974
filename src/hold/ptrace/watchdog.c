#include "hold/ptrace/watchdog.h"

#include <errno.h>

#include "hold/kill_timer.h"

#define PATIENCE (1750 * MILLISECOND) // our exit takes time too, and 2 s are promised

static struct {
	bool runs;
	struct kill_timer timer;
} watchdog;

struct error *watchdog_start(void)
{
	if (!watchdog.runs)
		watchdog.runs = kill_timer_start(PATIENCE, &watchdog.timer);
	if (watchdog.runs)
		return NULL;
	return error_with_remedy(
		error_from_errno(EXIT_FAILED, errno,
				 "cannot set the timer that frees the JVM if heapdump is stopped"),
		"raise `ulimit -i`, or use --method jvm");
}

void watchdog_feed(void)
{
	if (watchdog.runs)
		kill_timer_wind_up(&watchdog.timer);
}

void watchdog_stop(void)
{
	if (watchdog.runs)
		kill_timer_stop(&watchdog.timer);
	watchdog.runs = false;
}
