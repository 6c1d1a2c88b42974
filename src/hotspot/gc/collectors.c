#include "hotspot/gc/collectors.h"

#include "hotspot/gc/pausing.h"
#include "hotspot/gc/shenandoah.h"
#include "hotspot/gc/zgc.h"

static const struct {
	enum vm_entry flag;
	const struct collector *collector;
} choices[] = {
	{ VM_USE_G1, &G1_COLLECTOR },
	{ VM_USE_PARALLEL, &PARALLEL_COLLECTOR },
	{ VM_USE_PARALLEL_OLD, &PARALLEL_COLLECTOR },
	{ VM_USE_CMS, &CMS_COLLECTOR },
	{ VM_USE_EPSILON, &EPSILON_COLLECTOR },
	{ VM_USE_SHENANDOAH, &SHENANDOAH_COLLECTOR },
	{ VM_USE_Z, &Z_COLLECTOR },
};

const struct collector *collectors_find(struct reader *reader)
{
	for (size_t i = 0; i < COUNT_OF(choices); i++)
		if (read_static(reader, choices[i].flag))
			return choices[i].collector;
	return &SERIAL_COLLECTOR; // for which JDK 8 may set no flag
}
