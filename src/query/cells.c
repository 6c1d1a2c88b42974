#include "query/cells.h"

#include "analysis/graph/value_store.h"
#include "base/phrase.h"
#include "model/spelling.h"
#include "view/values.h"

bool querying_check(struct querying *querying, struct error *error)
{
	const struct error *unread = querying->viewer.values.records.error;
	return viewer_check(&querying->viewer, error || !unread ? error : error_copy(unread));
}

static struct buffer *begin_text(struct querying *querying)
{
	querying->text.size = 0;
	return &querying->text;
}

static struct cell end_text(struct querying *querying)
{
	querying_check(querying, buffer_check(&querying->text));
	return (struct cell){ CELL_TEXT, .text = buffer_text(&querying->text) };
}

struct cell cell_name(struct querying *querying, uint32_t name)
{
	return cell_text(catalog_text(&querying->graph->catalog, name));
}

struct cell cell_class_name(struct querying *querying, uint32_t name)
{
	spell_class(begin_text(querying), catalog_text(&querying->graph->catalog, name));
	return end_text(querying);
}

// As phrase_address, which is too slow for a join.
struct cell cell_id(struct querying *querying, uint32_t node)
{
	if (!node)
		return NULL_CELL;
	char digits[2 + 16], *at = digits + sizeof(digits);
	for (uint64_t id = graph_id(querying->graph, node); id; id >>= 4)
		*--at = "0123456789abcdef"[id & 15];
	*--at = 'x';
	*--at = '0';
	buffer_append(begin_text(querying), at, (size_t)(digits + sizeof(digits) - at));
	return end_text(querying);
}

uint32_t querying_find(struct querying *querying, sqlite3_value *id)
{
	const char *text = (const char *)sqlite3_value_text(id);
	char *end;
	uint32_t node = 0;
	if (!text || text[0] != '0' || (text[1] | ' ') != 'x')
		return 0;
	uint64_t address = strtoull(text, &end, 16);
	if (!*end && address)
		querying_check(querying, open_heap_find(querying->heap, address, &node));
	return node;
}

struct error *querying_resolve(struct querying *querying, const char *question,
			       bool starts_at_object, struct field *ret)
{
	struct subject subject;
	struct error *error = inspection_resolve(querying->inspection, &querying->viewer.values,
						 question, &subject);
	VECTOR_FREE(&subject.classes);
	*ret = error ? (struct field){ .type = TYPE_REFERENCE } : subject.value;
	if (error && starts_at_object && subject.leads_nowhere) {
		error_free(error);
		return NULL;
	}
	return error && !starts_at_object && error != error_out_of_memory()
		       ? error_with_context(error, "'%.80s' is neither an id nor a static field",
					    question)
		       : error;
}

// A float gets the digits that Java prints, so that 0.1f equals 0.1.
static struct cell cell_primitive(struct querying *querying, struct field value)
{
	if (value.type == TYPE_DOUBLE) {
		struct cell cell = { CELL_REAL };
		memcpy(&cell.real, &value.bits, sizeof(cell.real));
		return cell;
	}
	if (value.type != TYPE_CHAR && value.type != TYPE_FLOAT)
		return cell_integer((int64_t)value.bits);
	literal_append(&querying->viewer.values, value, begin_text(querying));
	struct cell text = end_text(querying);
	return value.type == TYPE_CHAR
		       ? text
		       : (struct cell){ CELL_REAL, .real = strtod(text.text, NULL) };
}

// False if it is null, or an object that does not read as a value.
static bool read_literal(struct querying *querying, struct field value, struct cell *ret)
{
	uint32_t node = value.type == TYPE_REFERENCE ? (uint32_t)value.bits : 0;
	bool is_hidden = value_is_hidden(&querying->viewer, value); // before a box is opened
	*ret = NULL_CELL;
	querying_check(querying, value_store_update(&querying->viewer.values));
	enum literal literal =
		literal_read_whole(&querying->viewer.values, &value, begin_text(querying));
	if (!literal || is_hidden)
		return literal != NO_LITERAL;
	if (literal == CUT_TEXT_LITERAL)
		querying_check(querying,
			       error_create(EXIT_FAILED, "leave it out by its _shallow size",
					    "the text at %s has more than %s characters",
					    phrase_address(graph_id(querying->graph, node)).text,
					    phrase_count(MAX_WHOLE_LENGTH).text));
	*ret = value.type == TYPE_REFERENCE ? end_text(querying) : cell_primitive(querying, value);
	return true;
}

struct cell cell_value(struct querying *querying, struct field value)
{
	struct cell cell;
	return read_literal(querying, value, &cell) ? cell
						    : cell_id(querying, (uint32_t)value.bits);
}

static struct cell find_class(struct querying *querying, uint32_t node)
{
	return cell_class_name(querying, graph_class(querying->graph, node)->name);
}

static struct cell find_shallow(struct querying *querying, uint32_t node)
{
	return cell_integer((int64_t)graph_size(querying->graph, node));
}

struct cell cell_retained(struct querying *querying, uint32_t node)
{
	return querying_check(querying, open_heap_build_tree(querying->heap))
		       ? cell_integer((int64_t)tree_retained_by(&querying->heap->tree, node))
		       : NULL_CELL;
}

static struct cell find_size(struct querying *querying, uint32_t node)
{
	struct value_reader *values = &querying->viewer.values;
	uint64_t size;
	querying_check(querying, value_store_update(values));
	if (graph_is_array(querying->graph, node))
		return cell_integer(fields_length(values, node));
	values->counting_steps = 0;
	return collection_size(values, node, &size) ? cell_integer((int64_t)size) : NULL_CELL;
}

static struct cell find_value(struct querying *querying, uint32_t node)
{
	return cell_reference(querying, node);
}

// False if it is not strongly reachable. Names of threads are left out.
static bool view_chain_to(struct querying *querying, uint32_t node, struct chain_view *ret)
{
	struct chain chain;
	if (!querying_check(querying, inspection_find_ways(querying->inspection)) ||
	    !querying_check(querying, chains_find(&querying->heap->ways, &node, 1, &chain)) ||
	    !chain.root)
		return false;
	view_chain(&querying->viewer, &chain, ret);
	VECTOR_FREE(&querying->viewer.requests);
	return querying_check(querying, NULL);
}

static void append_root(struct buffer *to, const struct chain_view *chain)
{
	if (chain->frame.method)
		buffer_printf(to, "(%s of %s.%s)", ROOT_WORDS[chain->kind], chain->frame.class,
			      chain->frame.method);
	else
		buffer_printf(to, "(%s)", ROOT_WORDS[chain->kind]);
}

static struct cell find_owner(struct querying *querying, uint32_t node)
{
	struct chain_view chain;
	if (!view_chain_to(querying, node, &chain))
		return NULL_CELL;
	if (chain.owner)
		return cell_text(chain.application_field ? chain.application_field : chain.owner);
	append_root(begin_text(querying), &chain);
	return end_text(querying);
}

static struct cell find_chain(struct querying *querying, uint32_t node)
{
	struct chain_view chain;
	if (!view_chain_to(querying, node, &chain))
		return NULL_CELL;
	struct buffer *text = begin_text(querying);
	if (!chain.step_count || chain.steps[0].via != VIA_STATIC)
		append_root(text, &chain);
	for (const struct step_view *step = chain.steps; step < chain.steps + chain.step_count;
	     step++) {
		buffer_printf(text, "%s%s", step->via == VIA_STATIC && text->size ? " " : "",
			      step->name);
		if (step->repeats > 1 || step->via == VIA_OMITTED)
			buffer_printf(text, " (%u %s) ", step->repeats,
				      step->via == VIA_OMITTED ? "more steps" : "times");
	}
	return end_text(querying);
}

const struct property PROPERTIES[PROPERTY_COUNT] = {
	{ "id", cell_id },	     { "class", find_class },
	{ "shallow", find_shallow }, { "retained", cell_retained },
	{ "size", find_size },	     { "value", find_value },
	{ "owner", find_owner },     { "chain", find_chain },
};

void cell_give(struct querying *querying, struct cell cell, sqlite3_context *to)
{
	if (!querying_check(querying, NULL))
		sqlite3_result_error_code(to, SQLITE_ABORT);
	else if (cell.type == CELL_INTEGER)
		sqlite3_result_int64(to, cell.integer);
	else if (cell.type == CELL_REAL)
		sqlite3_result_double(to, cell.real);
	else if (cell.type == CELL_TEXT)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's constant
		sqlite3_result_text(to, cell.text, -1, SQLITE_TRANSIENT);
}
