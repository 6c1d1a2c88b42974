#include "analysis/passes/waste.h"

#include "analysis/graph/collections.h"
#include "base/text.h"

#define SPARSE_SHARE 4 // less than one slot in so many is used

static const struct known_class {
	const char *name;
	const char *content;	 // of a collection, its array or its first node
	unsigned slots_for_each; // that it needs for one in use; 0 if it has no array
	// That one element counts for, if nulls or shared slots keep the array from telling; or 0.
	unsigned element_slots;
	bool is_always_full;
	enum field_type boxed;
} known_classes[] = {
	{ "java/util/ArrayList", "elementData", 1, 1 },
	{ "java/util/Vector", "elementData", 1, 1 },
	{ "java/util/Stack", "elementData", 1, 1 },
	{ "java/util/ArrayDeque", "elements", 1 },
	{ "java/util/PriorityQueue", "queue", 1 },
	{ "java/util/concurrent/CopyOnWriteArrayList", "array", 1, .is_always_full = true },
	{ "java/util/HashMap", "table", 2, 1 },
	{ "java/util/LinkedHashMap", "table", 2, 1 },
	{ "java/util/Hashtable", "table", 2, 1 },
	{ "java/util/IdentityHashMap", "table", 2, 2 },
	{ "java/util/WeakHashMap", "table", 2, 1 },
	{ "java/util/concurrent/ConcurrentHashMap", "table", 2, 1 },
	{ "java/util/LinkedList", "first" },
	{ "java/util/TreeMap", "root" },
	{ "java/lang/Byte", .boxed = TYPE_BYTE },
	{ "java/lang/Short", .boxed = TYPE_SHORT },
	{ "java/lang/Integer", .boxed = TYPE_INT },
	{ "java/lang/Long", .boxed = TYPE_LONG },
	{ "java/lang/Float", .boxed = TYPE_FLOAT },
	{ "java/lang/Double", .boxed = TYPE_DOUBLE },
};

struct class_use {
	const struct known_class *known; // NULL for most
	uint32_t content_slot;
	bool is_set;
};

struct finder {
	const struct graph *graph;
	const struct ways *ways;
	struct waste_visitor visitor;
	struct value_reader *values;
	struct class_use *by_class;
	struct index_map cached_boxes;
};

static struct class_use use_of(const struct graph *graph, const struct heap_class *class)
{
	const char *name = catalog_text(&graph->catalog, class->name);
	struct class_use use = { .is_set = text_starts_with(name, "java/util/") &&
					   (text_ends_with(name, "HashSet") ||
					    text_ends_with(name, "/TreeSet")) };
	for (size_t i = 0; class->kind == CLASS_OF_INSTANCES && i < COUNT_OF(known_classes); i++)
		if (strcmp(name, known_classes[i].name) == 0 &&
		    (known_classes[i].boxed ||
		     graph_find_slot(graph, class, known_classes[i].content, &use.content_slot)))
			use.known = &known_classes[i];
	return use;
}

// Small numbers have one box each for the whole JVM.
static struct error *note_cached_boxes(struct finder *finder, const struct heap_class *class)
{
	const struct graph *graph = finder->graph;
	const char *name = catalog_text(&graph->catalog, class->name);
	if (!class->node || !text_starts_with(name, "java/lang/") || !text_ends_with(name, "Cache"))
		return NULL;
	for (uint32_t slot = LINK_FIRST_STATIC; slot < class->links.count; slot++) {
		uint32_t array = graph_slot(graph, class->node, slot);
		if (strcmp(catalog_text(&graph->catalog, class->links.items[slot].name), "cache") !=
			    0 ||
		    !graph_is_array(graph, array))
			continue;
		for (uint32_t edge = graph_first_edge(graph, array);
		     edge < graph_edges_end(graph, array); edge++)
			TRY(index_map_put(&finder->cached_boxes, graph->edges.items[edge], 0));
		break;
	}
	return NULL;
}

static struct wasteful examine_collection(struct finder *finder, uint32_t node,
					  const struct class_use *use)
{
	const struct graph *graph = finder->graph;
	uint32_t content = graph_slot(graph, node, use->content_slot),
		 referrer = finder->ways->arrivals[node].referrer;
	uint64_t slots = 0, used = content != 0;
	if (use->known->slots_for_each && graph_is_array(graph, content)) {
		uint32_t first = graph_first_edge(graph, content);
		slots = graph_edges_end(graph, content) - first;
		used = 0;
		// An array that is not its own would be counted again and again.
		if (slots && finder->ways->arrivals[content].referrer != node)
			return (struct wasteful){ 0 };
		for (uint32_t i = 0; i < slots; i++)
			used += graph->edges.items[first + i] != 0;
		uint64_t size;
		if (use->known->is_always_full)
			used = slots;
		else if (used * SPARSE_SHARE < slots && use->known->element_slots &&
			 collection_size(finder->values, node, &size))
			used = max_u64(used, size * use->known->element_slots);
	}
	if (used) {
		uint64_t spare =
			used * SPARSE_SHARE < slots ? slots - used * use->known->slots_for_each : 0;
		return (struct wasteful){ SPARSE_COLLECTIONS, node,
					  align_down(spare * graph->reference_size,
						     graph->alignment) };
	}
	uint64_t size = graph_size(graph, node) + (slots ? graph_size(graph, content) : 0);
	if (referrer && finder->by_class[graph_class_index(graph, referrer)].is_set)
		return (struct wasteful){ EMPTY_COLLECTIONS, referrer,
					  size + graph_size(graph, referrer) };
	return (struct wasteful){ EMPTY_COLLECTIONS, node, size };
}

// The number would take the place of the reference.
static struct wasteful examine_box(const struct finder *finder, uint32_t node, enum field_type type)
{
	const struct graph *graph = finder->graph;
	if (index_map_has(&finder->cached_boxes, node))
		return (struct wasteful){ 0 };
	return (struct wasteful){ BOXED_NUMBERS, node,
				  subtract_or_zero(graph_size(graph, node),
						   subtract_or_zero(field_type_size(type),
								    graph->reference_size)) };
}

static struct error *find(struct finder *finder)
{
	const struct graph *graph = finder->graph;
	VECTOR_FOR_EACH (class, &graph->catalog.classes) {
		finder->by_class[class - graph->catalog.classes.items] = use_of(graph, class);
		TRY(note_cached_boxes(finder, class));
	}
	for (uint32_t node = 1; node < graph->first_class_node; node++) {
		TRY(graph_poll(graph, node));
		const struct class_use *use = &finder->by_class[graph_class_index(graph, node)];
		if (!use->known || !ways_reach(finder->ways, node))
			continue;
		struct wasteful found = use->known->boxed
						? examine_box(finder, node, use->known->boxed)
						: examine_collection(finder, node, use);
		if (found.saved)
			TRY(finder->visitor.visit(finder->visitor.context, found));
	}
	return NULL;
}

struct error *waste_find(struct value_reader *values, const struct ways *ways,
			 struct waste_visitor visitor)
{
	struct finder finder = { .graph = ways->graph,
				 .ways = ways,
				 .visitor = visitor,
				 .values = values,
				 .by_class = calloc(ways->graph->catalog.classes.count,
						    sizeof(struct class_use)) };
	struct error *error = finder.by_class ? find(&finder) : error_out_of_memory();
	free(finder.by_class);
	index_map_deinit(&finder.cached_boxes);
	return error;
}
