// A timer that kills the calling process unless it is wound up in time. So a process that is
// stopped or starved cannot keep the JVM waiting.
#pragma once

#include <stdbool.h>

#include "base/clock.h"

struct kill_timer {
	timer_t id;
	uint64_t length;
	uint64_t end; // when it runs out, at the earliest
};

// False, with errno, if it does not run.
bool kill_timer_start(uint64_t length, struct kill_timer *ret);

// Cheap enough for any loop. If it fails, the timer runs out as it would have.
void kill_timer_wind_up(struct kill_timer *timer);
void kill_timer_stop(const struct kill_timer *timer);
