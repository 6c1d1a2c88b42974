// ZGC from JDK 17, with one generation or two: its pages, and the state that it is in.
#pragma once

#include "hotspot/gc/collector.h"

extern const struct collector Z_COLLECTOR;
