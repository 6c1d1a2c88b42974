#include "native/totals.h"

#include "base/numbers.h"
#include "hotspot/gc/backing.h"
#include "os/proc/cgroup.h"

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
	// ZGC's heap is charged once, but resident by the kernel's count for each of its mappings.
	resident[MEMORY_HEAP] = backing_size(jvm);
	resident[MEMORY_SHARED] = subtract_or_zero(
		sizes.shared, resident[MEMORY_HEAP] ? backing_mapped_size(jvm) : 0);
	read_charges(jvm, sizes.anonymous, ret);
}
