// The collectors that move objects only in a pause, so that every reference is an address.
#pragma once

#include "hotspot/gc/collector.h"

extern const struct collector G1_COLLECTOR, PARALLEL_COLLECTOR, SERIAL_COLLECTOR, CMS_COLLECTOR,
	EPSILON_COLLECTOR;
