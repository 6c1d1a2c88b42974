// A core file: it stands still already, though perhaps at a bad moment.
#include "hold/hold.h"
#include "hotspot/gc/calm.h"

static struct error *prepare(struct hold *hold)
{
	const struct vm *vm = hold->halt.vm;
	bool torn;
	TRY(phase_is_torn(vm, &torn));
	if (!torn)
		TRY(calm_is_torn(vm, &torn));
	if (!torn)
		return NULL;
	return error_create(EXIT_FAILED,
			    "take another core, at a moment when the JVM is not collecting",
			    "%s was taken inside a garbage collection (GC) or a class "
			    "redefinition, so its heap is half changed",
			    vm->core->path);
}

static struct error *capture(struct hold *hold)
{
	const struct vm *vm = hold->halt.vm;
	struct moment *moment = &hold->halt.moment;
	enum vm_phase phase;
	struct phase_probe probe = phase_probe_start(vm);
	TRY(phase_read(&probe, true, &phase));
	moment->outside_safepoint = phase != PHASE_STILL;
	if (moment->outside_safepoint)
		condition_set_halted(hold->halt.condition, "the core was taken there");
	VECTOR_FOR_EACH (thread, &vm->core->threads) {
		struct thread_registers registers;
		if (cpu_decode_registers(vm->entries.cpu, thread->registers, thread->registers_size,
					 thread->vectors, thread->vectors_size, &registers))
			TRY(VECTOR_PUSH(&moment->threads, registers));
	}
	hold->memory = vm->memory;
	return NULL;
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	VECTOR_FREE(&hold->halt.moment.threads);
	if (!error || !error->misread)
		return error;
	return error_with_remedy(error, "the core may be damaged or filtered: see "
					"/proc/PID/coredump_filter in core(5)");
}

const struct hold_method CORE_HOLD = { .prepare = prepare,
				       .capture = capture,
				       .close = close_hold };
