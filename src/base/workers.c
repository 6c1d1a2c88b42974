#include "base/workers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/numbers.h"

#define WORKER_STACK_SIZE (256 * KIB)
#define DEFERENCE 7 // steps of nice, which leave a fifth of the usual weight
#define POLL_INTERVAL (25 * MILLISECOND)

struct team {
	worker_function *work;
	void *context;
	bool defers; // to the watching thread
	atomic_uint next_worker;
	atomic_bool stopping;
	pthread_mutex_t lock;
	pthread_cond_t worker_ended;
	unsigned ended;
	struct error *error;
};

// On the monotonic clock, since setting the time back must not put off a poll.
void workers_init_condition(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
}

static void wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t duration)
{
	struct timespec until = clock_timespec(clock_now() + duration);
	pthread_cond_timedwait(condition, lock, &until);
}

void workers_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
	wait_for(condition, lock, POLL_INTERVAL);
}

// The caller holds the lock.
static void record_result(struct team *team, struct error *error)
{
	team->error = error_first(team->error, error);
	if (team->error)
		team->stopping = true;
}

static struct error *poll_team(void *context)
{
	const struct team *team = context;
	// The error that began the stop is recorded already, so nobody sees this one.
	return team->stopping ? error_create(EXIT_FAILED, NULL, "stopped") : NULL;
}

static void *run_worker(void *context)
{
	struct team *team = context;
	struct cancel cancel = { .poll = poll_team, .context = team };
	// On Linux this holds for the thread alone, and for those that it starts.
	if (team->defers)
		setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + DEFERENCE);
	struct error *error = team->work(team->context, team->next_worker++, &cancel);
	pthread_mutex_lock(&team->lock);
	record_result(team, error);
	team->ended++;
	pthread_cond_signal(&team->worker_ended);
	pthread_mutex_unlock(&team->lock);
	return NULL;
}

bool workers_start_thread(void *(*function)(void *context), void *context, pthread_t *ret)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
	// Signals belong to the watching thread.
	sigset_t all, previous;
	sigfillset(&all);
	sigdelset(&all, SIGSEGV); // which come to the thread that caused them, or else kill
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	bool started = pthread_create(ret, &attributes, function, context) == 0;
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

// It polls on after an error, since a worker that is stuck in a write may take long to end.
static void supervise_team(struct team *team, unsigned started, const struct cancel *cancel)
{
	pthread_mutex_lock(&team->lock);
	while (team->ended < started) {
		wait_for(&team->worker_ended, &team->lock,
			 cancel && cancel->interval ? cancel->interval : POLL_INTERVAL);
		pthread_mutex_unlock(&team->lock);
		struct error *error = cancel_poll(cancel);
		pthread_mutex_lock(&team->lock);
		record_result(team, error);
	}
	pthread_mutex_unlock(&team->lock);
}

struct error *workers_run(unsigned count, worker_function *work, void *context,
			  const struct cancel *cancel)
{
	struct team team = { .work = work,
			     .context = context,
			     .defers = cancel && cancel->is_urgent,
			     .lock = PTHREAD_MUTEX_INITIALIZER };
	workers_init_condition(&team.worker_ended);
	pthread_t *threads = count ? calloc(count, sizeof(*threads)) : NULL;
	unsigned started = 0;
	while (threads && started < count &&
	       workers_start_thread(run_worker, &team, &threads[started]))
		started++;
	supervise_team(&team, started, cancel);
	for (unsigned i = 0; i < started; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return started ? team.error : work(context, 0, cancel);
}

struct sweep {
	size_t count, step;
	slice_function *work;
	void *context;
	atomic_size_t next;
};

struct sweeper {
	struct sweep *sweep;
	unsigned number;
	const struct cancel *cancel;
	pthread_t thread;
	struct error *error;
};

static void *take_slices(void *context)
{
	struct sweeper *sweeper = context;
	struct sweep *sweep = sweeper->sweep;
	for (size_t start; !sweeper->error &&
			   (start = atomic_fetch_add(&sweep->next, sweep->step)) < sweep->count;) {
		struct slice slice = { start, min_u64(start + sweep->step, sweep->count),
				       sweeper->number };
		sweeper->error = error_first(sweep->work(sweep->context, slice),
					     cancel_poll(sweeper->cancel));
	}
	sweep->next = sweep->count;
	return NULL;
}

struct error *workers_sweep(struct crew crew, size_t count, size_t step, slice_function *work,
			    void *context)
{
	struct sweep sweep = { .count = count, .step = step, .work = work, .context = context };
	struct sweeper sweepers[MAX_CREW] = { { .sweep = &sweep, .cancel = crew.cancel } };
	unsigned started = 1;
	for (; started < min_u64(min_u64(crew.workers, MAX_CREW), divide_up(count, step));
	     started++) {
		sweepers[started] = (struct sweeper){ .sweep = &sweep, .number = started };
		if (!workers_start_thread(take_slices, &sweepers[started],
					  &sweepers[started].thread))
			break;
	}
	take_slices(sweepers);
	struct error *error = sweepers->error;
	for (unsigned i = 1; i < started; i++) {
		pthread_join(sweepers[i].thread, NULL);
		error = error_first(error, sweepers[i].error);
	}
	return error;
}
