#include "dump/choose/methods.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/proc/access.h"

#define TRACER_PATIENCE (300 * MILLISECOND)

// A tracer may hold the JVM only for a moment, as a profiler does.
static struct error *await_untraced(const struct vm *vm)
{
	for (uint64_t end = clock_now() + TRACER_PATIENCE;; clock_sleep(10 * MILLISECOND)) {
		struct error *error =
			error_first(access_require_untraced(vm->process, vm->process->pid),
				    access_require_untraced(vm->process, vm->vm_thread));
		if (!error || clock_now() > end)
			return error;
		error_free(error);
	}
}

enum trust route_trust(const struct dump_options *options)
{
	return options->method == METHOD_JVM ? TRUST_USER : TRUST_LAUNCHER;
}

static struct error *check_attach(const struct vm *vm, const struct dump_options *options,
				  const struct oom_event *event)
{
	if (vm_read_hook(vm).happened)
		return error_create(
			EXIT_NO_JVM,
			"start it with `heapdump run`, or with -XX:+HeapDumpOnOutOfMemoryError",
			"it cannot dump itself in its OutOfMemoryError hook");
	return listener_check(vm, event, route_trust(options));
}

bool route_only_yama_objects(const struct vm *vm)
{
	// We could read its maps, so all other checks have passed.
	return vm->unreadable && !vm->memory.read && vm->unreadable->status == EXIT_DENIED &&
	       yama_ptrace_scope() == 1 && vm->process->uid == geteuid() &&
	       process_shares_namespace(vm->process, "pid");
}

struct error *route_to_jvm(const struct vm *vm, const struct dump_options *options,
			   const struct oom_event *event, struct error *obstacle,
			   struct strategy *ret)
{
	if (options->method != METHOD_AUTO)
		return obstacle;
	struct error *silence = check_attach(vm, options, event);
	if (silence) {
		// For want of permission, the obstacle's own remedy is the better one.
		if (obstacle->status != EXIT_DENIED)
			obstacle = error_with_remedy(obstacle, "%s, so %s", silence->cause,
						     silence->remedy);
		else if (listener_is_in_doubt(vm))
			obstacle = error_with_remedy(obstacle, "%s; or, since %s, %s",
						     obstacle->remedy, silence->cause,
						     silence->remedy);
		error_discard(silence);
		return obstacle;
	}
	if (options->redact)
		return error_with_remedy(
			obstacle,
			"pass --method jvm, which puts the unredacted dump on disk for a moment");
	*ret = (struct strategy){ .method = METHOD_JVM };
	TEXT_COPY(ret->reason, obstacle->cause);
	error_discard(obstacle);
	return NULL;
}

struct error *route_choose(const struct vm *vm, const struct dump_options *options,
			   const struct oom_event *event, uint64_t own_memory,
			   bool may_ask_admission, struct route *ret)
{
	*ret = (struct route){ 0 };
	if (options->method == METHOD_JVM || options->all) {
		struct error *silence = check_attach(vm, options, event);
		ret->strategy.method = METHOD_JVM;
		TEXT_COPY(ret->strategy.reason,
			  options->method == METHOD_JVM
				  ? ""
				  : "only the JVM can list unreachable objects");
		return silence ? error_with_context(silence, "cannot use --method jvm on JVM %d",
						    vm->process->pid)
			       : NULL;
	}
	struct error *obstacle = vm->unreadable ? error_copy(vm->unreadable) : await_untraced(vm);
	if (!obstacle) {
		struct strategy_needs needs = { options->method, own_memory, *event };
		return strategy_choose(vm, &needs, &ret->strategy);
	}
	if (may_ask_admission && route_only_yama_objects(vm)) {
		struct error *silence = check_attach(vm, options, event);
		ret->needs_admission = !silence;
		error_discard(silence);
	}
	if (!ret->needs_admission)
		return route_to_jvm(vm, options, event, obstacle, &ret->strategy);
	error_discard(obstacle);
	ret->strategy.method = options->method == METHOD_AUTO ? METHOD_FORK : options->method;
	return NULL;
}
