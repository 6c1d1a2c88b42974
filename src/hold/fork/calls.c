#include "hold/fork/calls.h"

#include <stddef.h>

#include "base/clock.h"
#include "base/numbers.h"

#define MOST_LISTED 400
#define PATIENCE (120 * SECOND)

struct call_area {
	uint8_t data[CALL_DATA_SIZE];
	struct listed_call list[MOST_LISTED + 1];
};

struct error *calls_open(struct tracee *child, const struct process *process, uint64_t stub,
			 struct calls *ret)
{
	*ret = (struct calls){ .child = child,
			       .stub = stub,
			       .most_bytes = UINT64_MAX,
			       .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(tracee_tie_to_us(child));
	TRY(inject_find_free_stack(child->thread, &ret->area.end));
	ret->area.start = align_down(ret->area.end - sizeof(struct call_area), sizeof(uint64_t));
	return memory_open_writable(process, child->thread, &ret->writable);
}

void calls_close(struct calls *calls)
{
	memory_close(&calls->writable);
	VECTOR_FREE(&calls->waiting);
}

struct error *calls_post(struct calls *calls, struct listed_call call)
{
	pthread_mutex_lock(&calls->lock);
	struct error *error = VECTOR_PUSH(&calls->waiting, call);
	pthread_mutex_unlock(&calls->lock);
	return error;
}

static bool calls_are_waiting(struct calls *calls)
{
	pthread_mutex_lock(&calls->lock);
	bool waiting = calls->waiting.count > 0;
	pthread_mutex_unlock(&calls->lock);
	return waiting;
}

bool calls_are_idle(struct calls *calls, uint64_t patience)
{
	struct tracee *child = calls->child;
	while (calls->is_busy && tracee_wait(child, patience) && child->stop != STOP_GONE) {
		int signal = child->signal;
		child->signal = 0;
		calls->is_busy = signal != SIGTRAP;
		// It shares the JVM's process group, which may be stopped. All else is a fault.
		if (calls->is_busy && signal && signal != SIGSTOP)
			kill(child->thread, SIGKILL);
		if (calls->is_busy)
			tracee_continue(child);
	}
	return !tracee_has_died(child) && !calls->is_busy;
}

static size_t take_waiting(struct calls *calls, struct listed_call *to, size_t room)
{
	size_t count = 0;
	pthread_mutex_lock(&calls->lock);
	for (uint64_t bytes = 0;
	     count < room && calls->next < calls->waiting.count && bytes < calls->most_bytes;) {
		to[count] = calls->waiting.items[calls->next++];
		bytes += to[count++].arguments[1];
	}
	if (calls->next == calls->waiting.count)
		calls->next = calls->waiting.count = 0;
	pthread_mutex_unlock(&calls->lock);
	return count;
}

struct error *calls_begin(struct calls *calls, const struct first_call *first)
{
	struct call_area area;
	size_t count = 0;
	memset(area.data, 0, sizeof(area.data));
	if (first) {
		memcpy(area.data, first->data, sizeof(area.data));
		area.list[count++] = first->call;
	}
	count += take_waiting(calls, area.list + count, MOST_LISTED - count);
	if (!count)
		return NULL;
	area.list[count++] = (struct listed_call){ 0 };
	size_t list = offsetof(struct call_area, list);
	TRY(memory_write(&calls->writable, calls->area.start, &area,
			 list + count * sizeof(*area.list)));
	TRY(inject_call_list(calls->child->thread, calls->stub, calls->area.start + list));
	calls->is_busy = true;
	tracee_continue(calls->child);
	return NULL;
}

struct error *calls_read_first(const struct calls *calls, struct first_call *ret)
{
	struct call_area area;
	TRY(memory_read(&calls->writable, calls->area.start, &area,
			offsetof(struct call_area, list[1])));
	ret->call = area.list[0];
	memcpy(ret->data, area.data, sizeof(ret->data));
	return NULL;
}

struct error *calls_await(struct calls *calls)
{
	return calls_are_idle(calls, PATIENCE)
		       ? NULL
		       : error_create(EXIT_FAILED, NULL, "the fork was killed");
}

struct error *calls_finish(struct calls *calls)
{
	TRY(calls_await(calls));
	while (calls_are_waiting(calls)) {
		TRY(calls_begin(calls, NULL));
		TRY(calls_await(calls));
	}
	return NULL;
}
