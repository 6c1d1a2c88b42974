// Tells what a file is when it is not HotSpot's HPROF.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/input.h"

// True also of fewer bytes than the magic has.
bool foreign_begins_as_hprof(const uint8_t *bytes, size_t size);

// NULL unless the file was once a dump, and something has taken it for text.
MUST_CHECK struct error *foreign_by_mangling(struct input file);

// From the first bytes, 4 KiB if it has them. NULL if they can begin a dump that we read.
MUST_CHECK struct error *foreign_by_header(const uint8_t *bytes, size_t size);

// NULL unless only Android writes this sub-record.
MUST_CHECK struct error *foreign_by_sub_record(uint8_t tag);
