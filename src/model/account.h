// Where a JVM's memory is. It holds nothing of that memory's contents. All sizes are in bytes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_ACCOUNT_GROUPS 64

enum memory_kind {
	MEMORY_HEAP,
	MEMORY_COLLECTOR,
	MEMORY_CLASSES,
	MEMORY_CODE,
	MEMORY_STACKS,
	MEMORY_MALLOC_USED,
	MEMORY_MALLOC_FREE,
	MEMORY_MALLOC_UNREAD, // of another allocator, or past a fault
	MEMORY_LIBRARIES,     // their variables
	MEMORY_FILES,
	MEMORY_SHARED,
	MEMORY_REST,
	MEMORY_UNSPLIT, // all that is private, if the JVM was not read
	MEMORY_KIND_COUNT
};

// What the JVM's cgroup is charged for besides, and cannot reclaim.
enum charge {
	CHARGE_PROCESSES,
	CHARGE_TMPFS,
	CHARGE_KERNEL,
	CHARGE_COUNT
};

// What leads to a group's blocks.
enum group_kind {
	GROUP_OF_FIELD,
	GROUP_OF_JVM,
	GROUP_OF_LIBRARY,
	GROUP_OF_NOBODY,
	GROUP_KIND_COUNT
};

// Blocks from malloc.
struct block_group {
	enum group_kind kind;
	bool is_approximate; // it shares blocks with others
	uint64_t count;	     // of the blocks that the others hang from
	uint64_t allocated, resident;
	uint64_t block_size; // if that alone tells them apart; else 0
	char library[64];
	char name[192]; // a Java field, as "Class.field" in the VM's spelling, or a C++ class
};

enum account_source {
	ACCOUNT_NONE,
	ACCOUNT_FROM_PROC,
	ACCOUNT_FROM_IMAGE,
	ACCOUNT_FROM_CORE, // which cannot tell what was resident, only what is not zero
	ACCOUNT_SOURCE_COUNT
};

// Why the owners of blocks are unknown.
enum owner_gap {
	GAP_NONE,
	GAP_METHOD,
	GAP_ALLOCATOR,
	GAP_BLOCKS,
	GAP_MEMORY,
	GAP_TIME,
	GAP_SMALL,
	GAP_FAULT,
	OWNER_GAP_COUNT
};

enum account_figure {
	MALLOC_ALLOCATED, // these two whether resident or not
	MALLOC_FREE,
	MALLOC_TRIMMABLE,
	MALLOC_ARENAS,
	MALLOC_FAULTS,
	SWAPPED, // and counted as resident
	ACCOUNT_FIGURE_COUNT
};

struct account {
	enum account_source source;
	uint64_t resident[MEMORY_KIND_COUNT];
	uint64_t charges[CHARGE_COUNT]; // zero without a limit
	uint64_t figures[ACCOUNT_FIGURE_COUNT];
	char allocator[16];
	enum owner_gap gap;
	size_t group_count;
	struct block_group groups[MAX_ACCOUNT_GROUPS]; // the largest first
};

static inline uint64_t account_resident(const struct account *account)
{
	uint64_t sum = 0;
	for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
		sum += account->resident[kind];
	return sum;
}

static inline uint64_t account_other_charges(const struct account *account)
{
	return account->charges[CHARGE_PROCESSES] + account->charges[CHARGE_TMPFS] +
	       account->charges[CHARGE_KERNEL];
}
