// Shenandoah, generational or not. A moved object leaves its new address in its old header.
#pragma once

#include "hotspot/gc/collector.h"

extern const struct collector SHENANDOAH_COLLECTOR;
