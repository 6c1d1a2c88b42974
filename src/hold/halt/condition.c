#include "hold/halt/condition.h"

#include "base/text.h"
#include "hold/halt/listener.h"
#include "hotspot/vm/safepoint.h"

void condition_set_halted(struct condition *condition, const char *why)
{
	condition->may_ask = false;
	condition->halted = true;
	TEXT_COPY(condition->why_halted, why);
}

struct condition condition_of(const struct vm *vm, const struct oom_event *event)
{
	struct condition condition = { .in_hook = vm_read_hook(vm).happened,
				       .stopped = process_state(vm->process) == 'T' };
	if (condition.in_hook)
		return condition;
	struct error *obstacle = listener_check(vm, event, TRUST_NOTHING);
	if (obstacle)
		condition_set_halted(&condition, obstacle->cause);
	else if (!phase_can_be_seen(vm))
		condition_set_halted(&condition,
				     "it has neither .symtab nor performance counters to show one");
	else
		condition.may_ask = true;
	error_discard(obstacle);
	return condition;
}
