// A thread that moves saved chunks from the ring to a file, when the ring cannot hold them all.
#pragma once

#include <pthread.h>

#include "hold/protect/ledger.h"

struct drain {
	const struct ledger *ledger; // NULL until it runs
	int file;
	uint64_t disk_reserve;
	pthread_t thread;
	atomic_bool stopping;
};

// Takes `file`, of whose disk `disk_reserve` bytes are left alone. The ledger says whether it
// works.
void drain_start(struct drain *drain, const struct ledger *ledger, int file, uint64_t disk_reserve);
void drain_close(struct drain *drain);
