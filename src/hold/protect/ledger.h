// What has become of each chunk of a protected heap, and a ring with those that were saved. It is
// in memory that we share with the saver.
#pragma once

#include <stdatomic.h>

#include "hotspot/gc/backing.h"

// The state of a chunk in a used part of the heap.
enum {
	CHUNK_UNTOUCHED,
	CHUNK_READ,	   // from the heap's file, where it is still as it was
	CHUNK_LOST,	   // the JVM may use its memory at another address, which is not protected
	CHUNK_NEEDLESS,	   // it will not be read any more
	CHUNK_FIRST_SAVED, // plus its number, which is its place in the ring and on the disk
};

struct granule {
	uint64_t file_offset;
	uint32_t used_chunks;
	uint32_t views; // that map it
};

struct ledger_head {
	uint64_t views[MAX_VIEWS];
	unsigned view_count;
	uint64_t used_chunks;

	_Atomic uint64_t begun, saved; // counts of chunks, before and after the copying of one
	_Atomic uint64_t drained;      // to the disk, so that their places in the ring are free
	atomic_bool has_disk;
	atomic_bool has_lost; // a chunk that matters
};

struct ledger {
	const struct heap *heap;
	int heap_file;
	uint64_t chunk_size, chunks_per_granule, granule_count;
	uint64_t ring_chunks;

	struct ledger_head *head; // NULL until it is made
	struct granule *granules;
	_Atomic uint32_t *chunks;
	uint8_t *ring;
	size_t size; // of all those
};

// The ring takes memory only as it fills. Call ledger_deinit in any case.
MUST_CHECK struct error *ledger_init(struct ledger *ledger, const struct heap *heap, int heap_file,
				     uint64_t ring_size);
void ledger_deinit(struct ledger *ledger);

// Frees its memory in every process.
void ledger_empty_ring(const struct ledger *ledger);

// Notes what is mapped and what is used, in place of what was noted before.
MUST_CHECK struct error *ledger_note_heap(struct ledger *ledger, const backing_runs *runs,
					  const range_vector *used);

// Of a JVM that stands still.
bool ledger_has_all_views(const struct ledger *ledger);

static inline bool ledger_is_used(const struct ledger *ledger, uint64_t chunk)
{
	return chunk % ledger->chunks_per_granule <
	       ledger->granules[chunk / ledger->chunks_per_granule].used_chunks;
}

// Whether it must be saved before the JVM may write to it.
static inline bool ledger_wants(const struct ledger *ledger, uint64_t chunk)
{
	return ledger_is_used(ledger, chunk) && ledger->chunks[chunk] <= CHUNK_READ;
}

static inline uint64_t ledger_ring_size(const struct ledger *ledger)
{
	return ledger->ring_chunks * ledger->chunk_size;
}

static inline bool ledger_has_room(const struct ledger *ledger)
{
	return ledger->head->saved - ledger->head->drained < ledger->ring_chunks;
}

// For the saver, when there is room. False if it cannot be read.
bool ledger_save(const struct ledger *ledger, uint64_t chunk);

// Of the chunks that these offsets in the heap touch.
void ledger_lose(const struct ledger *ledger, uint64_t start, uint64_t end);

// Of the whole chunks between these offsets. Those that were read from the file count only
// `with_read`: until no loss can be on its way, they may turn out to have been wrong.
void ledger_forget(const struct ledger *ledger, uint64_t start, uint64_t end, bool with_read);

// The heap as it was, from this offset to the end of its granule at most; any thread may call it.
// What has left the ring is in `disk`.
bool ledger_read(const struct ledger *ledger, int disk, uint64_t offset, uint8_t *to, size_t size);
