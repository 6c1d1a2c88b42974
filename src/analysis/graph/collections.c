#include "analysis/graph/collections.h"

#include "analysis/graph/library_collections.h"
#include "base/text.h"

#define MAX_WRAPPERS 8

static enum role role_of(const struct graph *graph, const struct heap_class *class,
			 const char *name)
{
	static const char *const parts[] = { "Node", "Entry", "TreeBin", "Segment" };
	if (class->kind == CLASS_OF_ARRAYS)
		return class->element_type == TYPE_REFERENCE ? ROLE_PART : ROLE_PLAIN;
	bool is_of_util =
		text_starts_with(name, "java/util/") && !text_starts_with(name, "java/util/zip/");
	if (!is_of_util && !text_starts_with(name, "java/lang/ThreadLocal$ThreadLocalMap"))
		return library_role(graph, class);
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
		class->role = role_of(graph, class, catalog_text(&graph->catalog, class->name));
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		class->own_slots = class->slots.count ? count_own_slots(graph, class) : UINT32_MAX;
}

const char *collection_jdk_name(const struct graph *graph, uint32_t node)
{
	const struct heap_class *class = node ? graph_class(graph, node) : NULL;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		const char *name = catalog_text(&graph->catalog, class->name);
		if (class->role == ROLE_CONTAINER && text_starts_with(name, "java/"))
			return name;
	}
	return "";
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

static struct error *count_entry(void *context, struct entry entry)
{
	(void)entry;
	struct value_reader *values = context;
	values->counting_steps++;
	return NULL;
}

// Redaction has zeroed their own counts.
static bool count_library_entries(struct value_reader *values, uint32_t node, uint64_t *ret)
{
	if (library_counts_itself(values->graph, node))
		return reread_number(values, node, "size", ret);
	if (!may_count(values))
		return false;
	uint64_t before = values->counting_steps;
	hprof_fail(&values->records, library_visit(values->graph, node, count_entry, values));
	*ret = values->counting_steps - before;
	return true;
}

static bool own_size(struct value_reader *values, uint32_t node, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	const char *name = collection_jdk_name(graph, node);
	if (library_kind(graph, node))
		return count_library_entries(values, node, ret);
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

bool collection_is_known(const struct graph *graph, uint32_t node)
{
	static const char *const kinds[] = { "List",	   "Map",	 "Set",	  "Queue",
					     "Deque",	   "Vector",	 "Stack", "Hashtable",
					     "Collection", "Properties", "ListN", "List12",
					     "SetN",	   "Set12",	 "MapN",  "Map1",
					     "KeySetView" };
	const char *name = node < graph->first_class_node ? collection_jdk_name(graph, node) : "";
	// What extends an abstract one has fields of its own, whose meaning we do not know.
	for (size_t i = 0; *name && !strstr(name, "Abstract") && i < COUNT_OF(kinds); i++)
		if (text_ends_with(name, kinds[i]))
			return true;
	return library_kind(graph, node) != NO_COLLECTION;
}

uint32_t collection_inside(const struct graph *graph, uint32_t node)
{
	static const char *const delegates[] = { "map", "m", "c", "al", "q" };
	for (unsigned depth = 0; depth < MAX_WRAPPERS; depth++) {
		uint32_t inner = library_delegate(graph, node);
		bool is_of_jdk = !library_kind(graph, node);
		for (size_t i = 0;
		     is_of_jdk && i < COUNT_OF(delegates) && !collection_is_known(graph, inner);
		     i++)
			inner = graph_field(graph, node, delegates[i]);
		if (!collection_is_known(graph, inner))
			break;
		node = inner;
	}
	return node;
}

bool collection_size(struct value_reader *values, uint32_t node, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	uint32_t inner = collection_inside(graph, node);
	return collection_is_known(graph, node) && !library_delegate(graph, inner) &&
	       own_size(values, inner, ret) && *ret <= INT32_MAX;
}
