#include "dump/dump.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "dump/by_jvm/from_jvm.h"
#include "dump/choose/admission.h"
#include "dump/choose/census.h"
#include "dump/choose/methods.h"
#include "dump/from_core.h"
#include "dump/from_outside.h"
#include "hold/ptrace/seccomp.h"
#include "os/proc/access.h"
#include "os/proc/turn.h"

const char *const METHOD_NAMES[] = { "auto", "fork", "freeze", "jvm", "core" };

static const char ADMITTED[] = "admitted by the JVM through attach, since Yama forbids tracing";

static void add_reason(struct strategy *strategy, const char *reason)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s%s%s", reason, *strategy->reason ? "; " : "", strategy->reason);
	TEXT_COPY(strategy->reason, buffer_text(&text));
	buffer_deinit(&text);
}

// Of an output in memory, by how the heaps of services compress.
static uint64_t likely_output_size(const struct task *task)
{
	if (!task->output.memory_room)
		return 0;
	uint64_t used = task->budget.extent.heap_used;
	return min_u64(task->output.memory_room, task->options->level ? used / 2 : 2 * used);
}

static struct error *choose(struct task *task, const struct vm *vm, bool may_ask_admission,
			    struct route *ret)
{
	struct dump_summary *summary = task->summary;
	summary->jvm = vm->identity;
	if (!summary->event.happened)
		summary->event = vm_read_hook(vm);
	const struct dump_options *options = task->options;
	// The census before an analysis reads the heap, whatever the method.
	bool is_read = !vm->unreadable && (options->analysis.object_cost ||
					   (options->method != METHOD_JVM && !options->all));
	TRY(budget_fit(is_read ? vm : NULL, options->workers, &task->budget));
	struct error *error = route_choose(vm, options, &summary->event,
					   task->budget.needed + likely_output_size(task),
					   may_ask_admission, ret);
	summary->strategy = error ? (struct strategy){ 0 } : ret->strategy;
	if (!error)
		log_note("chose the method %s%s%s", METHOD_NAMES[ret->strategy.method],
			 *ret->strategy.reason ? ": " : "", ret->strategy.reason);
	return error;
}

static struct error *write_by_method(struct task *task, const struct vm *vm)
{
	struct output *output = &task->output;
	// The pages that the JVM may copy come first.
	if (task->summary->strategy.method == METHOD_FORK && output->memory_room)
		output->memory_room = max_u64(
			likely_output_size(task) + 1,
			subtract_or_zero(output->memory_room, process_resident_size(vm->process)));
	TRY(census_check(task, vm));
	if (task->summary->strategy.method == METHOD_JVM)
		return dump_from_jvm(task, vm);
	struct error *error = dump_from_outside(task, vm);
	if (!error || !error->misread || task->stage == STAGE_WRITING)
		return error;
	// Some layout is not as we know it, and nothing has been written yet.
	TRY(route_to_jvm(vm, task->options, &task->summary->event, error,
			 &task->summary->strategy));
	return dump_from_jvm(task, vm);
}

static struct error *write_after_admission(struct task *task, const struct vm *closed)
{
	const struct process *process = closed->process;
	task->keeps_turn = true; // the JVM admits one process at a time
	// If this fails we are kept out as before, and the JVM may still dump itself.
	error_discard(admission_request(task, closed));
	TRY(task_poll(task));
	struct vm vm;
	struct route route;
	TRY(vm_open(process, &vm));
	struct error *error = choose(task, &vm, false, &route);
	if (!error)
		error = write_by_method(task, &vm);
	if (!vm.unreadable)
		add_reason(&task->summary->strategy, ADMITTED);
	vm_close(&vm);
	admission_return(process);
	return error;
}

static struct error *dump_vm(struct task *task, const struct vm *vm)
{
	const struct dump_options *options = task->options;
	struct route route = { .strategy.method = METHOD_JVM };
	struct error *error = NULL;
	if (options->written_by_jvm) {
		task->summary->jvm = vm->identity;
		TEXT_COPY(route.strategy.reason, vm->unreadable ? vm->unreadable->cause : "");
		task->summary->strategy = route.strategy;
		error = budget_fit(NULL, options->workers, &task->budget);
	} else {
		error = choose(task, vm, true, &route);
	}
	if (error)
		return task->summary->event.happened && route_only_yama_objects(vm)
			       ? admission_advise(vm->process, error)
			       : error;

	TRY(task_open_output(task));
	if (task->output.memory_room && route.strategy.method == METHOD_FORK)
		error = choose(task, vm, true, &route); // with what the output will take
	if (error)
		return task_close_output(task, error);
	if (options->written_by_jvm)
		error = dump_from_jvm_file(task, vm->process, options->written_by_jvm);
	else if (route.needs_admission)
		error = write_after_admission(task, vm);
	else
		error = write_by_method(task, vm);
	return task_close_output(task, error);
}

static struct error *foresee_vm(struct task *task, const struct vm *vm)
{
	struct route route;
	struct strategy *strategy = &task->summary->strategy;
	TRY(choose(task, vm, true, &route));
	TRY(census_check(task, vm));
	if (route.needs_admission)
		add_reason(strategy, ADMITTED);
	if (!*strategy->halted && !strategy->in_hook && listener_is_in_doubt(vm))
		add_reason(strategy,
			   strategy->method == METHOD_JVM
				   ? "or none, if the program has taken SIGQUIT for itself"
				   : "halted, if the program has taken SIGQUIT for itself");
	if (strategy->method != METHOD_FORK)
		return NULL;
	bool unsure;
	struct error *obstacle = seccomp_foresee(vm->process, vm->vm_thread, STUB_TO_FORK, &unsure);
	if (unsure)
		add_reason(strategy, "or freeze, if its seccomp filter forbids a fork");
	return strategy_avoid_fork(strategy, task->options->method, obstacle);
}

static struct error *with_vm(struct task *task,
			     struct error *(*action)(struct task *task, const struct vm *vm))
{
	struct process process;
	struct vm vm;
	TRY(process_open(task->options->pid, &process));
	struct error *error = task_take_turn(task, &process);
	if (!error)
		error = budget_check_least();
	if (!error)
		error = vm_open(&process, &vm);
	if (!error) {
		log_note("JVM %d is JDK %s, with the collector %s; %s", process.pid,
			 vm.identity.release, vm.identity.collector,
			 vm.unreadable ? vm.unreadable->cause : "it is readable");
		error = action(task, &vm);
		vm_close(&vm);
	}
	// What is left of an exiting process looks like many other faults.
	if (error && task->stage < STAGE_MARKING && error->status != EXIT_OUTPUT &&
	    process_has_exited(&process))
		error = error_first(access_exited(process.pid), error);
	turn_end(&task->turn);
	process_close(&process);
	return error;
}

struct error *dump_run(const struct dump_options *options, struct dump_summary *ret)
{
	struct task task;
	task_init(&task, options, ret);
	// If memory runs out after all, the kernel should take us and not the JVM.
	process_offer_to_oom_killer(getpid());
	struct error *error = options->core ? dump_from_core(&task) : with_vm(&task, dump_vm);
	ret->compressed = options->level > 0;
	ret->redacted = options->redact;
	ret->duration = clock_now() - task.started;
	ret->done = !error;
	dump_summary_set_error(ret, error);
	return error;
}

struct error *dump_foresee(const struct dump_options *options, struct dump_summary *ret)
{
	struct task task;
	task_init(&task, options, ret);
	struct error *error = with_vm(&task, foresee_vm);
	if (error)
		ret->strategy = (struct strategy){ 0 };
	dump_summary_set_error(ret, error);
	return error;
}

void dump_summary_set_error(struct dump_summary *summary, const struct error *error)
{
	summary->status = error ? error->status : EXIT_DONE;
	TEXT_COPY(summary->cause, error ? error->cause : "");
	TEXT_COPY(summary->remedy, error && error->remedy ? error->remedy : "");
}

struct error *dump_check_timeout(const struct dump_options *options, uint64_t started)
{
	if (!options->timeout || clock_now() - started <= options->timeout)
		return NULL;
	return error_create(EXIT_TIMEOUT, "allow more time with --timeout", "timed out after %g s",
			    (double)options->timeout / SECOND);
}
