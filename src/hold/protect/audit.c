#include "hold/protect/audit.h"

#include "base/clock.h"

#define LOOK_INTERVAL (100 * MILLISECOND)

struct error *audit_list_runs(struct audit *audit)
{
	return backing_list_runs(audit->ledger->heap, audit->process, &audit->runs);
}

void audit_deinit(struct audit *audit)
{
	VECTOR_FREE(&audit->runs);
	VECTOR_FREE(&audit->done);
	VECTOR_FREE(&audit->checked);
	free(audit->owners);
}

static void find_strays(const struct audit *audit)
{
	VECTOR_FOR_EACH (run, &audit->runs)
		for (uint64_t at = run->start; at < run->end; at += Z_GRANULE) {
			uint64_t owner =
				audit->owners[(run->file_offset + at - run->start) / Z_GRANULE];
			if (owner && owner - 1 != at / Z_GRANULE)
				ledger_lose(audit->ledger, (owner - 1) * Z_GRANULE,
					    owner * Z_GRANULE);
		}
}

struct error *audit_begin(struct audit *audit)
{
	const struct ledger *ledger = audit->ledger;
	audit->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	audit->owners = calloc(ledger->heap->capacity / Z_GRANULE + 1, sizeof(*audit->owners));
	if (!audit->owners)
		return error_out_of_memory();
	for (uint32_t i = 0; i < ledger->granule_count; i++)
		if (ledger->granules[i].used_chunks)
			audit->owners[ledger->granules[i].file_offset / Z_GRANULE] = i + 1;
	find_strays(audit);
	return NULL;
}

struct error *audit_look(struct audit *audit)
{
	TRY(audit_list_runs(audit));
	find_strays(audit);
	return NULL;
}

void audit_note_done(struct audit *audit, uint64_t start, uint64_t end)
{
	ledger_forget(audit->ledger, start, end, false);
	pthread_mutex_lock(&audit->lock);
	error_discard(VECTOR_PUSH(&audit->done, (struct address_range){ start, end }));
	pthread_mutex_unlock(&audit->lock);
}

struct error *audit_poll(struct audit *audit, uint64_t rounds)
{
	// By then the saver has noted each unmapping that came before the look.
	if (audit->checked.count && !audit->round_of_look)
		audit->round_of_look = rounds + 1;
	if (audit->checked.count && rounds > audit->round_of_look) {
		VECTOR_FOR_EACH (range, &audit->checked)
			ledger_forget(audit->ledger, range->start, range->end, true);
		audit->checked.count = audit->round_of_look = 0;
	}
	if (audit->checked.count || clock_now() < audit->next_look)
		return NULL;
	audit->next_look = clock_now() + LOOK_INTERVAL;
	pthread_mutex_lock(&audit->lock);
	range_vector empty = audit->checked;
	audit->checked = audit->done;
	audit->done = empty;
	pthread_mutex_unlock(&audit->lock);
	return audit_look(audit);
}
