#include "native/totals.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/proc/cgroup.h"
#include "os/proc/maps.h"

#define Z_HEAP_FILE "/memfd:java_heap ("
#define EARLY_DESCRIPTORS 64 // the JVM opens that file before any of the program's
#define STAT_BLOCK 512

// ZGC keeps its heap in a file in memory, all of which is charged. 0 under other collectors.
static uint64_t z_heap_size(const struct process *jvm)
{
	for (int file = 0; file < EARLY_DESCRIPTORS; file++) {
		char name[16], target[sizeof(Z_HEAP_FILE)] = "";
		struct stat status;
		snprintf(name, sizeof(name), "fd/%d", file);
		if (readlinkat(jvm->directory, name, target, sizeof(target) - 1) > 0 &&
		    strcmp(target, Z_HEAP_FILE) == 0 &&
		    fstatat(jvm->directory, name, &status, 0) == 0)
			return (uint64_t)status.st_blocks * STAT_BLOCK;
	}
	return 0;
}

// It may be mapped three times, and is then resident three times by the kernel's count.
static uint64_t z_heap_mapped(const struct process *jvm)
{
	struct maps maps;
	uint64_t size = 0;
	error_discard(maps_read(jvm, &maps));
	VECTOR_FOR_EACH (mapping, &maps.all)
		size += text_starts_with(mapping->path, Z_HEAP_FILE) ? mapping->end - mapping->start
								     : 0;
	maps_deinit(&maps);
	return size;
}

static void read_charges(const struct process *jvm, uint64_t anonymous, struct account *account)
{
	struct cgroup_memory cgroup;
	struct cgroup_charges all;
	if (cgroup_memory_open(jvm, &cgroup) && cgroup_memory_charges(&cgroup, &all)) {
		account->charges[CHARGE_PROCESSES] = subtract_or_zero(all.anonymous, anonymous);
		account->charges[CHARGE_TMPFS] =
			subtract_or_zero(all.shared, account->resident[MEMORY_SHARED] +
							     account->resident[MEMORY_HEAP]);
		account->charges[CHARGE_KERNEL] = all.kernel;
	}
	cgroup_memory_close(&cgroup);
}

void totals_read(const struct process *jvm, struct account *ret)
{
	struct resident_sizes sizes;
	*ret = (struct account){ .gap = GAP_METHOD };
	if (!process_resident_sizes(jvm, &sizes))
		return;
	uint64_t *resident = ret->resident;
	ret->source = ACCOUNT_FROM_PROC;
	ret->figures[SWAPPED] = sizes.swapped;
	resident[MEMORY_UNSPLIT] = sizes.anonymous + sizes.swapped;
	resident[MEMORY_FILES] = sizes.files;
	resident[MEMORY_HEAP] = z_heap_size(jvm);
	resident[MEMORY_SHARED] =
		subtract_or_zero(sizes.shared, resident[MEMORY_HEAP] ? z_heap_mapped(jvm) : 0);
	read_charges(jvm, sizes.anonymous, ret);
}
