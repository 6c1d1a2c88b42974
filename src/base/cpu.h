// A second copy of hot code, for x86-64 CPUs with AVX2 and BMI2. It is chosen at run time.
#pragma once

#include <stdbool.h>

// For the shared body of both copies.
#define INLINED static inline __attribute__((always_inline))

#ifdef __x86_64__
#define WIDE_CODE __attribute__((target("avx2,bmi,bmi2,popcnt"), flatten))
#else
#define WIDE_CODE
#endif

static inline bool cpu_is_wide(void)
{
#ifdef __x86_64__
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2");
#else
	return false;
#endif
}
