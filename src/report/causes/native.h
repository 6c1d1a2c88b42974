// Memory outside the heap. native.c finds what matters, and native_words.c puts it into words.
#pragma once

#include "report/causes/pools.h"

#define SHOWN_NATIVE_OWNERS 8

// The largest part of the memory.
struct culprit {
	enum {
		CULPRIT_GROUP,
		CULPRIT_KIND,
		CULPRIT_CHARGE
	} type;
	unsigned index; // of the group in the account, or the kind or charge itself
	uint64_t size;
	uint64_t size_with_others; // if malloc stands out only with all its owners; else 0
};

// The objects behind one field. The dump lists only so many of them.
struct native_owner_view {
	const struct block_group *group;
	const char *class; // of most; NULL for a static field, or if none is listed
	struct amount listed, garbage;
	struct holders_view holders;
};

struct native_cause {
	struct cause cause;
	const struct account *account;
	const struct jvm_facts *facts;
	uint64_t live_size;
	struct culprit culprit;
	size_t owner_count;
	struct native_owner_view owners[SHOWN_NATIVE_OWNERS]; // the largest first
	struct pools stacks;
};

void native_sum_up(struct document *document, const struct cause *cause);
void native_write(struct document *document, const struct cause *cause, size_t detail);
void native_add_json(struct json *json, const struct cause *cause);
