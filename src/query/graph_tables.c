// The tables of classes and of what objects hold. Where a row has two numbers, the first is above.
#include "analysis/graph/entries.h"
#include "model/spelling.h"
#include "query/tables.h"

static uint64_t pair(uint64_t first, uint32_t second)
{
	return first << 32 | second;
}

static const struct heap_class *class_at(const struct table *table, uint64_t index)
{
	const struct catalog *catalog = &table->querying->graph->catalog;
	return index < catalog->classes.count ? &catalog->classes.items[index] : NULL;
}

static uint64_t seek_class(const struct table *table, uint64_t row)
{
	while (class_at(table, row) && !class_at(table, row)->node)
		row++;
	return class_at(table, row) ? row : NO_ROW;
}

static struct cell read_class(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	struct querying *querying = table->querying;
	const struct heap_class *class = class_at(table, row),
				*super = graph_super(querying->graph, class);
	switch (column) {
	case 0:
		return cell_id(querying, class->node);
	case 1:
		return cell_class_name(querying, class->name);
	case 2:
		return super ? cell_class_name(querying, super->name) : NULL_CELL;
	default:
		return cell_id(querying, graph_loader(querying->graph, class));
	}
}

static uint64_t seek_field(const struct table *table, uint64_t row)
{
	const struct heap_class *class;
	while ((class = class_at(table, row >> 32)) && (uint32_t)row >= class->fields.count)
		row = pair((row >> 32) + 1, 0);
	return class ? row : NO_ROW;
}

static struct cell read_field(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	const struct heap_class *class = class_at(table, row >> 32);
	struct class_field field = class->fields.items[(uint32_t)row];
	return column == 0		      ? cell_class_name(table->querying, class->name)
	       : column == 1		      ? cell_name(table->querying, field.name)
	       : field.type == TYPE_REFERENCE ? cell_text("reference")
					      : cell_text(spell_primitive(field.type));
}

// A thread's stack is no object.
static uint32_t next_slot(const struct graph *graph, uint32_t node, uint32_t slot)
{
	uint32_t first = graph_first_edge(graph, node),
		 count = graph_edges_end(graph, node) - first;
	for (; slot < count; slot++)
		if (graph->edges.items[first + slot] &&
		    !graph_is_stack(graph, graph->edges.items[first + slot]))
			return slot;
	return UINT32_MAX;
}

static uint64_t seek_reference(const struct table *table, uint64_t row)
{
	const struct graph *graph = table->querying->graph;
	for (uint32_t node = (uint32_t)max_u64(row >> 32, 1), slot = (uint32_t)row;
	     node < graph->first_stack_node; node++, slot = 0)
		if ((slot = next_slot(graph, node, slot)) != UINT32_MAX)
			return pair(node, slot);
	return NO_ROW;
}

static struct error *list_references(const struct table *table, int column, uint32_t key,
				     u64_vector *ret)
{
	const struct graph *graph = table->querying->graph;
	for (uint32_t slot = 0; column == 0 && (slot = next_slot(graph, key, slot)) != UINT32_MAX;
	     slot++)
		TRY(VECTOR_PUSH(ret, pair(key, slot)));
	referrer_vector found = { .allowance = graph->allowance };
	uint64_t count;
	struct error *error = column == 0 ? NULL
					  : open_heap_list_referrers(table->querying->heap, key,
								     SIZE_MAX, &found, &count);
	VECTOR_FOR_EACH (referrer, &found)
		if (!error)
			error = VECTOR_PUSH(ret, pair(referrer->node, referrer->slot));
	VECTOR_FREE(&found);
	return error;
}

static struct cell read_reference(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	struct querying *querying = table->querying;
	const struct graph *graph = querying->graph;
	uint32_t node = (uint32_t)(row >> 32), slot = (uint32_t)row;
	switch (column) {
	case 0:
		return cell_id(querying, node);
	case 1:
		return cell_id(querying, graph_slot(graph, node, slot));
	case 2:
		return cell_name(querying, slot_field(graph, node, slot));
	case 3:
		return graph_is_array(graph, node) ? cell_integer(slot) : NULL_CELL;
	default:
		return cell_integer(graph_first_edge(graph, node) + slot >=
				    graph_edges_begin(graph, node));
	}
}

static struct error *add_entry(void *context, struct entry entry)
{
	return VECTOR_PUSH((u64_vector *)context, pair(entry.key, entry.value));
}

static bool has_primitives(const struct graph *graph, uint32_t node)
{
	return graph_is_array(graph, node) &&
	       graph_class(graph, node)->element_type != TYPE_REFERENCE;
}

static struct error *list_entries(const struct table *table, int column, uint32_t key,
				  u64_vector *ret)
{
	(void)column;
	const struct graph *graph = table->querying->graph;
	if (!has_primitives(graph, key))
		return entries_kind(graph, key) ? entries_visit(graph, key, add_entry, ret) : NULL;
	uint32_t length = fields_length(&table->querying->viewer.values, key);
	for (uint32_t i = 0; i < length; i++)
		TRY(VECTOR_PUSH(ret, pair(i, 0)));
	return NULL;
}

static struct cell read_entry(struct table *table, uint32_t collection, uint64_t row, int column)
{
	struct querying *querying = table->querying;
	bool is_primitive = has_primitives(querying->graph, collection);
	uint32_t key = (uint32_t)(row >> 32), value = (uint32_t)row;
	enum collection_kind kind = column % 2	   ? NO_COLLECTION
				    : is_primitive ? A_LIST
						   : entries_kind(querying->graph, collection);
	switch (column) {
	case 0:
		return kind == A_LIST ? cell_integer(key)
				      : cell_reference(querying, kind == A_MAP ? key : 0);
	case 1:
		return is_primitive ? cell_value(querying, fields_element(&querying->viewer.values,
									  collection, key))
				    : cell_reference(querying, value);
	case 2:
		return cell_id(querying, kind == A_MAP ? key : 0);
	default:
		return cell_id(querying, column == 3 ? value : collection);
	}
}

static struct error *list_dominated(const struct table *table, int column, uint32_t key,
				    u64_vector *ret)
{
	(void)column;
	sized_nodes children = { .allowance = ret->allowance };
	uint64_t count;
	struct error *error =
		open_heap_list_children(table->querying->heap, key, SIZE_MAX, &children, &count);
	VECTOR_FOR_EACH (child, &children)
		if (!error)
			error = VECTOR_PUSH(ret, child->node);
	VECTOR_FREE(&children);
	return error;
}

static struct cell read_dominated(struct table *table, uint32_t key, uint64_t row, int column)
{
	return column < 4 ? PROPERTIES[column].find(table->querying, (uint32_t)row)
			  : cell_id(table->querying, key);
}

const struct table_kind *const GRAPH_TABLES[] = {
	&(const struct table_kind){ "classes", NAMES("id", "name", "super", "loader"),
				    .seek = seek_class, .read = read_class },
	&(const struct table_kind){ "fields", NAMES("class", "name", "type"), .seek = seek_field,
				    .read = read_field },
	&(const struct table_kind){ "refs",
				    NAMES("source", "target", "field", "position", "strong"),
				    .keys = 1 << 0 | 1 << 1, .seek = seek_reference,
				    .list = list_references, .read = read_reference },
	&(const struct table_kind){
		"entries", NAMES("key", "value", "key_id", "value_id", "_collection"),
		.has_argument = true, .keys = 1 << 4, .list = list_entries, .read = read_entry },
	&(const struct table_kind){ "dominated",
				    NAMES("_id", "_class", "_shallow", "_retained", "_dominator"),
				    .has_argument = true, .keys = 1 << 4, .list = list_dominated,
				    .read = read_dominated },
	NULL
};
