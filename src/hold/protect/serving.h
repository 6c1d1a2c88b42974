// What the saver does, in its own process.
#pragma once

#include "hold/protect/ledger.h"

// Each is one byte on the socket, and is answered with one.
enum order {
	// Protects what the ledger calls used, while the JVM runs. A write only lifts that again.
	// So little is left to protect in the pause, however large the heap is.
	ORDER_PREPARE,
	ORDER_SAVE,    // the same in the pause; and from now on, chunks are saved
	ORDER_CONFIRM, // that it has lived until now, and noted all that it was told of
	ORDER_RELEASE, // piece by piece, since the kernel locks the JVM's mappings meanwhile
};

enum trouble {
	TROUBLE_NONE,
	TROUBLE_NO_ROOM,
	TROUBLE_SLOW_DISK,
	TROUBLE_SLOW_CPU,
	TROUBLE_OF_CALL
};

// In shared memory.
struct serving_news {
	_Atomic uint64_t rounds;      // after each, all messages that were read have been acted on
	_Atomic enum trouble trouble; // of which it has ended, or would if its timer ran out now
	_Atomic int errnum;
	_Atomic uint64_t deadline; // that of the fork, without which the dump is lost; or 0
	_Atomic uint64_t fault_count, delay;
};

// Returns when the socket is closed, at the deadline, or with trouble.
void serving_run(const struct ledger *ledger, int faults, int socket, struct serving_news *news);
