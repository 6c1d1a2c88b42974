// How fast a use of memory grows.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct memory_growth {
	uint64_t time, used; // of the last measurement; a time of 0 starts afresh
	double pace;	     // in bytes a second
};

// Call it at every look. It measures only over spans that are long enough to mean something.
void memory_growth_follow(struct memory_growth *growth, uint64_t now, uint64_t used);

// False once the use is below the last measurement, whatever the pace was until then. A process
// that the kernel kills for growing gives its memory back over several looks.
bool memory_growth_goes_on(const struct memory_growth *growth, uint64_t used);
