// A row is a node. The columns are the properties, and then the fields.
#include "inspect/question.h"
#include "inspect/subtypes.h"
#include "query/tables.h"

#define SHOWN_PROPERTIES 4
#define MOST_COLUMNS 2000 // SQLite's limit

static bool has_row(const struct table *table, uint32_t node)
{
	return !table->kinships ||
	       table->kinships[graph_class_index(table->querying->graph, node)] != UNRELATED;
}

static uint64_t seek(const struct table *table, uint64_t row)
{
	const struct graph *graph = table->querying->graph;
	uint32_t node = (uint32_t)max_u64(row, 1);
	while (node < graph->first_stack_node && !has_row(table, node))
		node = graph_skip_class(graph, node);
	return node < graph->first_stack_node ? node : NO_ROW;
}

static struct error *list(const struct table *table, int column, uint32_t key, u64_vector *ret)
{
	(void)column;
	return has_row(table, key) ? VECTOR_PUSH(ret, key) : NULL;
}

static struct cell read(struct table *table, uint32_t key, uint64_t row, int number)
{
	(void)key;
	struct querying *querying = table->querying;
	uint32_t node = (uint32_t)row;
	if (number < PROPERTY_COUNT)
		return PROPERTIES[number].find(querying, node);
	struct column *column = &table->columns.items[number];
	// The file does not have the fields of a class's own object.
	if (node >= querying->graph->first_class_node)
		return NULL_CELL;
	if (column->located_in != graph_class_index(querying->graph, node) + 1) {
		column->located_in = graph_class_index(querying->graph, node) + 1;
		column->is_present =
			fields_locate(querying->graph, graph_class(querying->graph, node),
				      column->declarer, column->field, &column->place);
	}
	return column->is_present ? cell_value(querying, fields_at(&querying->viewer.values, node,
								   column->place))
				  : NULL_CELL;
}

const struct table_kind OBJECTS_TABLE = {
	.name = "objects", .keys = 1, .seek = seek, .list = list, .read = read
};

static bool has_field(const struct table *table, struct column field)
{
	VECTOR_FOR_EACH (column, &table->columns)
		if (column->declarer == field.declarer && column->field == field.field)
			return true;
	return false;
}

// Copies of a class in several loaders may differ.
static struct error *add_fields(struct table *table, const struct heap_class *class)
{
	const struct graph *graph = table->querying->graph;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		VECTOR_FOR_EACH (field, &class->fields) {
			struct column column = { .declarer = class->name, .field = field->name };
			if (has_field(table, column))
				continue;
			if (table->columns.count == MOST_COLUMNS)
				return error_create(EXIT_FAILED,
						    "use the table objects and the function value",
						    "it has more than %d columns", MOST_COLUMNS);
			TRY(table_add_column(table, catalog_text(&graph->catalog, field->name),
					     column));
		}
	}
	return NULL;
}

static struct error *add_class(struct table *table, const char *name, u32_vector *classes)
{
	const struct graph *graph = table->querying->graph;
	TRY(question_find_classes(graph, name, classes));
	table->kinships = calloc(graph->catalog.classes.count, sizeof(*table->kinships));
	if (!table->kinships)
		return error_out_of_memory();
	TRY(subtypes_find(graph, classes, table->kinships));
	if (subtypes_may_be_hidden(graph, classes, table->kinships))
		return error_create(EXIT_FAILED,
				    "name an implementing class, or take a dump with heapdump's "
				    "method fork or freeze, which notes interfaces",
				    "no object has exactly this class, and if it is an interface, "
				    "what implements it cannot be known from this dump");
	VECTOR_FOR_EACH (class, classes)
		TRY(add_fields(table, &graph->catalog.classes.items[*class]));
	return NULL;
}

struct error *objects_table_init(struct table *table, const char *class_name)
{
	table->kind = &OBJECTS_TABLE;
	for (size_t i = 0; i < PROPERTY_COUNT; i++) {
		char name[16];
		sqlite3_snprintf(sizeof(name), name, "_%s", PROPERTIES[i].name);
		TRY(table_add_column(table, name,
				     (struct column){ .is_hidden = i >= SHOWN_PROPERTIES }));
	}
	u32_vector classes = { 0 };
	struct error *error = class_name ? add_class(table, class_name, &classes) : NULL;
	VECTOR_FREE(&classes);
	return error;
}
