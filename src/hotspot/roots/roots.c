#include "hotspot/roots/roots.h"

#include "hotspot/stacks/threads.h"
#include "hotspot/stacks/walk.h"

// The JDK marks the thread that ran out of memory with this frame, and analysers look for it.
static void report_failure_frame(struct walk *walk)
{
	struct names *names = &walk->classes->names;
	const struct java_class *class = class_by_name(walk->classes, "java/lang/OutOfMemoryError");
	uint64_t constructor =
		class ? method_find(walk->reader, names, class->klass, "<init>", "()V") : 0;
	if (constructor) {
		struct method method = walk_read_method(walk, constructor);
		walk_report_frame(walk, &method, 0);
	}
}

static void visit_handle_area(struct walk *walk, void *context)
{
	(void)context;
	handle_area_visit(walk->reader, walk->thread.address, walk_internal_slots(walk));
}

static void visit_thread(struct walk *walk, uint64_t thread)
{
	static const enum vm_entry references[] = {
		VM_THREAD_PENDING_EXCEPTION,
		VM_THREAD_ASYNC_EXCEPTION,
		VM_THREAD_THROWN_EXCEPTION,
		VM_THREAD_VM_RESULT,
	};
	struct reader *reader = walk->reader;
	struct address_range stack = thread_stack(reader, thread);
	walk->thread = (struct thread_walk){
		.address = thread,
		.colours = colours_of_stack(reader, thread),
		.awaited = { walk_monitor_object(walk,
						 read_field(reader, thread, VM_THREAD_ENTERING)),
			     walk_monitor_object(walk,
						 read_field(reader, thread, VM_THREAD_WAITING)) },
		.stack_start = stack.start,
		.stack_end = stack.end,
		.continuation = vm_layout(reader)->has_continuations
					? read_field(reader, thread, VM_THREAD_CONTINUATION)
					: 0,
	};
	// The innermost frames are those of a virtual thread, if one is mounted.
	uint64_t object = read_handle_field(reader, thread, VM_THREAD_OBJECT),
		 mounted = walk_mounted_thread(walk);
	walk->thread.carrier = mounted ? object : 0;
	walk_report_thread(walk, mounted ? mounted : object);
	uint64_t owner = vm_has(reader, VM_THREAD_OWNER_ID)
				 ? read_field(reader, thread, VM_THREAD_OWNER_ID)
				 : thread;
	reader_fail(reader, index_map_put(&walk->serial_by_owner, owner, walk->thread.serial));
	if (walk->moment->failed_stack_address > stack.start &&
	    walk->moment->failed_stack_address < stack.end)
		report_failure_frame(walk);
	if (walk->moment->outside_safepoint)
		walk_halted_stack(walk);
	else
		walk_stack(walk);
	if (walk->thread.carrier) // its frames could not be found
		walk_report_thread(walk, walk->thread.carrier);
	for (size_t i = 0; i < COUNT_OF(references); i++)
		walk_report_internal(
			walk, walk_resolve_newest(walk, read_field(reader, thread, references[i])));
	if (!walk->thread.unverified || walk_rehearse(walk, visit_handle_area, NULL))
		visit_handle_area(walk, NULL);
}

// Gives the number of threads that were running.
static uint32_t visit_threads(struct walk *walk)
{
	u64_vector threads = { 0 };
	uint32_t running = 0;
	threads_list(walk->reader, &threads);
	VECTOR_FOR_EACH (thread, &threads) {
		visit_thread(walk, *thread);
		running += walk->thread.unverified;
	}
	VECTOR_FREE(&threads);
	walk->thread = (struct thread_walk){ 0 };
	return running;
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

struct walk *roots_begin(struct reader *reader, const struct vm *vm, struct class_table *classes,
			 const struct moment *moment, const struct root_visitor *visitor,
			 void *context)
{
	struct walk *walk = malloc(sizeof(*walk));
	if (!walk) {
		reader_fail(reader, error_out_of_memory());
		return NULL;
	}
	*walk = (struct walk){ .reader = reader,
			       .vm = vm,
			       .classes = classes,
			       .moment = moment,
			       .visitor = visitor,
			       .context = context };
	code_cache_read(reader, &walk->code);
	walk_prepare_loom(walk);
	return walk;
}

uint32_t roots_visit(struct walk *walk)
{
	if (!walk)
		return 0;
	uint32_t running = visit_threads(walk);
	walk_monitors(walk);
	walk_globals(walk);
	visit_classes(walk);
	return running;
}

void roots_visit_heap_stack(struct walk *walk, uint64_t owner)
{
	if (walk)
		walk_heap_stack(walk, owner);
}

void roots_end(struct walk *walk)
{
	if (!walk)
		return;
	index_map_deinit(&walk->reported_internal);
	index_map_deinit(&walk->reported_monitors);
	index_map_deinit(&walk->serial_by_owner);
	index_map_deinit(&walk->mounted);
	index_map_deinit(&walk->slot_map_by_bytecode);
	VECTOR_FOR_EACH (map, &walk->slot_maps)
		free(map->is_reference);
	VECTOR_FREE(&walk->slot_maps);
	index_map_deinit(&walk->method_by_address);
	index_map_deinit(&walk->line_by_bytecode);
	VECTOR_FREE(&walk->methods);
	free(walk);
}
