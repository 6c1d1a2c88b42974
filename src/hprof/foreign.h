// Tells what a file is when it is not HotSpot's HPROF.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// From the first bytes, 32 if it has them. NULL if they can begin a dump that we read.
MUST_CHECK struct error *foreign_by_header(const uint8_t *bytes, size_t size);

// NULL unless only Android writes this sub-record.
MUST_CHECK struct error *foreign_by_sub_record(uint8_t tag);
