// What the steps of an account share. One thread uses it.
#pragma once

#include "hotspot/classes/classes.h"
#include "native/blocks.h"
#include "native/libraries.h"

struct stack_size {
	uint64_t thread, resident; // the former is the VM's record
};

struct survey {
	const struct vm *vm;
	const struct class_table *classes;
	struct account *account;
	struct residence residence;
	struct reader
		reader; // which fails only for want of time or memory, or if the image is gone
	library_vector libraries;
	const struct loaded_library *libjvm, *libc; // may be NULL
	range_vector code, metaspace;		    // the latter is sorted
	struct blocks blocks;
	VECTOR(struct stack_size) stacks; // of Java threads
};

static inline void survey_claim(struct survey *survey, struct address_range range,
				enum memory_kind kind)
{
	survey->account->resident[kind] += residence_claim(&survey->residence, range);
}

static inline bool survey_is_in_code(const struct survey *survey, uint64_t address)
{
	VECTOR_FOR_EACH (range, &survey->code)
		if (address - range->start < range->end - range->start)
			return true;
	return false;
}

// The first run of resident pages from `start` on that have no kind yet; empty past the last.
static inline struct address_range survey_next_unclaimed(struct survey *survey, uint64_t start)
{
	struct address_range rest = { survey->reader.error ? INT64_MAX : start, INT64_MAX };
	return residence_next_run(&survey->residence, rest, true);
}
