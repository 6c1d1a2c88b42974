#include "dump/dump.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "dump/by_jvm/from_jvm.h"
#include "dump/choose/admission.h"
#include "dump/choose/census.h"
#include "dump/choose/methods.h"
#include "dump/facts.h"
#include "dump/from_outside.h"
#include "hotspot/vm/vm_core.h"
#include "hotspot/vm/vm_guess.h"
#include "hotspot/vm/vm_live.h"
#include "native/totals.h"
#include "os/attach/agent_file.h"
#include "os/proc/access.h"
#include "os/proc/turn.h"
#include "output/name.h"

#define MOST_TRIES 3 // of one method

static const char ADMITTED[] = "admitted by the JVM through attach, since Yama forbids tracing";
static const char UNSEEN[] = "or another method, for a reason that only its memory would show";

// Either may be empty, or the decision's own reason.
static void set_reasons(struct decision *decision, const char *first, const char *second)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s%s%s", first, *first && *second ? "; " : "", second);
	TEXT_COPY(decision->reason, buffer_text(&text));
	buffer_deinit(&text);
}

static void add_reason(struct decision *decision, const char *reason)
{
	set_reasons(decision, reason, decision->reason);
}

// Of an output in memory, by how the heaps of services compress.
static uint64_t likely_output_size(const struct task *task)
{
	if (!task->output.memory_left)
		return 0;
	uint64_t used = task->footprint.extent.heap_used;
	return min_u64(task->output.memory_left, task->options->level ? used / 2 : 2 * used);
}

static struct error *size_up(struct task *task, const struct vm *vm)
{
	const struct dump_options *options = task->options;
	struct dump_summary *summary = task->summary;
	summary->jvm = vm->identity;
	if (!summary->event.happened)
		summary->event = vm_read_hook(vm);
	// The census before an analysis reads the heap, whatever the method.
	bool is_read = !vm->unreadable && !options->written_by_jvm &&
		       (options->analysis.object_cost || !dump_asks_for_jvm(options));
	TRY(footprint_fit(is_read ? vm : NULL, options->workers, &task->footprint));
	task->facts =
		facts_of_vm(vm, &summary->event, is_read ? task->footprint.extent.heap_used : 0);
	task->facts.crossing = options->crossing;
	return NULL;
}

enum purpose {
	TO_DUMP,
	TO_FORETELL,
	TO_GUESS, // with a stand-in for the VM
};

// Call situation_deinit in any case.
static struct error *choose(struct task *task, const struct vm *vm, enum purpose purpose,
			    struct situation *situation, const struct method **ret)
{
	*situation = (struct situation){
		.vm = vm,
		.options = task->options,
		.needs = { .named = task->options->method == METHOD_AUTO
					    ? NULL
					    : METHOD_NAMES[task->options->method],
			   .trusts_filter = task->options->trusts_filter,
			   .foretells = purpose != TO_DUMP,
			   .own_memory = task->footprint.needed + likely_output_size(task),
			   .must_stop_growth = task->options->crossing.is_urgent,
			   .event = task->summary->event },
		.is_guessed = purpose == TO_GUESS,
	};
	struct error *error = methods_choose(situation, &task->summary->decision, ret);
	if (error && task->summary->event.happened && admission_could_help(vm))
		return admission_advise(vm->process, error);
	return error;
}

// `*ret` says what could still write the whole dump.
static struct error *attempt(struct task *task, const struct situation *situation,
			     const struct method *method, enum outlook *ret)
{
	const struct vm *vm = situation->vm;
	*ret = NOTHING_HELPS;
	TRY(task_take_turn(task, vm->process));
	totals_read(vm->process, &task->account);
	if (!method->hold)
		return dump_from_jvm(task, vm);
	uint64_t room = task->output.memory_left;
	if (room && method->copies_pages) // those come first
		task->output.memory_left =
			max_u64(likely_output_size(task) + 1,
				subtract_or_zero(room, process_resident_size(vm->process)));
	struct error *error = dump_from_outside(task, vm, method->hold, &situation->needs, ret);
	task->output.memory_left = room;
	if (!error || (*ret != NOTHING_HELPS && !task_rewind_output(task)))
		*ret = NOTHING_HELPS;
	else if (error->misread && task->stage != STAGE_WRITING && *ret == NOTHING_HELPS)
		*ret = ANOTHER_METHOD_MAY_HELP;
	return error;
}

static struct error *write_by_first_that_works(struct task *task, struct situation *situation,
					       const struct method *method)
{
	TRY(census_check(task, situation->vm));
	for (unsigned tries = 1;;) {
		enum outlook outlook;
		struct error *error = attempt(task, situation, method, &outlook);
		if (outlook == ANOTHER_TRY_MAY_HELP && tries++ < MOST_TRIES) {
			log_note("trying again: %s", error->cause);
			error_free(error);
			continue;
		}
		if (outlook == NOTHING_HELPS || situation->needs.named)
			return error;
		TRY(methods_fall_back(situation, error, &task->summary->decision, &method));
	}
}

// A JVM that cannot be dumped is refused before we wait for a FIFO's reader.
static struct error *choose_and_write(struct task *task, const struct vm *vm)
{
	struct situation situation;
	const struct method *method;
	struct error *error = choose(task, vm, TO_DUMP, &situation, &method);
	if (!error)
		error = task_open_output(task);
	if (!error && task->output.memory_left && method->copies_pages) {
		situation_deinit(&situation);
		// Again, with what the output takes.
		error = choose(task, vm, TO_DUMP, &situation, &method);
	}
	if (!error)
		error = write_by_first_that_works(task, &situation, method);
	situation_deinit(&situation);
	return error;
}

static struct error *write_as_admitted(struct task *task, struct process *process)
{
	TRY(task_poll(task));
	struct vm vm;
	TRY(vm_open(process, &vm));
	struct error *error = size_up(task, &vm);
	if (!error)
		error = choose_and_write(task, &vm);
	if (!vm.unreadable)
		add_reason(&task->summary->decision, ADMITTED);
	vm_close(&vm);
	return error;
}

static struct error *write_after_admission(struct task *task, const struct vm *closed)
{
	struct process process = *closed->process;
	TRY(task_open_output(task));
	task->keeps_turn = true; // the JVM admits one process at a time
	// If this fails we are kept out as before, and the JVM may still dump itself.
	error_discard(admission_request(task, closed));
	struct error *error = write_as_admitted(task, &process);
	admission_return(&process);
	return error;
}

static struct error *take_own_dump(struct task *task, const struct vm *vm)
{
	struct decision *decision = &task->summary->decision;
	decision->method = METHOD_JVM;
	TEXT_COPY(decision->reason, vm->unreadable ? vm->unreadable->cause : "");
	TRY(task_open_output(task));
	totals_read(vm->process, &task->account);
	return dump_from_jvm_file(task, vm->process, task->options->written_by_jvm);
}

static struct error *dump_vm(struct task *task, const struct vm *vm)
{
	TRY(size_up(task, vm));
	if (task->options->written_by_jvm)
		return take_own_dump(task, vm);
	return admission_is_needed(task, vm) ? write_after_admission(task, vm)
					     : choose_and_write(task, vm);
}

// Whether it would load the agent. Only putting that in place tells if it has a place.
static bool would_admit(const struct vm *vm)
{
	if (vm_may_have_option(vm->process, "-EnableDynamicAgentLoading"))
		return false;
	struct agent_file agent;
	struct error *error = agent_file_install(vm->process, &agent);
	error_discard(error);
	return !error;
}

static struct error *foresee_admitted(struct task *task, const struct vm *closed)
{
	struct vm vm;
	struct situation situation;
	const struct method *method;
	struct decision *decision = &task->summary->decision;
	TRY(vm_open_guessed(closed, &vm));
	struct error *error = choose(task, &vm, TO_GUESS, &situation, &method);
	situation_deinit(&situation);
	TRY(error);
	if (situation.caveat)
		add_reason(decision, situation.caveat);
	set_reasons(decision, decision->reason, UNSEEN);
	add_reason(decision, ADMITTED);
	return NULL;
}

static struct error *foresee_vm(struct task *task, const struct vm *vm)
{
	struct decision *decision = &task->summary->decision;
	TRY(size_up(task, vm));
	if (admission_is_needed(task, vm) && would_admit(vm))
		return foresee_admitted(task, vm);
	struct situation situation;
	const struct method *method;
	struct error *error = choose(task, vm, TO_FORETELL, &situation, &method);
	situation_deinit(&situation);
	TRY(error);
	if (!method->hold && admission_could_help(vm))
		TRY(dump_from_jvm_foresee(task, vm));
	if ((decision->condition.may_ask || !method->hold) && listener_is_in_doubt(vm))
		add_reason(decision,
			   method->hold ? "halted, if the program has taken SIGQUIT for itself"
					: "or none, if the program has taken SIGQUIT for itself");
	if (situation.caveat)
		add_reason(decision, situation.caveat);
	return census_check(task, vm);
}

static struct error *dump_vm_in_core(struct task *task, const struct vm *vm)
{
	enum outlook outlook;
	task->summary->decision.method = METHOD_CORE;
	TRY(size_up(task, vm));
	TRY(task_open_output(task));
	return dump_from_outside(task, vm, &CORE_HOLD, &(struct hold_needs){ 0 }, &outlook);
}

static struct error *dump_from_core(struct task *task)
{
	struct core core;
	struct vm vm;
	struct error *error = core_open(task->options->core, task->options->sysroot, &core);
	if (!error)
		error = vm_open_core(&core, &vm);
	if (!error) {
		error = dump_vm_in_core(task, &vm);
		vm_close(&vm);
	}
	core_close(&core);
	return error;
}

static struct error *with_vm(struct task *task,
			     struct error *(*action)(struct task *task, const struct vm *vm))
{
	struct process process;
	struct vm vm;
	TRY(process_open(task->options->pid, &process));
	struct error *error = task_take_turn(task, &process);
	if (!error)
		error = footprint_check_least();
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
	if (error)
		vm_guess_main_class(&process, &task->summary->jvm);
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
	error = task_close_output(&task, error);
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
		ret->decision = (struct decision){ 0 };
	dump_summary_set_error(ret, error);
	return error;
}
