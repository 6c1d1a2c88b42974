#include "hold/kill_timer.h"

#include <signal.h>

#define WINDING_INTERVAL (20 * MILLISECOND)

static bool set_time(struct kill_timer *timer)
{
	struct itimerspec time = { .it_value = clock_timespec(timer->length) };
	timer->end = clock_now() + timer->length;
	return timer_settime(timer->id, 0, &time, NULL) == 0;
}

bool kill_timer_start(uint64_t length, struct kill_timer *ret)
{
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	ret->length = length;
	if (timer_create(CLOCK_MONOTONIC, &death, &ret->id) != 0)
		return false;
	if (set_time(ret))
		return true;
	kill_timer_stop(ret);
	return false;
}

void kill_timer_wind_up(struct kill_timer *timer)
{
	if (clock_now() + timer->length >= timer->end + WINDING_INTERVAL)
		set_time(timer);
}

void kill_timer_stop(const struct kill_timer *timer)
{
	timer_delete(timer->id);
}
