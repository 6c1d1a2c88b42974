#include "analysis/graph/collections.h"

#include "base/text.h"

#define MAX_WRAPPERS 8

static enum role role_of(const struct heap_class *class, const char *name)
{
	static const char *const parts[] = { "Node", "Entry", "TreeBin", "Segment" };
	if (class->kind == CLASS_OF_ARRAYS)
		return class->element_type == TYPE_REFERENCE ? ROLE_PART : ROLE_PLAIN;
	bool is_of_util =
		text_starts_with(name, "java/util/") && !text_starts_with(name, "java/util/zip/");
	if (!is_of_util && !text_starts_with(name, "java/lang/ThreadLocal$ThreadLocalMap"))
		return ROLE_PLAIN;
	const char *inner = strrchr(name, '$');
	for (size_t i = 0; inner && i < COUNT_OF(parts); i++)
		if (strstr(inner, parts[i]))
			return ROLE_PART;
	return ROLE_CONTAINER;
}

static uint32_t count_own_slots(const struct graph *graph, const struct heap_class *class)
{
	uint32_t count = 0;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		if (class->role == ROLE_CONTAINER)
			return count;
		VECTOR_FOR_EACH (field, &class->fields)
			count += field->type == TYPE_REFERENCE;
	}
	return UINT32_MAX;
}

void collections_set_roles(struct graph *graph)
{
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		class->role = role_of(class, catalog_text(&graph->catalog, class->name));
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		class->own_slots = class->slots.count ? count_own_slots(graph, class) : UINT32_MAX;
}

// Collections that share their parts, or a list in a circle, could keep us counting for long.
static bool may_count(struct value_reader *values)
{
	const struct graph *graph = values->graph;
	return values->counting_steps++ < graph->edges.count;
}

static bool count_elements(struct value_reader *values, uint32_t array, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	uint32_t edge = graph_edges_begin(graph, array);
	for (*ret = 0; edge < graph_edges_end(graph, array) && may_count(values); edge++)
		*ret += graph->edges.items[edge] != 0;
	return edge >= graph_edges_end(graph, array);
}

static bool count_linked_items(struct value_reader *values, uint32_t link, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	for (*ret = 0; link && may_count(values);) {
		uint32_t next = graph_field(graph, link, "next");
		*ret += graph_field(graph, link, "item") != 0;
		link = next == link ? 0 : next;
	}
	return !link;
}

// Under contention, ConcurrentHashMap counts in cells. Some of the terms may be negative.
static uint64_t sum_cells(struct value_reader *values, uint32_t cells)
{
	const struct graph *graph = values->graph;
	uint64_t sum = 0, value;
	uint32_t first = graph_edges_begin(graph, cells);
	for (uint32_t edge = first;
	     cells && edge < min_u64(graph_edges_end(graph, cells), first + 256ULL); edge++)
		if (reread_number(values, graph->edges.items[edge], "value", &value))
			sum += value;
	return sum;
}

static bool own_size(struct value_reader *values, uint32_t node, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	const char *name = graph_class_name(graph, node);
	if (reread_number(values, node, "baseCount", ret)) {
		*ret += sum_cells(values, graph_field(graph, node, "counterCells"));
		return true;
	}
	if (reread_number(values, node, "size", ret) ||
	    reread_number(values, node, "elementCount", ret) ||
	    reread_number(values, node, "count", ret))
		return true;
	uint32_t array =
		graph_field(graph, node, strstr(name, "CopyOnWrite") ? "array" : "elements");
	uint32_t head = graph_field(graph, node, "head");
	if (array)
		return count_elements(values, array, ret);
	return head && strstr(name, "Linked") && count_linked_items(values, head, ret);
}

static bool is_collection(const struct graph *graph, uint32_t node)
{
	static const char *const kinds[] = { "List",	   "Map",	 "Set",	  "Queue",
					     "Deque",	   "Vector",	 "Stack", "Hashtable",
					     "Collection", "Properties", "ListN", "List12",
					     "SetN",	   "Set12",	 "MapN",  "Map1",
					     "KeySetView" };
	for (size_t i = 0;
	     node && graph_class(graph, node)->role == ROLE_CONTAINER && i < COUNT_OF(kinds); i++)
		if (text_ends_with(graph_class_name(graph, node), kinds[i]))
			return true;
	return false;
}

uint32_t collection_inside(const struct graph *graph, uint32_t node)
{
	static const char *const delegates[] = { "map", "m", "c", "al", "q" };
	for (unsigned depth = 0; depth < MAX_WRAPPERS; depth++) {
		uint32_t inner = 0;
		for (size_t i = 0; i < COUNT_OF(delegates) && !is_collection(graph, inner); i++)
			inner = graph_field(graph, node, delegates[i]);
		if (!is_collection(graph, inner))
			break;
		node = inner;
	}
	return node;
}

bool collection_size(struct value_reader *values, uint32_t node, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	return is_collection(graph, node) &&
	       own_size(values, collection_inside(graph, node), ret) && *ret <= INT32_MAX;
}
