#include "dump/choose/methods.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "os/proc/access.h"

#define TRACER_PATIENCE (300 * MILLISECOND)

static const struct method methods[] = {
	{ .choice = METHOD_FORK, .hold = &FORK_HOLD, .copies_pages = true },
	{ .choice = METHOD_PROTECT, .hold = &PROTECT_HOLD, .copies_pages = true },
	{ .choice = METHOD_FREEZE, .hold = &FREEZE_HOLD },
	{ .choice = METHOD_JVM },
};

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

enum trust methods_trust(const struct dump_options *options)
{
	return options->method == METHOD_JVM ? TRUST_USER : TRUST_LAUNCHER;
}

struct error *methods_check_attach(const struct vm *vm, const struct dump_options *options,
				   const struct oom_event *event)
{
	if (vm_read_hook(vm).happened)
		return error_create(
			EXIT_NO_JVM,
			"start it with `heapdump run`, or with -XX:+HeapDumpOnOutOfMemoryError",
			"it cannot dump itself in its OutOfMemoryError hook");
	return listener_check(vm, event, methods_trust(options));
}

// As the last resort, its refusal is a remedy added to the `obstacle` of the others.
static struct error *check_jvm(const struct situation *situation, const struct error *obstacle)
{
	const struct vm *vm = situation->vm;
	struct error *silence =
		methods_check_attach(vm, situation->options, &situation->needs.event);
	if (!obstacle)
		return silence ? error_with_context(silence, "cannot use --method jvm on JVM %d",
						    vm->process->pid)
			       : NULL;
	if (!silence && !situation->options->redact)
		return NULL;
	struct error *error = error_copy(obstacle);
	if (!silence)
		return error_with_remedy(
			error,
			"pass --method jvm, which puts the unredacted dump on disk for a moment");
	// For want of permission, the obstacle's own remedy is the better one.
	if (error->status != EXIT_DENIED)
		error = error_with_remedy(error, "%s, so %s", silence->cause, silence->remedy);
	else if (listener_is_in_doubt(vm))
		error = error_with_remedy(error, "%s; or, since %s, %s", error->remedy,
					  silence->cause, silence->remedy);
	error_discard(silence);
	return error;
}

static struct error *check(struct situation *situation, const struct method *method,
			   const struct condition *condition, const struct error *obstacle)
{
	situation->caveat = NULL;
	if (!method->hold)
		return check_jvm(situation, obstacle);
	if (situation->unreadable)
		return error_copy(situation->unreadable);
	return method->hold->check ? method->hold->check(situation->vm, condition,
							 &situation->needs, &situation->caveat)
				   : NULL;
}

static bool is_allowed(const struct situation *situation, const struct method *method)
{
	const struct dump_options *options = situation->options;
	const struct collector *collector = situation->vm->collector;
	if (options->method != METHOD_AUTO)
		return options->method == method->choice;
	// Each collector has one of these two.
	if (method->choice == (collector && collector->shares_heap ? METHOD_FORK : METHOD_PROTECT))
		return false;
	return !options->all || !method->hold;
}

// Takes `obstacle`, which says why no earlier method will do.
static struct error *choose_from(struct situation *situation, const struct method *method,
				 struct error *obstacle, struct decision *decision,
				 const struct method **ret)
{
	const struct dump_options *options = situation->options;
	for (; method < methods + COUNT_OF(methods); method++) {
		if (!is_allowed(situation, method))
			continue;
		struct error *error = check(situation, method, &decision->condition, obstacle);
		if (error) {
			log_note("not the method %s: %s", METHOD_NAMES[method->choice],
				 error->cause);
			error_free(obstacle);
			obstacle = error;
			continue;
		}
		bool for_all = options->all && options->method == METHOD_AUTO;
		decision->method = method->choice;
		TEXT_COPY(decision->reason, obstacle  ? obstacle->cause
					    : for_all ? "only the JVM can list unreachable objects"
						      : "");
		if (!method->hold)
			decision->condition = (struct condition){ 0 };
		log_note("chose the method %s", METHOD_NAMES[method->choice]);
		error_free(obstacle);
		*ret = method;
		return NULL;
	}
	return obstacle;
}

struct error *methods_choose(struct situation *situation, struct decision *decision,
			     const struct method **ret)
{
	const struct vm *vm = situation->vm;
	*decision = (struct decision){ 0 };
	if (!dump_asks_for_jvm(situation->options)) {
		situation->unreadable =
			vm->unreadable ? error_copy(vm->unreadable) : await_untraced(vm);
		if (!situation->unreadable)
			decision->condition = situation->is_guessed
						      ? (struct condition){ .may_ask = true }
						      : condition_of(vm, &situation->needs.event);
	}
	return choose_from(situation, methods, NULL, decision, ret);
}

struct error *methods_fall_back(struct situation *situation, struct error *error,
				struct decision *decision, const struct method **method)
{
	// Some layout is not as we know it, so no other way of holding the JVM would help.
	if (error->misread)
		situation->unreadable = error_first(situation->unreadable, error_copy(error));
	return choose_from(situation, *method + 1, error, decision, method);
}

void situation_deinit(struct situation *situation)
{
	error_free(situation->unreadable);
	situation->unreadable = NULL;
}
