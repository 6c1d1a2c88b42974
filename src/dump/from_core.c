#include "dump/from_core.h"

#include "base/text.h"
#include "dump/from_outside.h"
#include "hotspot/arch/frames.h"
#include "hotspot/vm/safepoint.h"

static struct error *read_moment(const struct core *core, const struct vm *vm, struct moment *ret)
{
	bool torn;
	TRY(phase_is_torn(vm, &torn));
	if (torn)
		return error_create(EXIT_FAILED,
				    "take another core, at a moment when the JVM is not collecting",
				    "%s was taken inside a garbage collection (GC) or a class "
				    "redefinition, so its heap is half changed",
				    core->path);
	enum vm_phase phase;
	struct phase_probe probe = phase_probe_start(vm);
	TRY(phase_read(&probe, true, &phase));
	ret->outside_safepoint = phase != PHASE_STILL;
	VECTOR_FOR_EACH (thread, &core->threads) {
		struct thread_registers registers;
		if (arch_decode_registers(thread->registers, thread->registers_size,
					  thread->vectors, thread->vectors_size, &registers))
			TRY(VECTOR_PUSH(&ret->threads, registers));
	}
	return NULL;
}

static struct error *dump_vm(struct task *task, const struct core *core, const struct vm *vm,
			     struct moment *moment)
{
	struct dump_summary *summary = task->summary;
	summary->jvm = vm->identity;
	summary->event = vm_read_hook(vm);
	TRY(read_moment(core, vm, moment));
	summary->strategy.method = METHOD_CORE;
	if (moment->outside_safepoint)
		TEXT_COPY(summary->strategy.halted, "the core was taken there");
	TRY(budget_fit(vm, task->options->workers, &task->budget));
	TRY(task_open_output(task));
	struct error *error = dump_from_image(task, vm, moment);
	if (error && error->misread)
		error = error_with_remedy(error, "the core may be damaged or filtered: see "
						 "/proc/PID/coredump_filter in core(5)");
	return task_close_output(task, error);
}

struct error *dump_from_core(struct task *task)
{
	struct core core;
	struct vm vm;
	struct moment moment = { 0 };
	struct error *error = core_open(task->options->core, task->options->sysroot, &core);
	if (!error)
		error = vm_open_core(&core, &vm);
	if (!error) {
		error = dump_vm(task, &core, &vm, &moment);
		vm_close(&vm);
	}
	VECTOR_FREE(&moment.threads);
	core_close(&core);
	return error;
}
