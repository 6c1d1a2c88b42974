// Which collector a JVM uses.
#pragma once

#include "hotspot/gc/collector.h"

const struct collector *collectors_find(struct reader *reader);
