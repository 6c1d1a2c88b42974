// Inflated monitors. Frames show the locks of `synchronized`; those taken through JNI are only
// here.
#include "hotspot/stacks/walk.h"

#define MAX_MONITORS (256 * MIB)

uint64_t walk_monitor_object(struct walk *walk, uint64_t monitor)
{
	struct reader *reader = walk->reader;
	uint64_t object = monitor ? read_field(reader, monitor, VM_MONITOR_OBJECT) : 0;
	return object && vm_layout(reader)->monitors_hold_weakly
		       ? reader_resolve(reader, read_pointer(reader, object & ~(WORD - 1)),
					NO_COLOUR)
		       : object;
}

static void visit_monitor(struct walk *walk, uint64_t monitor)
{
	uint32_t serial;
	if (index_map_get(&walk->serial_by_owner,
			  read_field(walk->reader, monitor, VM_MONITOR_OWNER), &serial))
		walk_report_monitor(walk, walk_monitor_object(walk, monitor), serial);
}

// Up to JDK 11 they lie in blocks, whose first monitor only links to the next block.
static void visit_blocks(struct walk *walk)
{
	struct reader *reader = walk->reader;
	uint64_t stride = align_up(vm_value(reader, VM_MONITOR_SIZE),
				   vm_value(reader, VM_MONITOR_PADDING)),
		 count = 0;
	struct list_guard guard = { 0 };
	for (uint64_t block = read_static(reader, VM_MONITOR_BLOCKS);
	     reader_step(reader, &guard, block, MAX_MONITORS, "list of monitors");
	     block = read_field(reader, block, VM_MONITOR_BLOCK_NEXT))
		for (uint64_t i = 1;
		     i < vm_value(reader, VM_MONITOR_BLOCK_LENGTH) &&
		     reader_expect(reader, count++ < MAX_MONITORS, "list of monitors");
		     i++)
			visit_monitor(walk, block + i * stride);
}

void walk_monitors(struct walk *walk)
{
	struct reader *reader = walk->reader;
	if (!vm_has(reader, VM_MONITORS)) {
		visit_blocks(walk);
		return;
	}
	uint64_t monitor = read_field(reader, vm_value(reader, VM_MONITORS), VM_MONITORS_HEAD);
	for (struct list_guard guard = { 0 };
	     reader_step(reader, &guard, monitor, MAX_MONITORS, "list of monitors");
	     monitor = read_field(reader, monitor, VM_MONITOR_NEXT))
		visit_monitor(walk, monitor);
}
