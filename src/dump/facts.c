#include "dump/facts.h"

#include "base/text.h"
#include "hotspot/vm/perf_data.h"
#include "os/proc/cgroup.h"
#include "os/proc/status.h"

#define NO_LIMIT (1024 * 1024 * GIB) // a flag that is not set has 0, or nearly all bits

static uint64_t size_flag(const struct vm *vm, enum vm_entry flag)
{
	uint64_t size = 0;
	const struct vm_answer *address = &vm->entries.of[flag];
	bool is_read =
		address->present && memory_peek(&vm->memory, address->value, &size, sizeof(size));
	return is_read && size < NO_LIMIT ? size : 0;
}

// What is committed, since the limit is on that. The JVM updates it after each collection.
static uint64_t metaspace_used(const struct vm *vm)
{
	struct buffer counters = { 0 };
	bool is_read =
		vm->entries.version && perf_data_read_memory(&vm->memory, &vm->entries, &counters);
	size_t at = is_read ? perf_data_find(&counters, "sun.gc.metaspace.capacity") : 0;
	bool is_there = counters.bytes && at && at + WORD <= counters.size;
	uint64_t used = is_there ? load_u64(counters.bytes + at) : 0;
	buffer_deinit(&counters);
	return used;
}

struct jvm_facts facts_of_vm(const struct vm *vm, const struct oom_event *event, uint64_t heap_used)
{
	uint64_t heap_limit = size_flag(vm, VM_MAX_HEAP), direct = size_flag(vm, VM_MAX_DIRECT),
		 cgroup = vm->process ? cgroup_memory_limit(vm->process) : CGROUP_UNLIMITED;
	bool has_regions = strcmp(vm->identity.collector, "G1") == 0;
	struct jvm_facts facts = {
		.failed = event->happened,
		.kind = event->kind,
		.figures = { [HEAP_USED] = heap_used,
			     [HEAP_LIMIT] = heap_limit,
			     [REGION_SIZE] = has_regions ? size_flag(vm, VM_G1_REGION_SIZE) : 0,
			     [METASPACE_USED] = metaspace_used(vm),
			     [METASPACE_LIMIT] = size_flag(vm, VM_MAX_METASPACE),
			     [DIRECT_LIMIT] = direct ? direct : heap_limit,
			     [RESIDENT_SIZE] = vm->process ? process_resident_size(vm->process) : 0,
			     [CGROUP_LIMIT] = cgroup == CGROUP_UNLIMITED ? 0 : cgroup },
	};
	if (facts.figures[RESIDENT_SIZE] >= NO_LIMIT)
		facts.figures[RESIDENT_SIZE] = 0;
	TEXT_COPY(facts.message, event->message);
	TEXT_COPY(facts.jdk, vm->identity.release);
	TEXT_COPY(facts.collector, vm->identity.collector);
	return facts;
}

uint64_t facts_direct_memory(struct image *image)
{
	const struct class_table *classes = &image->classes;
	const struct java_class *bits = class_by_name(classes, "java/nio/Bits");
	const struct field *value = class_find_field(
		classes, class_by_name(classes, "java/util/concurrent/atomic/AtomicLong"), "value");
	uint64_t used = 0;
	for (size_t i = 0; bits && value && i < bits->statics.count; i++) {
		const struct static_field *field = &bits->statics.items[i];
		const char *name = names_text(&classes->names, field->name);
		if (field->type == TYPE_REFERENCE && field->value &&
		    (strcmp(name, "TOTAL_CAPACITY") == 0 || strcmp(name, "totalCapacity") == 0))
			memory_peek(image->memory, field->value + value->offset, &used,
				    sizeof(used));
	}
	return used;
}
