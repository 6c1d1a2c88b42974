#include "analysis/graph/library_collections.h"

#include "base/text.h"

// A row holds for the classes whose name ends so, and for their subclasses; so a library may have
// been shaded into another package. Field names of several versions stand side by side.
static const struct row {
	const char *class;
	enum collection_kind kind;
	bool is_cache, counts_itself;
	const char *links[6]; // that lead from it and from its nodes to arrays and to more nodes
	const char *delegate;
	const char *keys, *values; // two arrays side by side
} rows[] = {
	{ "/cache/LocalCache$LocalManualCache", A_MAP, .delegate = "localCache", .is_cache = true },
	{ "/cache/LocalCache", A_MAP, .links = { "segments", "table", "array", "next" },
	  .is_cache = true },
	{ "/collect/RegularImmutableList", A_LIST, .links = { "array" } },
	{ "/collect/RegularImmutableSet", OTHER_COLLECTION, .links = { "elements" } },
	{ "/collect/RegularImmutableMap", A_MAP,
	  .links = { "entries", "alternatingKeysAndValues" } },
	{ "/collect/AbstractMapBasedMultimap", A_MAP, .delegate = "map" },

	{ "oundedLocalManualCache", A_MAP, .delegate = "cache", .is_cache = true },
	{ "/cache/BoundedLocalCache", A_MAP, .delegate = "data", .is_cache = true },
	{ "/cache/UnboundedLocalCache", A_MAP, .delegate = "data", .is_cache = true },

	{ "scala/collection/mutable/HashMap", A_MAP,
	  .links = { "table", "next", "_next", "scala$collection$mutable$HashMap$$table" } },
	{ "scala/collection/mutable/ArrayBuffer", A_LIST, .links = { "array" } },
	{ "scala/collection/immutable/$colon$colon", A_LIST, .links = { "tl", "next" } },
	{ "scala/collection/immutable/HashMap", A_MAP,
	  .links = { "elems", "rootNode", "content" } },

	{ "kotlin/collections/ArrayDeque", OTHER_COLLECTION, .links = { "elementData" } },
	{ "kotlin/collections/builders/ListBuilder", A_LIST, .links = { "backing", "array" } },
	{ "kotlin/collections/builders/MapBuilder", A_MAP, .keys = "keysArray",
	  .values = "valuesArray" },

	{ "clojure/lang/PersistentHashMap", A_MAP, .links = { "root", "array" } },
	{ "clojure/lang/PersistentArrayMap", A_MAP, .links = { "array" } },
	{ "clojure/lang/PersistentVector", A_LIST, .links = { "root", "array", "tail" } },
	{ "clojure/lang/APersistentSet", OTHER_COLLECTION, .delegate = "impl" },

	{ "OpenHashMap", A_MAP, .keys = "key", .values = "value", .counts_itself = true },
	{ "OpenHashSet", OTHER_COLLECTION, .links = { "key" }, .counts_itself = true },
	{ "ArrayList", A_LIST, .links = { "a" }, .counts_itself = true },
};

#define FASTUTIL "/dsi/fastutil/"

// Their steps fold, and their fields are never named as holders.
static const char *const packages[] = { "/common/cache/",
					"/common/collect/",
					"/guava/cache/",
					"/guava/collect/",
					"/caffeine/cache/",
					"scala/collection/",
					"kotlin/collections/",
					"clojure/lang/Persistent",
					"clojure/lang/APersistent",
					"clojure/lang/Atom",
					FASTUTIL };

static const char *name_of(const struct graph *graph, const struct heap_class *class)
{
	return catalog_text(&graph->catalog, class->name);
}

static bool is_of_library(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(packages); i++)
		if (strstr(name, packages[i]))
			return true;
	return false;
}

static const struct row *row_of_class(const struct graph *graph, const struct heap_class *class)
{
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		const char *name = name_of(graph, class);
		for (const struct row *row = rows;
		     class->role == ROLE_CONTAINER && row < rows + COUNT_OF(rows); row++)
			if (text_ends_with(name, row->class) && is_of_library(name) &&
			    row->counts_itself == (strstr(name, FASTUTIL) != NULL))
				return row;
	}
	return NULL;
}

// All zeros for any other object.
static const struct row *row_of(const struct graph *graph, uint32_t node)
{
	static const struct row none;
	const struct row *row =
		node && node < graph->first_class_node && !graph_is_array(graph, node)
			? row_of_class(graph, graph_class(graph, node))
			: NULL;
	return row ? row : &none;
}

enum role library_role(const struct graph *graph, const struct heap_class *class)
{
	if (!is_of_library(name_of(graph, class)))
		return ROLE_PLAIN;
	// Caffeine's nodes have generated names.
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		const char *simple = strrchr(name_of(graph, class), '/');
		for (const char *const *mark = NAMES("Node", "Entry", "Segment", "ValueReference");
		     simple && *mark; mark++)
			if (strstr(simple, *mark))
				return ROLE_PART;
	}
	return ROLE_CONTAINER;
}

static bool has_objects(const struct graph *graph, uint32_t array)
{
	return graph_is_array(graph, array) &&
	       graph_class(graph, array)->element_type == TYPE_REFERENCE;
}

// A map with primitive keys or values has only the others to list.
enum collection_kind library_kind(const struct graph *graph, uint32_t node)
{
	const struct row *row = row_of(graph, node);
	return row->keys && row->counts_itself &&
			       !(has_objects(graph, graph_field(graph, node, row->keys)) &&
				 has_objects(graph, graph_field(graph, node, row->values)))
		       ? OTHER_COLLECTION
		       : row->kind;
}

bool library_is_cache(const struct graph *graph, uint32_t node)
{
	return row_of(graph, node)->is_cache;
}

uint32_t library_delegate(const struct graph *graph, uint32_t node)
{
	const char *field = row_of(graph, node)->delegate;
	return field ? graph_field(graph, node, field) : 0;
}

bool library_counts_itself(const struct graph *graph, uint32_t node)
{
	return row_of(graph, node)->counts_itself;
}

// Not one of the JDK's, which may well be an element.
static bool is_node(const struct graph *graph, uint32_t node)
{
	return node && node < graph->first_class_node &&
	       graph_class(graph, node)->role == ROLE_PART &&
	       graph_class(graph, node)->kind == CLASS_OF_INSTANCES &&
	       !text_starts_with(graph_class_name(graph, node), "java/");
}

uint32_t library_unwrap(const struct graph *graph, uint32_t value)
{
	for (int depth = 0; depth < 2 && is_node(graph, value) &&
			    strstr(graph_class_name(graph, value), "/cache/");
	     depth++)
		value = graph_first_field(graph, value, NAMES("value", "referent"));
	return value;
}

struct walk {
	const struct graph *graph;
	const struct row *row;
	enum collection_kind kind;
	entry_visitor *visit;
	void *context;
	uint32_t index;
	uint64_t steps; // a corrupt list may be a circle
	u32_vector pending;
};

static struct error *add(struct walk *walk, uint32_t key, uint32_t value)
{
	if (!key && !value)
		return NULL;
	if (walk->kind == A_MAP)
		return walk->visit(walk->context,
				   (struct entry){ key, library_unwrap(walk->graph, value) });
	return walk->visit(walk->context, (struct entry){ walk->index++, value ? value : key });
}

static uint32_t element_of(const struct graph *graph, uint32_t array, uint64_t index)
{
	return index < graph_element_count(graph, array) ? graph_slot(graph, array, index) : 0;
}

// An array of any other class than Object[] has only nodes. A map's keys and values alternate.
static struct error *add_array(struct walk *walk, uint32_t array)
{
	const struct graph *graph = walk->graph;
	bool has_only_nodes =
		walk->kind == A_MAP && !strstr(graph_class_name(graph, array), "java/lang/Object");
	uint32_t length = graph_element_count(graph, array);
	size_t first_pending = walk->pending.count;
	walk->steps += length;
	for (uint64_t i = 0; i < length; i++) {
		uint32_t element = graph_slot(graph, array, i),
			 next = element_of(graph, array, i + 1);
		if (has_only_nodes ? element != 0 : is_node(graph, element)) {
			TRY(VECTOR_PUSH(&walk->pending, element));
		} else if (walk->kind != A_MAP) {
			TRY(add(walk, 0, element));
		} else if (element) {
			TRY(add(walk, element, next));
			i++;
		}
	}
	for (size_t low = first_pending, high = walk->pending.count; low + 1 < high;
	     low++, high--) {
		uint32_t swapped = walk->pending.items[low];
		walk->pending.items[low] = walk->pending.items[high - 1];
		walk->pending.items[high - 1] = swapped;
	}
	return NULL;
}

// The collection itself may be a node, as the head of a list is.
static struct error *add_node(struct walk *walk, uint32_t node)
{
	const struct graph *graph = walk->graph;
	uint32_t key = walk->kind == A_MAP
			       ? graph_first_field(graph, node, NAMES("key", "_key", "referent"))
			       : 0;
	if (key)
		TRY(add(walk, key,
			graph_first_field(graph, node,
					  NAMES("value", "_value", "valueReference"))));
	if (walk->kind == A_LIST)
		TRY(add(walk, 0, graph_field(graph, node, "head")));
	for (size_t i = COUNT_OF(walk->row->links); i-- > 0;) {
		uint32_t next =
			walk->row->links[i] ? graph_field(graph, node, walk->row->links[i]) : 0;
		if (next)
			TRY(VECTOR_PUSH(&walk->pending, next));
	}
	return NULL;
}

static struct error *add_all(struct walk *walk, uint32_t collection)
{
	const struct graph *graph = walk->graph;
	if (walk->row->keys) {
		uint32_t keys = graph_field(graph, collection, walk->row->keys),
			 values = graph_field(graph, collection, walk->row->values);
		for (uint64_t i = 0; i < max_u64(graph_element_count(graph, keys),
						 graph_element_count(graph, values));
		     i++)
			TRY(add(walk, element_of(graph, keys, i), element_of(graph, values, i)));
		return NULL;
	}
	TRY(VECTOR_PUSH(&walk->pending, collection));
	while (walk->pending.count && walk->steps++ <= 2 * graph->edges.count) {
		uint32_t node = walk->pending.items[--walk->pending.count];
		TRY(graph_poll(graph, walk->steps));
		TRY(graph_is_array(graph, node) ? add_array(walk, node) : add_node(walk, node));
	}
	return NULL;
}

struct error *library_visit(const struct graph *graph, uint32_t node, entry_visitor *visit,
			    void *context)
{
	struct walk walk = { .graph = graph,
			     .row = row_of(graph, node),
			     .kind = library_kind(graph, node),
			     .visit = visit,
			     .context = context,
			     .pending.allowance = graph->allowance };
	struct error *error = add_all(&walk, node);
	VECTOR_FREE(&walk.pending);
	return error;
}
