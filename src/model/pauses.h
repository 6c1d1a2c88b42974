// The times for which we have kept an application from running.
#pragma once

#include <stdint.h>

struct pauses {
	uint64_t count, total, longest;
};

static inline void pauses_add(struct pauses *pauses, uint64_t duration)
{
	pauses->count++;
	pauses->total += duration;
	if (duration > pauses->longest)
		pauses->longest = duration;
}
