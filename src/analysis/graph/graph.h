// A heap as a graph. Its nodes are numbered from 1: the objects in the file's order, then the
// classes, then one for each thread's stack. Node 0 is null.
#pragma once

#include "analysis/load/catalog.h"
#include "base/containers/packed.h"
#include "base/workers.h"
#include "hprof/file.h"

#define SIZE_UNIT 8
#define STEPS_PER_POLL MIB
#define SLICE_LENGTH (64 * KIB) // of a sweep over nodes or edges
#define MAX_ANCESTORS 256	// that are searched for a name
#define CLASS_SLOT UINT32_MAX	// the edge from an object to its class

struct graph_options {
	unsigned workers;
	const struct cancel *cancel;
	// To be looked up; may be NULL. Either ids, or the handles of JNI globals, which are then
	// no roots.
	const u64_vector *wanted;
	bool wanted_are_handles;
	bool with_digests;
	bool only_classes; // so that it has no node for any other object, and needs little memory
};

// A place from which to read objects again.
struct graph_cursor {
	struct hprof_cursor at;
	uint32_t node; // the first after it
};

// Nothing changes it once it is loaded, so any thread may read it.
struct graph {
	struct catalog catalog;
	struct packed ids;
	struct packed classes;	  // indexes in the catalog
	struct packed sizes;	  // in SIZE_UNITs
	struct packed first_edge; // with one more entry for the end
	struct packed digests;	  // of the objects, if they were asked for; see digests.h
	u32_vector edges;	  // a node for each slot or element, null ones too
	uint32_t first_class_node, first_stack_node;
	u32_vector class_of_mirror;	   // from the first class node on
	struct index_map thread_by_serial; // indexes of roots
	u32_vector wanted_nodes;
	unsigned id_shift; // so many low bits are zero in every id
	uint64_t seed;	   // for hash tables; unforeseeable, so that no file can be made to collide
	bool exact_sizes;
	uint32_t alignment, reference_size; // in the JVM, noted or guessed

	bool truncated;
	bool has_tail;	     // other bytes follow the dump
	uint32_t heap_count; // in the file; this is the last
	uint64_t first_heap; // as in struct hprof_reader
	uint64_t time;	     // in milliseconds since 1970
	unsigned id_size;
	struct hprof_file file; // settled
	VECTOR(struct graph_cursor) cursors;

	// For all work on it.
	struct crew crew;
	struct allowance *allowance;
};

// An empty one. `allowance` outlives it.
void graph_init(struct graph *graph, const struct graph_options *options,
		struct allowance *allowance);
void graph_deinit(struct graph *graph);

static inline uint32_t graph_node_count(const struct graph *graph)
{
	return (uint32_t)graph->ids.count;
}

static inline uint64_t graph_id(const struct graph *graph, uint32_t node)
{
	return packed_get(&graph->ids, node);
}

static inline uint32_t graph_class_index(const struct graph *graph, uint32_t node)
{
	return (uint32_t)packed_get(&graph->classes, node);
}

static inline const struct heap_class *graph_class(const struct graph *graph, uint32_t node)
{
	return &graph->catalog.classes.items[graph_class_index(graph, node)];
}

// The next node that may be of another class. It may be past the last.
static inline uint32_t graph_skip_class(const struct graph *graph, uint32_t node)
{
	return (uint32_t)packed_skip_equal(&graph->classes, node);
}

static inline const char *graph_class_name(const struct graph *graph, uint32_t node)
{
	return catalog_text(&graph->catalog, graph_class(graph, node)->name);
}

static inline bool graph_is_array(const struct graph *graph, uint32_t node)
{
	return node && node < graph->first_class_node &&
	       graph_class(graph, node)->kind == CLASS_OF_ARRAYS;
}

static inline bool graph_is_stack(const struct graph *graph, uint32_t node)
{
	return node >= graph->first_stack_node;
}

// The class that `node` is the class object of, or NULL.
static inline const struct heap_class *graph_mirrored(const struct graph *graph, uint32_t node)
{
	if (node < graph->first_class_node || graph_is_stack(graph, node))
		return NULL;
	return &graph->catalog.classes
			.items[graph->class_of_mirror.items[node - graph->first_class_node]];
}

// The class whose field leads from `referrer`.
static inline const struct heap_class *graph_referring_class(const struct graph *graph,
							     uint32_t referrer)
{
	const struct heap_class *mirrored = graph_mirrored(graph, referrer);
	return mirrored ? mirrored : graph_class(graph, referrer);
}

static inline uint64_t graph_size(const struct graph *graph, uint32_t node)
{
	return packed_get(&graph->sizes, node) * SIZE_UNIT;
}

// The first node from `node` on that is larger than `size`, or the count.
static inline uint32_t graph_find_larger(const struct graph *graph, uint32_t node, uint64_t size)
{
	return (uint32_t)packed_find_above(&graph->sizes, node, size / SIZE_UNIT);
}

static inline uint32_t graph_first_edge(const struct graph *graph, uint32_t node)
{
	return (uint32_t)packed_get(&graph->first_edge, node);
}

static inline uint32_t graph_slot(const struct graph *graph, uint32_t node, size_t slot)
{
	return graph->edges.items[graph_first_edge(graph, node) + slot];
}

// The first of them. The edge to its class is apart, in heap_class.edge.
static inline uint32_t graph_strong_edges(const struct graph *graph, uint32_t node,
					  const struct heap_class *class)
{
	return graph_first_edge(graph, node) +
	       (class->strength != STRONG && node < graph->first_class_node);
}

static inline uint32_t graph_edges_begin(const struct graph *graph, uint32_t node)
{
	return graph_strong_edges(graph, node, graph_class(graph, node));
}

static inline uint32_t graph_edges_end(const struct graph *graph, uint32_t node)
{
	return graph_first_edge(graph, node + 1);
}

// The length of an array of objects; 0 for any other node.
static inline uint32_t graph_element_count(const struct graph *graph, uint32_t node)
{
	return graph_is_array(graph, node)
		       ? graph_edges_end(graph, node) - graph_first_edge(graph, node)
		       : 0;
}

// For long loops.
MUST_CHECK static inline struct error *graph_poll(const struct graph *graph, uint64_t step)
{
	return step % STEPS_PER_POLL ? NULL : cancel_poll(graph->crew.cancel);
}

// For loops that can be cut into slices.
MUST_CHECK static inline struct error *graph_sweep(const struct graph *graph, size_t count,
						   slice_function *work, void *context)
{
	return workers_sweep(graph->crew, count, SLICE_LENGTH, work, context);
}

// Zeroed, with an item for each node; or NULL.
static inline void *graph_allocate(const struct graph *graph, size_t item_size)
{
	return allowance_allocate(graph->allowance, graph_node_count(graph), item_size);
}

// `graph` may be NULL if `array` is.
static inline void graph_free(const struct graph *graph, void *array)
{
	if (array)
		allowance_free(graph->allowance, array);
}

// What the instance has in the field of that name, the superclass's if there are two; or 0.
uint32_t graph_field(const struct graph *graph, uint32_t node, const char *name);

// The first of those fields that is not null. The list ends with NULL.
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
uint32_t graph_first_field(const struct graph *graph, uint32_t node, const char *const *names);

// The slot of that field. False if there is none.
bool graph_find_slot(const struct graph *graph, const struct heap_class *class, const char *name,
		     uint32_t *ret);

// NULL if it has none, or if that was cut off.
const struct heap_class *graph_super(const struct graph *graph, const struct heap_class *class);

// The node of its loader; 0 for the boot loader.
uint32_t graph_loader(const struct graph *graph, const struct heap_class *class);

// The instances of the classes whose name ends so, and of their subclasses, in the file's order.
// The caller frees `ret`, which is within the graph's allowance.
MUST_CHECK struct error *graph_instances(const struct graph *graph, const char *name_end,
					 u32_vector *ret);

// The root of the thread with this serial, or NULL.
const struct heap_root *graph_thread(const struct graph *graph, uint32_t serial);

// For those who build the graph. A node's edges are added before it, and it can be read after
// graph_finish_nodes.
MUST_CHECK struct error *graph_add_node(struct graph *graph, uint64_t id, uint32_t class,
					uint32_t size, size_t edges_end);
MUST_CHECK struct error *graph_finish_nodes(struct graph *graph);

// As hprof_file_open, with buffers that fit the allowance.
MUST_CHECK struct error *graph_open_file(const struct graph *graph, int file,
					 struct hprof_file *ret);

// What to say of a file of `size` bytes that ends too soon.
MUST_CHECK NEVER_NULL struct error *graph_truncation(uint64_t size);
