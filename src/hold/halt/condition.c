#include "hold/halt/condition.h"

#include "base/text.h"
#include "hold/fork/guards.h"
#include "hold/halt/listener.h"
#include "hotspot/vm/safepoint.h"

struct error *strategy_avoid_fork(struct strategy *strategy, enum method_choice asked,
				  struct error *obstacle)
{
	if (!obstacle)
		return NULL;
	if (asked == METHOD_FORK)
		return error_with_remedy(error_with_context(obstacle, "cannot use --method fork"),
					 "leave --method out, or use --method freeze");
	strategy->method = METHOD_FREEZE;
	TEXT_COPY(strategy->reason, obstacle->cause);
	error_discard(obstacle);
	return NULL;
}

struct error *strategy_choose(const struct vm *vm, const struct strategy_needs *needs,
			      struct strategy *ret)
{
	*ret = (struct strategy){ .method = needs->method == METHOD_AUTO ? METHOD_FORK
									 : needs->method,
				  .in_hook = vm_read_hook(vm).happened,
				  .stopped = process_state(vm->process) == 'T' };
	struct error *obstacle =
		ret->in_hook ? NULL : listener_check(vm, &needs->event, TRUST_NOTHING);
	if (obstacle)
		TEXT_COPY(ret->halted, obstacle->cause);
	else if (!ret->in_hook && !phase_can_be_seen(vm))
		TEXT_COPY(ret->halted,
			  "it has neither .symtab nor performance counters to show one");
	error_discard(obstacle);
	if (ret->method != METHOD_FORK)
		return NULL;
	if (ret->stopped)
		obstacle = error_create(EXIT_FAILED, NULL, "the JVM is stopped");
	else if (ret->in_hook && needs->method == METHOD_AUTO)
		obstacle = error_create(EXIT_FAILED, NULL,
					"the JVM waits in its OutOfMemoryError hook");
	else if (needs->event.happened && needs->event.kind == OOM_THREADS)
		obstacle = error_create(EXIT_FAILED, NULL, "the JVM can start no more threads");
	else
		obstacle = guards_check_fork(vm, needs->own_memory, needs->method == METHOD_FORK);
	return strategy_avoid_fork(ret, needs->method, obstacle);
}
