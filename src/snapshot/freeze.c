#include "snapshot/freeze.h"

#include <errno.h>

#include "base/index_map.h"
#include "target/access.h"

static struct error *seize(const struct process *process, pid_t thread, tracee_vector *threads)
{
	if (!VECTOR_RESERVE(threads, threads->count + 1))
		return error_out_of_memory();
	int errnum = tracee_seize(thread, false, &threads->items[threads->count++]);
	// A thread that is ending refuses too; it has let go of its memory by then.
	if (!errnum || errnum == ESRCH || !process_thread_status(process, thread, "VmSize:"))
		return NULL;
	TRY(access_require_untraced(process, thread));
	return access_explain(process, errnum, "trace");
}

static struct error *seize_newcomers(const struct process *process, pid_t held,
				     tracee_vector *threads)
{
	struct index_map known = { 0 };
	pid_vector listed = { 0 };
	struct error *error = process_threads(process, &listed);
	for (size_t i = 0; i < threads->count && !error; i++)
		error = index_map_put(&known, (uint64_t)threads->items[i].thread, 0);
	for (size_t i = 0; i < listed.count && !error; i++)
		if (listed.items[i] != held && !index_map_has(&known, (uint64_t)listed.items[i]))
			error = seize(process, listed.items[i], threads);
	index_map_deinit(&known);
	VECTOR_FREE(&listed);
	return error;
}

struct error *freeze_threads(const struct process *process, pid_t held, tracee_vector *threads,
			     uint64_t deadline, const struct watch *watch)
{
	// Until all have stopped, one of them may start another.
	for (size_t stopped = 0;;) {
		TRY(seize_newcomers(process, held, threads));
		if (stopped == threads->count)
			return NULL;
		for (; stopped < threads->count; stopped++)
			TRY(tracee_await(&threads->items[stopped], deadline, watch));
	}
}

void freeze_release(tracee_vector *threads)
{
	while (threads->count)
		tracee_release(&threads->items[--threads->count]);
	VECTOR_FREE(threads);
}
