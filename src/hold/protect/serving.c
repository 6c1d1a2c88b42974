#include "hold/protect/serving.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <unistd.h>

#include "base/containers/bitmap.h"
#include "hold/kill_timer.h"
#include "hold/protect/userfault.h"

#define LONGEST_WAIT (500 * MILLISECOND) // of a write
#define TIME_TO_END (100 * MILLISECOND)
#define POLL_MILLISECONDS 10
#define USUAL_ROUND (25 * MILLISECOND)
#define NAP (100 * MICROSECOND)
#define PATIENCE_PER_GIB SECOND // of delays in sum; about as long as `freeze` would take
#define MESSAGES_AT_ONCE 64
#define CHUNKS_IN_SEQUENCE 4
#define RELEASE_STEP (16 * MIB)

struct serving {
	const struct ledger *ledger;
	struct serving_news *news;
	int faults;
	struct kill_timer timer;
	struct bitmap protected; // the chunks that are so in all views
	u64_vector waiting;	 // the addresses of faults
	uint64_t saving_since;	 // or 0
	bool has_ended;
};

static void end(struct serving *serving, enum trouble trouble, int errnum)
{
	if (serving->has_ended)
		return;
	serving->has_ended = true;
	serving->news->errnum = errnum;
	serving->news->trouble = trouble;
}

static void require(struct serving *serving, int errnum)
{
	if (errnum)
		end(serving, TROUBLE_OF_CALL, errnum);
}

static void note_unprotected(struct serving *serving, uint64_t first, uint64_t end)
{
	for (uint64_t chunk = first; chunk < end; chunk++)
		if (bitmap_test(&serving->protected, chunk))
			bitmap_clear(&serving->protected, chunk);
}

static void note_unmapping(struct serving *serving, uint64_t start, uint64_t end)
{
	const struct ledger *ledger = serving->ledger;
	for (unsigned i = 0; i < ledger->head->view_count; i++) {
		uint64_t view = ledger->head->views[i], first = subtract_or_zero(start, view),
			 last = min_u64(subtract_or_zero(end, view), ledger->heap->size);
		note_unprotected(serving, first / ledger->chunk_size,
				 divide_up(last, ledger->chunk_size));
		if (serving->saving_since && first < last)
			ledger_lose(ledger, first, last);
	}
}

// A thread that unmaps goes on once its message is read. False if there was none.
static bool read_messages(struct serving *serving)
{
	struct uffd_msg messages[MESSAGES_AT_ONCE];
	ssize_t size = read(serving->faults, messages, sizeof(messages));
	require(serving, size < 0 && errno != EAGAIN && errno != EINTR ? errno : 0);
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*messages); i++)
		if (messages[i].event != UFFD_EVENT_PAGEFAULT)
			note_unmapping(serving, messages[i].arg.remove.start,
				       messages[i].arg.remove.end);
		else if (VECTOR_RESERVE(&serving->waiting, serving->waiting.count + 1))
			serving->waiting.items[serving->waiting.count++] =
				messages[i].arg.pagefault.address;
		else
			require(serving, ENOMEM);
	return size > 0;
}

// Of chunks in one granule. Gives an errno, but never EAGAIN.
static int set_protection(struct serving *serving, uint64_t view, uint64_t first, uint64_t end,
			  bool protects)
{
	uint64_t size = serving->ledger->chunk_size;
	struct address_range range = { view + first * size, view + end * size };
	int errnum;
	while ((errnum = userfault_protect(serving->faults, range, protects)) == EAGAIN &&
	       !serving->has_ended)
		if (!read_messages(serving))
			clock_sleep(NAP);
	return errnum;
}

static void note_delay(struct serving *serving, uint64_t duration, enum trouble trouble)
{
	const struct ledger *ledger = serving->ledger;
	uint64_t delay = atomic_fetch_add(&serving->news->delay, duration) + duration,
		 patience = divide_up(ledger->head->used_chunks * ledger->chunk_size, GIB) *
			    PATIENCE_PER_GIB;
	if (serving->saving_since && delay > patience &&
	    2 * delay > clock_now() - serving->saving_since)
		end(serving, trouble, 0);
}

// It gives up before the timer runs out, since a saver that is killed leaves the ring full.
static void await_room(struct serving *serving)
{
	const struct ledger *ledger = serving->ledger;
	uint64_t start = clock_now();
	serving->news->trouble = TROUBLE_SLOW_DISK;
	while (!ledger_has_room(ledger) && ledger->head->has_disk &&
	       clock_now() + TIME_TO_END < serving->timer.end)
		clock_sleep(NAP);
	serving->news->trouble = TROUBLE_NONE;
	if (!ledger_has_room(ledger))
		end(serving, ledger->head->has_disk ? TROUBLE_SLOW_DISK : TROUBLE_NO_ROOM, 0);
	note_delay(serving, clock_now() - start, TROUBLE_SLOW_DISK);
}

// With those after it that need no saving, or that a thread which writes in sequence will want.
// Gives their end.
static uint64_t save_from(struct serving *serving, uint64_t first)
{
	const struct ledger *ledger = serving->ledger;
	bool is_in_sequence = first && ledger_is_used(ledger, first - 1) &&
			      ledger->chunks[first - 1] >= CHUNK_FIRST_SAVED;
	uint64_t chunk = first, granule_end = align_up(first + 1, ledger->chunks_per_granule);
	for (; chunk < granule_end && !serving->has_ended; chunk++) {
		if (!ledger_wants(ledger, chunk))
			continue;
		if (chunk >= first + (is_in_sequence ? CHUNKS_IN_SEQUENCE : 1))
			break;
		if (!ledger_has_room(ledger))
			await_room(serving);
		if (!serving->has_ended && !ledger_save(ledger, chunk))
			require(serving, EIO);
	}
	return chunk;
}

static void serve_fault(struct serving *serving, uint64_t address)
{
	const struct ledger *ledger = serving->ledger;
	uint64_t view = address & ~ledger->heap->offset_bits,
		 first = (address - view) / ledger->chunk_size;
	require(serving, address - view < ledger->heap->size ? 0 : ERANGE);
	if (serving->has_ended)
		return;
	uint64_t end = serving->saving_since ? save_from(serving, first) : first + 1;
	note_unprotected(serving, first, end);
	serving->news->fault_count++;
	int errnum = serving->has_ended ? 0 : set_protection(serving, view, first, end, false);
	// It was unmapped meanwhile, or the JVM has ended.
	if (errnum == ENOENT || errnum == ESRCH)
		userfault_wake(serving->faults,
			       (struct address_range){ view + first * ledger->chunk_size,
						       view + end * ledger->chunk_size });
	else
		require(serving, errnum);
}

// False if there was nothing to do.
static bool serve_messages(struct serving *serving)
{
	bool has_any = read_messages(serving);
	for (size_t i = 0; i < serving->waiting.count && !serving->has_ended; i++) {
		kill_timer_wind_up(&serving->timer);
		serve_fault(serving, serving->waiting.items[i]);
	}
	serving->waiting.count = 0;
	kill_timer_wind_up(&serving->timer);
	return has_any;
}

// All that is mapped, and not only what is used, so that no mapping is split. While the JVM runs,
// what the ledger says may be out of date.
static void register_heap(struct serving *serving, bool registers, uint64_t most_granules)
{
	const struct ledger *ledger = serving->ledger;
	for (uint64_t first = 0, end; first < ledger->granule_count;
	     first = max_u64(end, first + 1)) {
		for (end = first; end < ledger->granule_count && ledger->granules[end].views &&
				  end - first < most_granules;)
			end++;
		for (unsigned i = 0; end > first && i < ledger->head->view_count; i++) {
			uint64_t view = ledger->head->views[i];
			int errnum =
				userfault_register(serving->faults,
						   (struct address_range){ view + first * Z_GRANULE,
									   view + end * Z_GRANULE },
						   registers);
			require(serving, serving->saving_since && registers ? errnum : 0);
			serve_messages(serving);
		}
	}
}

static void protect_run(struct serving *serving, uint64_t first, uint64_t end)
{
	const struct ledger_head *head = serving->ledger->head;
	// Beforehand, so that a message which is read meanwhile has the last word.
	for (uint64_t chunk = first; chunk < end; chunk++)
		bitmap_set_alone(&serving->protected, chunk);
	for (unsigned i = 0; i < head->view_count; i++) {
		int errnum = set_protection(serving, head->views[i], first, end, true);
		if (errnum)
			note_unprotected(serving, first, end);
		require(serving, serving->saving_since ? errnum : 0);
	}
}

static void protect_heap(struct serving *serving)
{
	const struct ledger *ledger = serving->ledger;
	register_heap(serving, true, UINT64_MAX);
	for (uint64_t granule = 0; granule < ledger->granule_count && !serving->has_ended;
	     granule++) {
		uint64_t first = granule * ledger->chunks_per_granule,
			 end = first + ledger->granules[granule].used_chunks;
		while (first < end && bitmap_test(&serving->protected, first))
			first++;
		while (first < end && bitmap_test(&serving->protected, end - 1))
			end--;
		if (first == end)
			continue;
		protect_run(serving, first, end);
		serve_messages(serving);
	}
}

static void obey(struct serving *serving, int socket)
{
	char order;
	if (read(socket, &order, 1) != 1) {
		end(serving, TROUBLE_NONE, 0);
		return;
	}
	if (order == ORDER_SAVE) {
		serving->saving_since = clock_now();
		serving->news->delay = serving->news->fault_count = 0;
	}
	if (order == ORDER_PREPARE || order == ORDER_SAVE)
		protect_heap(serving);
	if (order == ORDER_RELEASE) {
		serving->saving_since = 0;
		register_heap(serving, false, RELEASE_STEP / Z_GRANULE);
	}
	if (!serving->has_ended)
		require(serving, write(socket, &order, 1) == 1 ? 0 : errno);
}

void serving_run(const struct ledger *ledger, int faults, int socket, struct serving_news *news)
{
	struct serving serving = { .ledger = ledger, .news = news, .faults = faults };
	require(&serving, kill_timer_start(LONGEST_WAIT, &serving.timer) ? 0 : errno);
	if (bitmap_init(&serving.protected, ledger->granule_count * ledger->chunks_per_granule))
		require(&serving, ENOMEM);
	while (!serving.has_ended) {
		struct pollfd ready[] = { { faults, POLLIN }, { socket, POLLIN } };
		uint64_t start = clock_now(), delay = news->delay;
		kill_timer_wind_up(&serving.timer);
		poll(ready, COUNT_OF(ready), POLL_MILLISECONDS);
		if (serve_messages(&serving))
			note_delay(&serving,
				   subtract_or_zero(clock_now() - start,
						    USUAL_ROUND + news->delay - delay),
				   TROUBLE_SLOW_CPU);
		news->rounds++;
		if (news->deadline && clock_now() > news->deadline)
			end(&serving, TROUBLE_NONE, 0);
		if (ready[1].revents && !serving.has_ended)
			obey(&serving, socket);
	}
}
