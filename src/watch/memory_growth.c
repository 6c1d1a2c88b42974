#include "watch/memory_growth.h"

#include "base/clock.h"
#include "base/numbers.h"

#define PACE_SPAN (200 * MILLISECOND)

void memory_growth_follow(struct memory_growth *growth, uint64_t now, uint64_t used)
{
	uint64_t span = now - growth->time;
	if (span < PACE_SPAN)
		return;
	double rise = growth->time ? (double)subtract_or_zero(used, growth->used) : 0;
	*growth = (struct memory_growth){ .time = now,
					  .used = used,
					  .pace = rise * SECOND / (double)span };
}

bool memory_growth_goes_on(const struct memory_growth *growth, uint64_t used)
{
	return growth->pace > 0 && used >= growth->used;
}
