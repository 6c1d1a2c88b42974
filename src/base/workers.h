// Runs one function on several threads while the calling thread keeps watch.
#pragma once

#include <pthread.h>

#include "base/cancel.h"

// `worker` counts from 0. Any number of workers, down to one, must be able to do all the work.
typedef struct error *worker_function(void *context, unsigned worker, const struct cancel *cancel);

// Starts up to `count` threads, or does the work itself when that is 0 or none can be started. Only
// the calling thread polls `cancel`; the first error, from it or from a worker, stops all workers.
MUST_CHECK struct error *workers_run(unsigned count, worker_function *work, void *context,
				     const struct cancel *cancel);

typedef struct error *step_function(void *context);

// Runs two steps that do not depend on each other. With two workers or more, `aside` has a thread
// of its own, so it must be short and poll nothing.
MUST_CHECK struct error *workers_run_beside(unsigned workers, step_function *aside,
					    step_function *here, void *context);

// A thread that takes no signals. The caller joins it.
MUST_CHECK bool workers_start_thread(void *(*function)(void *context), void *context,
				     pthread_t *ret);

void workers_init_condition(pthread_cond_t *condition);

// Waits for such a `condition`, but only so long that the caller can keep polling `cancel`.
void workers_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);
