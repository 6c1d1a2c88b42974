#include "base/workers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"

#define WORKER_STACK_SIZE (256 * KIB)

struct team {
	worker_function *work;
	void *context;
	atomic_uint next_worker;
	atomic_bool stopping;
	pthread_mutex_t lock;
	pthread_cond_t worker_ended;
	unsigned ended;
	struct error *error;
};

void workers_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
	struct timespec until = clock_timespec(clock_read(CLOCK_REALTIME) + 25 * MILLISECOND);
	pthread_cond_timedwait(condition, lock, &until);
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
	struct cancel cancel = { poll_team, team };
	struct error *error = team->work(team->context, team->next_worker++, &cancel);
	pthread_mutex_lock(&team->lock);
	record_result(team, error);
	team->ended++;
	pthread_cond_signal(&team->worker_ended);
	pthread_mutex_unlock(&team->lock);
	return NULL;
}

static unsigned start_threads(struct team *team, pthread_t *threads, unsigned count)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
	// Signals belong to the watching thread.
	sigset_t all, previous;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	unsigned started = 0;
	while (started < count && !pthread_create(&threads[started], &attributes, run_worker, team))
		started++;
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

static void supervise_team(struct team *team, unsigned started, const struct cancel *cancel)
{
	pthread_mutex_lock(&team->lock);
	while (team->ended < started && !team->error) {
		workers_wait_briefly(&team->worker_ended, &team->lock);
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
			     .lock = PTHREAD_MUTEX_INITIALIZER,
			     .worker_ended = PTHREAD_COND_INITIALIZER };
	pthread_t *threads = count ? calloc(count, sizeof(*threads)) : NULL;
	unsigned started = threads ? start_threads(&team, threads, count) : 0;
	supervise_team(&team, started, cancel);
	for (unsigned i = 0; i < started; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return started ? team.error : work(context, 0, cancel);
}
