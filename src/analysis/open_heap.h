// One dump, open for questions. Every analysis starts here:
//
//	struct open_heap heap;
//	uint32_t node;
//	struct error *error = open_heap_load(file, &options, &heap);
//	if (!error)
//		error = open_heap_find(&heap, 0x9c438120, &node);
//	open_heap_close(&heap);
//
// It keeps within a memory limit of its own, so several can be open at once. Its parts are flat
// arrays. Only the graph is there from the start; the others are built when first wanted, or
// taken from a saved index. These functions are for one thread at a time. Values are read with
// analysis/graph/values.h.
#pragma once

#include "analysis/graph/id_index.h"
#include "analysis/graph/referrers.h"
#include "analysis/index/saved_index.h"
#include "analysis/passes/reach.h"
#include "analysis/passes/ways.h"

#define OPEN_HEAP_REMEDY \
	"do this where there are 30 bytes of memory for each object; or 8, and a disk for TMPDIR"

struct heap_options {
	struct graph_options graph;
	struct index_options index;
	uint64_t memory_limit;
	// Of that, what is certain under a limit out of sight; 0 for all. Only files take the rest.
	uint64_t certain_memory;
	// May be NULL. It is used in place of the heap's own, by a caller whose arrays outlast the
	// heap.
	struct allowance *allowance;
};

struct open_heap {
	struct allowance allowance;
	struct graph graph;
	struct tree tree;
	struct ways ways; // which each analysis searches as far as it needs
	struct id_index ids;
	struct referrer_index referrers;
	bool has_all_ways;
	struct saved_index index;
};

// `file` is a regular one, which outlives the heap. A truncated file that has objects is no error.
// Call open_heap_close in any case; until then `ret` must stay where it is.
MUST_CHECK struct error *open_heap_load(int file, const struct heap_options *options,
					struct open_heap *ret);
void open_heap_close(struct open_heap *heap);

MUST_CHECK struct error *open_heap_build_tree(struct open_heap *heap);

// Frees its memory for other work, until it is wanted again.
void open_heap_drop_tree(struct open_heap *heap);

// Builds the tree, and finds the way to all that is strongly reachable, each with its shape; unless
// that was done before.
MUST_CHECK struct error *open_heap_find_all_ways(struct open_heap *heap);

// The node with this id, or 0.
MUST_CHECK struct error *open_heap_find(struct open_heap *heap, uint64_t id, uint32_t *ret);

// As referrer_index_find.
MUST_CHECK struct error *open_heap_list_referrers(struct open_heap *heap, uint32_t node,
						  size_t limit, referrer_vector *ret,
						  uint64_t *ret_count);

// Of the objects that `node` dominates directly, the `limit` that retain most, with those sizes.
// Node 0 stands for all roots together. It counts all. The caller frees `ret`.
MUST_CHECK struct error *open_heap_list_children(struct open_heap *heap, uint32_t node,
						 size_t limit, sized_nodes *ret,
						 uint64_t *ret_count);

// Adds the parts that were built to the saved index. With all ways it builds and adds all the
// others too, since the next question will want them.
MUST_CHECK struct error *open_heap_keep(struct open_heap *heap, struct kept_index *ret);

// Gives `error` the cause and remedy of an analysis, if it is a lack of memory.
MUST_CHECK struct error *open_heap_explain(const struct open_heap *heap, struct error *error);
