// Follows references from what has been marked, on several threads.
#pragma once

#include <pthread.h>

#include "dump/mark/marks.h"

struct marker {
	const struct image *image;
	struct marks *marks;
	struct bitmap pending, queued;
	atomic_bool cache_grown;
	uint64_t resident;    // the JVM's memory
	pthread_mutex_t lock; // for all that follows, and the lists in `marks`
	pthread_cond_t changed;
	uint32_t *queue; // a ring with room for every block
	uint64_t queue_head;
	_Atomic uint64_t queue_length;
	unsigned busy_workers;
	u64_vector dormant;
	u64_vector hidden; // what injected fields refer to
};

// Call marker_deinit even after a failure.
MUST_CHECK struct error *marker_init(struct marker *marker, const struct image *image,
				     struct marks *marks);
void marker_deinit(struct marker *marker);

// Marks an object, to be scanned by the next run.
MUST_CHECK struct error *marker_add(struct marker *marker, uint64_t address);

// Until all that the added objects lead to is marked.
MUST_CHECK struct error *marker_run(struct marker *marker, const struct cancel *cancel);
