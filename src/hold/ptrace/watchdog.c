#include "hold/ptrace/watchdog.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

#define PATIENCE (1750 * MILLISECOND) // our exit takes time too, and 2 s are promised
#define FEEDING_INTERVAL (50 * MILLISECOND)

static struct {
	bool runs;
	timer_t timer;
	uint64_t next_feeding;
} watchdog;

static int wind_up(void)
{
	watchdog.next_feeding = clock_now() + FEEDING_INTERVAL;
	struct itimerspec time = { .it_value = clock_timespec(PATIENCE) };
	return timer_settime(watchdog.timer, 0, &time, NULL);
}

struct error *watchdog_start(void)
{
	if (watchdog.runs)
		return NULL;
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	watchdog.runs = timer_create(CLOCK_MONOTONIC, &death, &watchdog.timer) == 0;
	if (watchdog.runs && wind_up() == 0)
		return NULL;
	return error_with_remedy(
		error_from_errno(EXIT_FAILED, errno,
				 "cannot set the timer that frees the JVM if heapdump is stopped"),
		"raise `ulimit -i`, or use --method jvm");
}

void watchdog_feed(void)
{
	if (watchdog.runs && clock_now() >= watchdog.next_feeding)
		wind_up();
}

void watchdog_stop(void)
{
	if (watchdog.runs)
		timer_delete(watchdog.timer);
	watchdog.runs = false;
}
