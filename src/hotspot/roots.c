#include "hotspot/roots.h"

#include "hotspot/storages.h"
#include "hotspot/threads.h"
#include "hotspot/walk.h"

#define MAX_MONITORS (256 * MIB)

static uint64_t monitor_object(struct reader *reader, uint64_t monitor)
{
	return monitor ? read_handle_field(reader, monitor, VM_MONITOR_OBJECT) : 0;
}

// The JDK marks the thread that ran out of memory with this frame, and analysers look for it.
static void report_failure_frame(struct walk *walk)
{
	struct names *names = &walk->classes->names;
	const struct java_class *class = class_by_name(walk->classes, "java/lang/OutOfMemoryError");
	uint64_t constructor =
		class ? method_find(walk->reader, names, class->klass, "<init>", "()V") : 0;
	if (constructor) {
		struct method method = method_read(walk->reader, names, constructor);
		walk_report_frame(walk, &method, 0);
	}
}

static void visit_handle_area(struct walk *walk, void *context)
{
	(void)context;
	handle_area_visit(walk->reader, walk->thread.address, walk_internal_slots(walk));
}

static void visit_thread(struct walk *walk, uint64_t thread, uint32_t *last_serial)
{
	static const enum vm_entry references[] = {
		VM_THREAD_PENDING_EXCEPTION,
		VM_THREAD_ASYNC_EXCEPTION,
		VM_THREAD_THROWN_EXCEPTION,
		VM_THREAD_VM_RESULT,
	};
	struct reader *reader = walk->reader;
	uint64_t object = read_handle_field(reader, thread, VM_THREAD_OBJECT);
	uint64_t stack_end = read_field(reader, thread, VM_THREAD_STACK_BASE);
	walk->thread = (struct thread_walk){
		.address = thread,
		.serial = object ? ++*last_serial : 0,
		.depth = NO_FRAME,
		.awaited = { monitor_object(reader, read_field(reader, thread, VM_THREAD_ENTERING)),
			     monitor_object(reader,
					    read_field(reader, thread, VM_THREAD_WAITING)) },
		.stack_start = stack_end - read_field(reader, thread, VM_THREAD_STACK_SIZE),
		.stack_end = stack_end,
	};
	if (object && !reader->error)
		reader_fail(reader, walk->visitor->thread(walk->context, (struct oop){ object },
							  walk->thread.serial));
	reader_fail(reader, index_map_put(&walk->serial_by_thread, thread, walk->thread.serial));
	if (walk->moment->failed_stack_address > walk->thread.stack_start &&
	    walk->moment->failed_stack_address < stack_end)
		report_failure_frame(walk);
	if (walk->moment->outside_safepoint)
		walk_halted_stack(walk);
	else
		walk_stack(walk);
	for (size_t i = 0; i < COUNT_OF(references); i++)
		walk_report_internal(walk, read_field(reader, thread, references[i]));
	if (!walk->thread.unverified || walk_rehearse(walk, visit_handle_area, NULL))
		visit_handle_area(walk, NULL);
}

// Gives the number of threads that were running.
static uint32_t visit_threads(struct walk *walk)
{
	u64_vector threads = { 0 };
	uint32_t last_serial = 0, running = 0;
	threads_list(walk->reader, &threads);
	VECTOR_FOR_EACH (thread, &threads) {
		visit_thread(walk, *thread, &last_serial);
		running += walk->thread.unverified;
	}
	VECTOR_FREE(&threads);
	walk->thread = (struct thread_walk){ 0 };
	return running;
}

// Frames show the locks of `synchronized`. Those taken through JNI are only here.
static void visit_monitors(struct walk *walk)
{
	struct reader *reader = walk->reader;
	uint64_t monitor = read_field(reader, vm_value(reader, VM_MONITORS), VM_MONITORS_HEAD);
	for (uint64_t i = 0; monitor && reader_expect(reader, i < MAX_MONITORS, "list of monitors");
	     i++, monitor = read_field(reader, monitor, VM_MONITOR_NEXT)) {
		uint32_t serial;
		if (index_map_get(&walk->serial_by_thread,
				  read_field(reader, monitor, VM_MONITOR_OWNER), &serial))
			walk_report_monitor(walk, monitor_object(reader, monitor), serial);
	}
}

static void report_jni_global(void *context, uint64_t object, uint64_t slot)
{
	struct walk *walk = context;
	reader_fail(walk->reader,
		    walk->visitor->jni_global(walk->context, (struct oop){ object }, slot));
}

static void visit_globals(struct walk *walk)
{
	struct reader *reader = walk->reader;
	storage_visit(reader, read_static(reader, VM_JNI_GLOBALS),
		      (struct slot_visitor){ report_jni_global, walk });
	u64_vector storages = { 0 };
	storages_find_strong(reader, &walk->vm->libjvm, &storages);
	VECTOR_FOR_EACH (storage, &storages)
		storage_visit(reader, *storage, walk_internal_slots(walk));
	VECTOR_FREE(&storages);
}

static void visit_classes(struct walk *walk)
{
	VECTOR_FOR_EACH (class, &walk->classes->all)
		if (class->sticky && !walk->reader->error)
			reader_fail(walk->reader,
				    walk->visitor->sticky_class(walk->context,
								(struct oop){ class->mirror }));
	VECTOR_FOR_EACH (object, &walk->classes->loader_roots)
		walk_report_internal(walk, *object);
}

uint32_t roots_visit(struct reader *reader, const struct vm *vm, struct class_table *classes,
		     const struct moment *moment, const struct root_visitor *visitor, void *context)
{
	struct walk walk = { reader, vm, classes, moment, visitor, context };
	code_cache_read(reader, &walk.code);
	uint32_t running = visit_threads(&walk);
	visit_monitors(&walk);
	visit_globals(&walk);
	visit_classes(&walk);

	index_map_deinit(&walk.reported_internal);
	index_map_deinit(&walk.reported_monitors);
	index_map_deinit(&walk.serial_by_thread);
	index_map_deinit(&walk.slot_map_by_bytecode);
	VECTOR_FOR_EACH (map, &walk.slot_maps)
		free(map->is_reference);
	VECTOR_FREE(&walk.slot_maps);
	return running;
}
