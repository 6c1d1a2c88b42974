// Threads, in pools by the pattern of their names.
#pragma once

#include "report/causes/cause.h"

#define SHOWN_POOLS 3

struct pool_member {
	uint32_t root; // an index
	uint64_t weight;
	uint32_t pattern;
	const char *name;
};

typedef VECTOR(struct pool_member) pool_members;

struct pools {
	size_t count, shown_count;
	struct pool_view {
		const char *pattern;
		uint64_t weight;
		struct stack_view stack;
	} shown[SHOWN_POOLS]; // the heaviest first
};

static inline bool is_virtual_thread(const struct graph *graph, const struct heap_root *root)
{
	return root->kind == ROOT_THREAD &&
	       strcmp(graph_class_name(graph, root->node), "java/lang/VirtualThread") == 0;
}

// Each weighs 1. Virtual threads are left out, since they take nothing of the system's.
void pools_list_threads(struct inquiry *inquiry, pool_members *ret);
void pools_find(struct inquiry *inquiry, pool_members *members, struct pools *ret);

// It ends the current line, and the common stack follows.
void write_pool(struct document *document, const struct pool_view *pool, size_t detail);
