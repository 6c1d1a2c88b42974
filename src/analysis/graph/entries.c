#include "analysis/graph/entries.h"

#include "analysis/graph/collections.h"
#include "base/text.h"

#define NO_SLOT UINT32_MAX

// Where the nodes of one class have their parts.
struct node_layout {
	const struct heap_class *class;
	uint32_t key, value, links[2];
};

struct walk {
	const struct graph *graph;
	entry_visitor *visit;
	void *context;
	bool is_keyed, only_keys, is_cache;
	uint32_t index;
	uint64_t steps; // a corrupt list may be a circle
	struct node_layout layout;
	u32_vector pending;
};

static bool ends_with_any(const char *name, const char *const *endings)
{
	while (*endings && !text_ends_with(name, *endings))
		endings++;
	return *endings != NULL;
}

// A subclass's own comes first.
static uint32_t find_slot(const struct graph *graph, const struct heap_class *class,
			  const char *const *names)
{
	uint32_t found = NO_SLOT;
	for (; *names && found == NO_SLOT; names++)
		for (uint32_t slot = 0; slot < class->slots.count; slot++)
			if (strcmp(catalog_text(&graph->catalog, class->slots.items[slot].name),
				   *names) == 0 &&
			    (found == NO_SLOT ||
			     class->slots.items[slot].offset < class->slots.items[found].offset))
				found = slot;
	return found;
}

#define ARRAYS NAMES("table", "elementData", "elements", "array", "items", "queue", "vals", "a")
#define HEADS NAMES("root", "first", "head")

enum collection_kind entries_kind(const struct graph *graph, uint32_t node)
{
	if (graph_is_array(graph, node))
		return graph_class(graph, node)->element_type == TYPE_REFERENCE ? A_LIST
										: NO_COLLECTION;
	if (library_kind(graph, node))
		return library_kind(graph, node);
	const char *name = collection_jdk_name(graph, node);
	uint32_t inner = collection_inside(graph, node);
	// A view of a part of another is not walked.
	if (!*name || strstr(name, "Abstract") || strstr(name, "Sub") ||
	    strstr(name, "Synchronous"))
		return NO_COLLECTION;
	const struct heap_class *class = graph_class(graph, inner);
	if (find_slot(graph, class, ARRAYS) == NO_SLOT &&
	    find_slot(graph, class, HEADS) == NO_SLOT &&
	    find_slot(graph, class, NAMES("e0", "element", "k0", "k")) == NO_SLOT)
		return NO_COLLECTION;
	if (ends_with_any(name, NAMES("Map", "MapN", "Map1", "Hashtable", "Properties")))
		return A_MAP;
	if (ends_with_any(name, NAMES("List", "ListN", "List12", "Vector", "Stack")))
		return A_LIST;
	return !strstr(name, "Entry") && !strstr(name, "EnumSet") &&
			       ends_with_any(name, NAMES("Set", "SetN", "Set12", "KeySetView",
							 "Queue", "Deque", "Collection"))
		       ? OTHER_COLLECTION
		       : NO_COLLECTION;
}

static struct error *add(struct walk *walk, uint32_t key, uint32_t value)
{
	struct entry entry = { walk->is_keyed ? key : walk->index++, value };
	TRY(graph_poll(walk->graph, ++walk->steps));
	if (!key && !value)
		return NULL;
	entry.value = walk->is_cache ? library_unwrap(walk->graph, value) : value;
	return walk->visit(walk->context, walk->only_keys ? (struct entry){ .value = key } : entry);
}

static const struct node_layout *layout_of(struct walk *walk, uint32_t node)
{
	const struct graph *graph = walk->graph;
	const struct heap_class *class = graph_class(graph, node);
	struct node_layout *layout = &walk->layout;
	if (class == layout->class)
		return layout;
	// A tree in a hash table is also a list. `first` and `node` lead to the start of one.
	*layout = (struct node_layout){
		.class = class,
		.key = find_slot(graph, class, NAMES("key", "referent")),
		.value = find_slot(graph, class, NAMES("value", "val", "item")),
		.links = { find_slot(graph, class, NAMES("first", "node", "next")), NO_SLOT }
	};
	if (layout->links[0] == NO_SLOT) {
		layout->links[0] = find_slot(graph, class, NAMES("left"));
		layout->links[1] = find_slot(graph, class, NAMES("right"));
	}
	return layout;
}

static uint32_t slot_or_null(const struct graph *graph, uint32_t node, uint32_t slot)
{
	return slot == NO_SLOT ? 0 : graph_slot(graph, node, slot);
}

static struct error *add_nodes(struct walk *walk, uint32_t first, bool needs_key)
{
	const struct graph *graph = walk->graph;
	TRY(first ? VECTOR_PUSH(&walk->pending, first) : NULL);
	while (walk->pending.count && walk->steps <= graph->edges.count) {
		uint32_t node = walk->pending.items[--walk->pending.count];
		if (graph_class(graph, node)->kind != CLASS_OF_INSTANCES ||
		    node >= graph->first_class_node)
			continue;
		const struct node_layout *layout = layout_of(walk, node);
		uint32_t key = slot_or_null(graph, node, layout->key);
		TRY(add(walk, key,
			needs_key && !key ? 0 : slot_or_null(graph, node, layout->value)));
		for (size_t i = 0; i < COUNT_OF(layout->links); i++) {
			uint32_t next = slot_or_null(graph, node, layout->links[i]);
			if (next && next != node)
				TRY(VECTOR_PUSH(&walk->pending, next));
		}
	}
	return NULL;
}

static uint32_t element_or_null(const struct graph *graph, uint32_t array, uint64_t index)
{
	return graph_is_array(graph, array) && index < graph_edges_end(graph, array) -
							       graph_first_edge(graph, array)
		       ? graph_slot(graph, array, index)
		       : 0;
}

static struct error *add_array(struct walk *walk, uint32_t collection, uint32_t array)
{
	const struct graph *graph = walk->graph;
	if (!graph_is_array(graph, array))
		return NULL;
	uint32_t length = graph_edges_end(graph, array) - graph_first_edge(graph, array),
		 constants = graph_field(graph, collection, "keyUniverse");
	bool has_nodes = strstr(graph_class_name(graph, array), "java/lang/Object") == NULL;
	for (uint64_t i = 0; i < length; i++) {
		uint32_t element = graph_slot(graph, array, i);
		if (!walk->is_keyed)
			TRY(add(walk, 0, element));
		else if (constants)
			TRY(add(walk, element ? element_or_null(graph, constants, i) : 0, element));
		else if (has_nodes)
			TRY(add_nodes(walk, element, false));
		else
			TRY(add(walk, element, element_or_null(graph, array, ++i)));
	}
	return NULL;
}

static struct error *add_all(struct walk *walk, uint32_t node)
{
	const struct graph *graph = walk->graph;
	uint32_t array = graph_first_field(graph, node, ARRAYS),
		 head = graph_first_field(graph, node, HEADS),
		 second = graph_field(graph, node, "e1");
	if (array) {
		TRY(add_array(walk, node, array));
		return add_array(walk, node, graph_field(graph, node, "nextTable"));
	}
	if (head)
		return add_nodes(walk, head,
				 strstr(collection_jdk_name(graph, node), "SkipList") != NULL);
	TRY(add(walk, graph_first_field(graph, node, NAMES("k0", "k")),
		graph_first_field(graph, node, NAMES("v0", "v", "e0", "element"))));
	// A plain object stands for no second element.
	return second && strcmp(graph_class_name(graph, second), "java/lang/Object") != 0
		       ? add(walk, 0, second)
		       : NULL;
}

static struct error *add_from_library(void *context, struct entry entry)
{
	const struct walk *walk = context;
	return walk->visit(walk->context,
			   walk->only_keys ? (struct entry){ .value = entry.key } : entry);
}

struct error *entries_visit(const struct graph *graph, uint32_t node, entry_visitor *visit,
			    void *context)
{
	uint32_t inner = collection_inside(graph, node);
	struct walk walk = { .graph = graph,
			     .pending.allowance = graph->allowance,
			     .visit = visit,
			     .context = context,
			     .is_keyed = entries_kind(graph, inner) == A_MAP };
	walk.only_keys = walk.is_keyed && entries_kind(graph, node) != A_MAP;
	walk.is_cache = library_is_cache(graph, node);
	struct error *error = graph_is_array(graph, node) ? add_array(&walk, 0, node)
			      : library_kind(graph, inner)
				      ? library_visit(graph, inner, add_from_library, &walk)
				      : add_all(&walk, inner);
	VECTOR_FREE(&walk.pending);
	return error;
}

uint32_t entries_key_at(const struct graph *graph, uint32_t referrer, uint32_t slot)
{
	if (referrer >= graph->first_class_node || graph_is_array(graph, referrer) ||
	    graph_class(graph, referrer)->role != ROLE_PART)
		return 0;
	struct walk walk = { .graph = graph };
	const struct node_layout *layout = layout_of(&walk, referrer);
	return layout->value == slot ? slot_or_null(graph, referrer, layout->key) : 0;
}
