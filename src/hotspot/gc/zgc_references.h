// From one of ZGC's references to its object. Both are a `resolve` of struct moves.
#pragma once

#include "hotspot/vm/reader.h"

// With one generation, the heap is mapped three times, and the view tells the reference's age.
uint64_t zgc_resolve_viewed(struct reader *reader, uint64_t reference, uint64_t colour);

// With two, the address is shifted up to make room for a colour.
uint64_t zgc_resolve_coloured(struct reader *reader, uint64_t reference, uint64_t colour);
