// Why a JVM was dumped before any error, and how one ended.
#pragma once

#include "model/account.h"

enum metric {
	METRIC_HEAP,   // what is still in use after a collection
	METRIC_MEMORY, // what the cgroup cannot reclaim
	METRIC_COUNT
};

// In bytes. The limit is 0 if there is none.
struct level {
	uint64_t used, limit;
};

struct crossing {
	bool happened;
	enum metric kind;
	struct level level;
	bool is_early;	// below the threshold, since the limit was near in time
	bool is_urgent; // the JVM would reach the limit before a dump could end
	bool is_retry;	// the last dump for this crossing failed
};

enum ending_kind {
	ENDING_NONE,
	ENDING_UNKNOWN,
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_OUT_OF_MEMORY, // by the kernel's OOM killer
};

// What /proc and the cgroup tell cheaply, in bytes; all 0 if unknown.
struct rough_split {
	uint64_t own; // the JVM's, without mapped files
	uint64_t charges[CHARGE_COUNT];
};

struct ending {
	enum ending_kind kind;
	int number; // the exit status or the signal; -1 if that is unknown
	// As last seen, in bytes; 0 where unknown.
	uint64_t heap_used, resident, limit;
	struct rough_split split;
};
