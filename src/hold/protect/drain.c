#include "hold/protect/drain.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/workers.h"
#include "output/spool.h"

#define BATCH_SIZE (4 * MIB) // is dirty until it is on the disk
#define NAP MILLISECOND
#define FILLED_SHARE 4 // one part in so many of the ring fills before the disk is used

static bool write_batch(const struct drain *drain)
{
	const struct ledger *ledger = drain->ledger;
	uint64_t first = ledger->head->drained, place = first % ledger->ring_chunks,
		 count = min_u64(min_u64(ledger->head->saved - first, ledger->ring_chunks - place),
				 BATCH_SIZE / ledger->chunk_size),
		 size = count * ledger->chunk_size;
	if (!spool_has_room(drain->file, drain->disk_reserve + size) ||
	    pwrite(drain->file, ledger->ring + place * ledger->chunk_size, size,
		   (off_t)(first * ledger->chunk_size)) != (ssize_t)size ||
	    !spool_evict(drain->file))
		return false;
	ledger->head->drained += count;
	return true;
}

static void *keep_draining(void *context)
{
	const struct drain *drain = context;
	struct ledger_head *head = drain->ledger->head;
	while (head->has_disk && !drain->stopping)
		if (head->saved - head->drained <= drain->ledger->ring_chunks / FILLED_SHARE ||
		    head->used_chunks <= drain->ledger->ring_chunks)
			clock_sleep(NAP);
		else
			head->has_disk = write_batch(drain);
	if (!head->has_disk)
		log_note("no more saved pages can be moved to disk");
	return NULL;
}

void drain_start(struct drain *drain, const struct ledger *ledger, int file, uint64_t disk_reserve)
{
	*drain = (struct drain){ .ledger = ledger, .file = file, .disk_reserve = disk_reserve };
	ledger->head->has_disk = true;
	if (workers_start_thread(keep_draining, drain, &drain->thread))
		return;
	ledger->head->has_disk = false;
	drain->ledger = NULL;
	close(file);
}

void drain_close(struct drain *drain)
{
	if (!drain->ledger)
		return;
	drain->stopping = true;
	pthread_join(drain->thread, NULL);
	close(drain->file);
	drain->ledger = NULL;
}
