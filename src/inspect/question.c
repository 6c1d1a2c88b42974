#include "inspect/question.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "analysis/graph/entries.h"
#include "analysis/graph/literals.h"
#include "analysis/graph/value_store.h"
#include "base/text.h"
#include "model/spelling.h"
#include "view/nearest.h"

#define MOST_SUGGESTED_WORDS 12
#define FORMS \
	"name an address, a class, or a path such as com.example.Shop.sessions or " \
	"0x9c438120.table[3]"

// A nested class may be written with a dot, and a package with slashes.
static char as_dot(char character)
{
	return (char)(character == '$' || character == '/' ? '.' : character);
}

static bool reads_alike(const char *one, const char *other, size_t length)
{
	while (length && as_dot(one[length - 1]) == as_dot(other[length - 1]))
		length--;
	return !length;
}

// A longer part of the question is better, and then a whole name.
struct match {
	size_t length;
	bool is_whole;
};

static struct match match_class(const char *name, const char *question)
{
	size_t name_length = strlen(name);
	for (size_t length = min_u64(strlen(question), name_length); length > 0; length--) {
		const char *end = name + name_length - length;
		if ((!question[length] || question[length] == '.') &&
		    (end == name || as_dot(end[-1]) == '.') && reads_alike(end, question, length))
			return (struct match){ length, end == name };
	}
	return (struct match){ 0 };
}

static const char *spelled(const struct graph *graph, uint32_t class, struct buffer *text)
{
	text->size = 0;
	spell_class(text, catalog_text(&graph->catalog, graph->catalog.classes.items[class].name));
	return buffer_text(text);
}

static struct error *check_one_name(const struct graph *graph, const u32_vector *classes)
{
	struct buffer names[2] = { 0 };
	struct error *error = NULL;
	VECTOR_FOR_EACH (class, classes)
		if (!error && strcmp(spelled(graph, *classes->items, &names[0]),
				     spelled(graph, *class, &names[1])) != 0)
			error = error_create(EXIT_FAILED, "give the name with its package",
					     "several classes are called so, such as %s and %s",
					     buffer_text(&names[0]), buffer_text(&names[1]));
	buffer_deinit(&names[0]);
	buffer_deinit(&names[1]);
	return error;
}

// Any part of the question may be the class's short name.
static struct error *lack_class(const struct graph *graph, const char *question, const char *remedy)
{
	char word[NEAREST_LENGTH];
	struct nearest nearest = { .wanted = word };
	struct buffer text = { 0 };
	for (unsigned words = 0; *question && words < MOST_SUGGESTED_WORDS; words++) {
		size_t length = strcspn(question, "./$[");
		text_copy(word, min_u64(length + 1, sizeof(word)), question);
		question += length + (question[length] != 0);
		bool may_be_class = isupper((unsigned char)*word) || (!*question && !nearest.count);
		for (uint32_t class = 0; may_be_class && class < graph->catalog.classes.count;
		     class ++) {
			const char *name = spelled(graph, class, &text), *end = name + strlen(name);
			while (end > name && as_dot(end[-1]) != '.')
				end--;
			if (!strchr(end, '['))
				nearest_offer(&nearest, name, end);
		}
	}
	buffer_deinit(&text);
	return nearest_suggest(&nearest,
			       error_create(EXIT_FAILED, remedy, "the heap has no such class"));
}

// Moves `*question` past the name. It may find none.
static struct error *find_classes(const struct graph *graph, const char **question, u32_vector *ret)
{
	struct match best = { 0 };
	struct buffer text = { 0 };
	struct error *error = NULL;
	for (uint32_t class = 0; class < graph->catalog.classes.count && !error; class ++) {
		struct match match = match_class(spelled(graph, class, &text), *question);
		if (!match.length ||
		    2 * match.length + match.is_whole < 2 * best.length + best.is_whole)
			continue;
		if (match.length != best.length || match.is_whole != best.is_whole)
			ret->count = 0;
		best = match;
		error = VECTOR_PUSH(ret, class);
	}
	error = error_first(error, buffer_check(&text));
	buffer_deinit(&text);
	TRY(error);
	*question += best.length;
	return check_one_name(graph, ret);
}

struct error *question_find_classes(const struct graph *graph, const char *name, u32_vector *ret)
{
	const char *rest = name;
	TRY(find_classes(graph, &rest, ret));
	return *rest || !ret->count ? lack_class(graph, name, NULL) : NULL;
}

static struct error *find_address(struct open_heap *heap, const char **question, struct field *ret)
{
	const char *digits = *question + 2;
	size_t count = strspn(digits, "0123456789abcdefABCDEF");
	if (!count || count > 16)
		return error_create(EXIT_FAILED, FORMS, "that is no address");
	uint64_t id = strtoull(digits, NULL, 16);
	*question = digits + count;
	uint32_t node;
	TRY(open_heap_find(heap, id, &node));
	*ret = (struct field){ .type = TYPE_REFERENCE, .bits = node };
	return ret->bits ? NULL
			 : error_create(EXIT_FAILED,
					"take the address from a report on this very file, since "
					"objects move between dumps",
					"no object is at 0x%" PRIx64, id);
}

static struct error *lack_field(struct value_reader *values, uint32_t node, const char *name)
{
	const struct graph *graph = values->graph;
	const struct heap_class *mirrored = graph_mirrored(graph, node);
	struct buffer class = { 0 };
	spell_class(&class, catalog_text(&graph->catalog,
					 (mirrored ? mirrored : graph_class(graph, node))->name));
	struct error *error = error_create(
		EXIT_FAILED, "leave out the last step, to see what there is",
		"%s has no %sfield %s", buffer_text(&class), mirrored ? "static " : "", name);
	buffer_deinit(&class);
	struct nearest nearest = { .wanted = name };
	field_vector fields = { 0 };
	error = error_first(error, fields_list(values, node, &fields));
	VECTOR_FOR_EACH (field, &fields) {
		const char *known = catalog_text(&graph->catalog, field->name);
		nearest_offer(&nearest, known, known);
	}
	VECTOR_FREE(&fields);
	return nearest_suggest(&nearest, error);
}

// A class inherits static fields too; then `*node` becomes the class that has it.
static bool get_field(struct value_reader *values, uint32_t *node, const char *name,
		      struct field *ret)
{
	const struct heap_class *class = graph_mirrored(values->graph, *node);
	if (!class)
		return fields_get(values, *node, name, ret);
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(values->graph, class))
		if (fields_get(values, *node = class->node, name, ret))
			return true;
	return false;
}

struct element_search {
	uint64_t index, count;
	uint32_t found;
};

static struct error *note_element(void *context, struct entry entry)
{
	struct element_search *search = context;
	search->count = entry.key + 1ULL;
	search->found = entry.key == search->index ? entry.value : search->found;
	return NULL;
}

static struct error *go_nowhere(struct subject *subject, struct error *error)
{
	subject->leads_nowhere = error != error_out_of_memory();
	return error;
}

static struct error *take_element(struct value_reader *values, uint64_t index,
				  struct subject *subject)
{
	struct field *value = &subject->value;
	uint32_t node = (uint32_t)value->bits;
	struct element_search search = { .index = index, .count = fields_length(values, node) };
	bool is_array = graph_is_array(values->graph, node);
	if (!is_array && entries_kind(values->graph, node) != A_LIST)
		return go_nowhere(
			subject,
			error_create(
				EXIT_FAILED,
				"leave out the index, and go on from an address that is listed",
				"only an array or a list takes an index"));
	if (!is_array)
		TRY(entries_visit(values->graph, node, note_element, &search));
	if (index >= search.count)
		return go_nowhere(subject, error_create(EXIT_FAILED, "give a smaller index",
							"its elements end before index %" PRIu64,
							search.count));
	*value = is_array ? fields_element(values, node, (uint32_t)index)
			  : (struct field){ .type = TYPE_REFERENCE, .bits = search.found };
	return NULL;
}

struct key_search {
	struct value_reader *values;
	const char *key;
	struct buffer text;
	uint64_t count;
	uint32_t found;
};

static struct error *note_key(void *context, struct entry entry)
{
	struct key_search *search = context;
	struct field key = { .type = TYPE_REFERENCE, .bits = entry.key };
	search->text.size = 0;
	TRY(cancel_poll(search->values->graph->crew.cancel));
	if (search->values->store)
		TRY(value_store_update(search->values));
	enum literal literal = literal_read_whole(search->values, &key, &search->text);
	if (key.type != TYPE_REFERENCE)
		literal_append(search->values, key, &search->text);
	if (literal && strcmp(buffer_text(&search->text), search->key) == 0) {
		search->count++;
		search->found = entry.value;
	}
	return buffer_check(&search->text);
}

static struct error *take_entry(struct value_reader *values, const char *key,
				struct subject *subject)
{
	struct key_search search = { values, key };
	uint32_t map = (uint32_t)subject->value.bits;
	if (entries_kind(values->graph, map) != A_MAP)
		return go_nowhere(subject,
				  error_create(EXIT_FAILED, "leave out the key, to see what it is",
					       "only a map takes a key"));
	if (subject->lacks_values)
		return error_create(EXIT_FAILED,
				    "leave out the key, and go on from an address that is listed",
				    "keys are values, and those are redacted");
	struct error *error = entries_visit(values->graph, map, note_key, &search);
	buffer_deinit(&search.text);
	TRY(error);
	subject->value = (struct field){ .type = TYPE_REFERENCE, .bits = search.found };
	subject->leads_nowhere = !search.count;
	return search.count == 1
		       ? NULL
		       : error_create(EXIT_FAILED, "leave out the key, to see the largest entries",
				      "the map has %s \"%.200s\"",
				      search.count ? "several keys that read" : "no key", key);
}

// The end of a key in either kind of quotes, or NULL.
static const char *read_key(const char *quoted, char *ret)
{
	const char *at = quoted + 1;
	for (; *at && *at != *quoted; at++) {
		at += *at == '\\' && at[1];
		*ret++ = *at;
	}
	*ret = 0;
	return *at ? at + 1 : NULL;
}

struct error *question_read_step(const char **path, struct path_step *ret)
{
	const char *step = *path, *end;
	bool is_quoted = *step == '[' && (step[1] == '"' || step[1] == '\'');
	ret->kind = is_quoted ? STEP_KEY : *step == '[' ? STEP_INDEX : STEP_FIELD;
	if (is_quoted) {
		end = read_key(step + 1, ret->text);
	} else {
		size_t length =
			*step == '[' ? strspn(step + 1, "-0123456789") : strcspn(step + 1, ".[");
		text_copy(ret->text, length + 1, step + 1);
		end = length ? step + 1 + length : NULL;
	}
	if (!end || (*step == '[' ? *end != ']' : *step != '.'))
		return error_create(EXIT_FAILED, FORMS, "'%s' is no field and no index", step);
	*path = end + (*step == '[');
	return NULL;
}

static struct error *take_step(struct value_reader *values, const char **path,
			       struct subject *subject)
{
	const char *rest = *path;
	struct field *value = &subject->value;
	struct path_step step;
	TRY(question_read_step(path, &step));
	if (value->type != TYPE_REFERENCE || !value->bits)
		return go_nowhere(
			subject,
			error_create(EXIT_FAILED, "end the path there",
				     "what comes before '%s' is %s", rest,
				     value->type == TYPE_REFERENCE ? "null" : "no object"));
	uint32_t node = (uint32_t)value->bits;
	subject->referrer =
		step.kind == STEP_FIELD || graph_is_array(values->graph, node) ? node : 0;
	if (step.kind == STEP_FIELD)
		return get_field(values, &subject->referrer, step.text, value)
			       ? NULL
			       : go_nowhere(subject, lack_field(values, node, step.text));
	if (step.kind == STEP_KEY || entries_kind(values->graph, node) == A_MAP)
		return take_entry(values, step.text, subject);
	return strchr(step.text, '-')
		       ? error_create(EXIT_FAILED, FORMS, "'%s' is no field and no index", rest)
		       : take_element(values, strtoull(step.text, NULL, 10), subject);
}

// Of the copies of a class in several loaders, the one that retains most.
static uint32_t choose_mirror(const struct open_heap *heap, const u32_vector *classes)
{
	uint32_t best = 0;
	VECTOR_FOR_EACH (class, classes) {
		uint32_t node = heap->graph.catalog.classes.items[*class].node;
		if (!best ||
		    tree_retained_by(&heap->tree, node) > tree_retained_by(&heap->tree, best))
			best = node;
	}
	return best;
}

struct error *question_resolve(struct open_heap *heap, struct value_reader *values,
			       const char *question, bool lacks_values, struct subject *ret)
{
	*ret = (struct subject){ .lacks_values = lacks_values };
	if (strlen(question) >= MAX_QUESTION_LENGTH)
		return error_create(EXIT_FAILED, FORMS, "it is longer than %d bytes",
				    MAX_QUESTION_LENGTH);
	// A report prints these words before a name.
	question += text_starts_with(question, "static ")  ? 7
		    : text_starts_with(question, "class ") ? 6
							   : 0;
	if (strncasecmp(question, "0x", 2) == 0) {
		TRY(find_address(heap, &question, &ret->value));
	} else {
		TRY(find_classes(&heap->graph, &question, &ret->classes));
		if (!ret->classes.count)
			return lack_class(&heap->graph, question, FORMS);
		TRY(open_heap_build_tree(heap));
		ret->is_class = !*question;
		ret->value = (struct field){ .type = TYPE_REFERENCE,
					     .bits = choose_mirror(heap, &ret->classes) };
	}
	while (*question)
		TRY(take_step(values, &question, ret));
	return NULL;
}
