// The process that protects the heap, and saves each chunk before the JVM may write to it. It alone
// has the userfaultfd, so the JVM is free once it ends. It ends with us, and by a timer of its own
// if it does not get to run. It waits on no disk.
#pragma once

#include "hold/protect/serving.h"

struct saver {
	pid_t pid; // 0 unless it was started and not yet reaped
	int socket;
	struct serving_news *news;
};

// Takes `faults`. Call saver_close in any case.
MUST_CHECK struct error *saver_start(const struct ledger *ledger, int faults, struct saver *ret);

// Returns when that is done.
MUST_CHECK struct error *saver_order(struct saver *saver, enum order order,
				     const struct cancel *cancel);

// Fails with the cause if it has ended.
MUST_CHECK struct error *saver_check(const struct saver *saver);

// Does not wait.
void saver_kill(const struct saver *saver);
void saver_close(struct saver *saver);
