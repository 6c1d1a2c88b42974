// The stacks of all threads.
#pragma once

#include "native/survey.h"

void stacks_claim_of_java(struct survey *survey);

// Those of the JVM's own threads, of libraries' threads, and of ended ones that the C library
// keeps.
void stacks_claim_others(struct survey *survey);

// The size of the thread's stack that ends at `top`, or 0 if none does.
uint64_t stacks_size_below(struct survey *survey, uint64_t top);
