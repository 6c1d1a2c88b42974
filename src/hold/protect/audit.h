// Finds out whether what was read from the heap's file was right. ZGC may map memory that it has
// freed at a new address, which is not protected. Before JDK 25 it unmaps the old address only
// later, so the kernel's word of that can come after the first write. The JVM's maps show it
// sooner.
#pragma once

#include <pthread.h>

#include "hold/protect/ledger.h"

struct audit {
	const struct ledger *ledger;
	const struct process *process; // has the JVM's memory, and outlives the JVM
	backing_runs runs;
	uint32_t *owners; // for each granule of the file, the used one of the heap plus 1; or 0

	pthread_mutex_t lock;
	range_vector done;    // offsets that will not be read again; under the lock
	range_vector checked; // those that were done before the last look
	uint64_t next_look, round_of_look;
};

// Set the first two, and zero the rest. Call audit_deinit in any case.
MUST_CHECK struct error *audit_list_runs(struct audit *audit);
void audit_deinit(struct audit *audit);

// In the pause, once the ledger has noted the `runs`.
MUST_CHECK struct error *audit_begin(struct audit *audit);

// Tells the ledger of all that is mapped elsewhere now.
MUST_CHECK struct error *audit_look(struct audit *audit);

// Any thread may say so.
void audit_note_done(struct audit *audit, uint64_t start, uint64_t end);

// Call it often, with the saver's count of rounds. It has the ledger forget what is proved right.
MUST_CHECK struct error *audit_poll(struct audit *audit, uint64_t rounds);
