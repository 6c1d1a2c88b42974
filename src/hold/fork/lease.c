#include "hold/fork/lease.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/numbers.h"

#define RENEWAL_INTERVAL (50 * MILLISECOND)
#define SMALLEST_PAGE (4 * KIB)

static const char PURPOSE[] = "set the timer that guards the JVM's memory";

// The time is relative, since the child's clock may be in another namespace.
static struct first_call renewal(struct lease *lease)
{
	struct itimerspec time = { .it_value = clock_timespec(lease->length) };
	struct first_call first = { .call = { .number = SYS_timer_settime,
					      .arguments = { (uint64_t)lease->timer, 0,
							     lease->calls->area.start } } };
	memcpy(first.data, &time, sizeof(time));
	lease->state->end = clock_now() + lease->length;
	return first;
}

struct error *lease_begin(struct calls *calls, uint64_t length, struct lease_state *state,
			  struct lease *ret)
{
	*ret = (struct lease){ .calls = calls,
			       .length = length,
			       .state = state ? state : &ret->own_state };
	ret->state->child = calls->child->thread;
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	_Static_assert(sizeof(death) + sizeof(ret->timer) <= CALL_DATA_SIZE, "the data fits");
	struct first_call first = { .call = {
					    .number = SYS_timer_create,
					    .arguments = { CLOCK_MONOTONIC, calls->area.start,
							   calls->area.start + sizeof(death) } } };
	memcpy(first.data, &death, sizeof(death));
	TRY(calls_make(calls, &first, PURPOSE));
	memcpy(&ret->timer, first.data + sizeof(death), sizeof(ret->timer));
	first = renewal(ret);
	return calls_make(calls, &first, PURPOSE);
}

// Writes to each page and changes nothing, so that we wait for its memory now and not in the read.
static void touch(volatile uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size;
	     at += SMALLEST_PAGE - (uintptr_t)(bytes + at) % SMALLEST_PAGE)
		__atomic_fetch_or(bytes + at, 0, __ATOMIC_RELAXED);
}

static ssize_t read_within_lease(const struct memory *memory, uint64_t address, void *to,
				 size_t size)
{
	const struct lease *lease = memory->source;
	touch(to, size);
	if (lease_has_run_out(lease))
		return -1;
	lease->state->readers++;
	ssize_t count = lease->plain_read(memory, address, to, size);
	lease->state->readers--;
	return count;
}

void lease_guard_reads(struct lease *lease, struct memory *image)
{
	lease->plain_read = image->read;
	image->read = read_within_lease;
	image->source = lease;
}

bool lease_has_run_out(const struct lease *lease)
{
	if (lease->state && clock_now() >= lease->state->end)
		lease->state->has_run_out = true;
	return lease->state && lease->state->has_run_out;
}

bool lease_is_due(const struct lease *lease)
{
	return clock_now() + lease->length >= lease->state->end + RENEWAL_INTERVAL;
}

struct error *lease_renew(struct lease *lease)
{
	struct first_call first = renewal(lease);
	lease->is_renewing = true;
	return calls_begin(lease->calls, &first);
}

struct error *lease_confirm(struct lease *lease)
{
	if (!lease->is_renewing)
		return NULL;
	lease->is_renewing = false;
	struct first_call first;
	return calls_check_first(lease->calls, &first, PURPOSE);
}
