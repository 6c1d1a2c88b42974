// What the marking has found so far. Any thread may read it.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct tally {
	_Atomic uint64_t objects;
	_Atomic uint64_t references; // null ones too
};
