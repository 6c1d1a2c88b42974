// ZGC from JDK 17, with one generation or two: its pages, and the state that it is in.
#pragma once

#include "hotspot/gc/collector.h"

#define Z_GRANULE_SHIFT 21
#define Z_GRANULE ((uint64_t)1 << Z_GRANULE_SHIFT) // it maps and unmaps no less

extern const struct collector Z_COLLECTOR;
