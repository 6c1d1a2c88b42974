#include "report/variety.h"

#include <stdio.h>

#include "base/phrase.h"
#include "base/text.h"

#define DEEPEST 4
#define MOST_ELEMENTS 6
#define MOST_OBJECTS 48 // that are looked into for one sample
#define PATH_SIZE 160

// An object or a value that a sample leads to.
struct lead {
	struct field value;
	unsigned depth;
	char path[PATH_SIZE];
};

struct sampling {
	struct viewer *viewer;
	struct variety *variety;
	struct value_view seen[MAX_VARIETY_FIELDS][VARIETY_SAMPLES];
	size_t lead_count;
	struct lead leads[MOST_OBJECTS], current;
};

// Of the program or of a library, but no collection.
static bool is_record(const struct graph *graph, uint32_t node)
{
	return node && node < graph->first_class_node && !graph_is_array(graph, node) &&
	       graph_class(graph, node)->role == ROLE_PLAIN &&
	       !text_starts_with(graph_class_name(graph, node), "java/");
}

// The next such object from `place` on, up to `end`. Those inside it are then passed over.
static uint32_t next_record(const struct tree *tree, uint32_t place, uint32_t end, uint64_t most)
{
	while (place < end &&
	       (!is_record(tree->graph, tree->nodes[place]) || tree_retained(tree, place) > most))
		place++;
	return place;
}

static void add_lead(struct sampling *sampling, struct field value, const char *step)
{
	struct lead lead = { value, sampling->current.depth + 1 };
	int length = snprintf(lead.path, sizeof(lead.path), "%s%s", sampling->current.path, step);
	if (sampling->lead_count < MOST_OBJECTS && length < PATH_SIZE)
		sampling->leads[sampling->lead_count++] = lead;
}

static struct error *add_element(void *context, struct entry entry)
{
	char step[16];
	snprintf(step, sizeof(step), "[%u]", entry.key);
	add_lead(context, (struct field){ .type = TYPE_REFERENCE, .bits = entry.value }, step);
	return NULL;
}

static void add_fields(struct sampling *sampling, uint32_t node)
{
	struct viewer *viewer = sampling->viewer;
	field_vector fields = { 0 };
	viewer_check(viewer, fields_list(&viewer->values, node, &fields));
	VECTOR_FOR_EACH (field, &fields) {
		char step[PATH_SIZE];
		snprintf(step, sizeof(step), ".%s", view_name(viewer, field->name));
		add_lead(sampling, *field, step);
	}
	VECTOR_FREE(&fields);
}

// Texts are interned, so their addresses tell them apart.
static void note_value(struct sampling *sampling, struct value_view value)
{
	struct variety *variety = sampling->variety;
	const char *path = view_text(sampling->viewer, sampling->current.path);
	size_t at = 0;
	while (at < variety->field_count && variety->fields[at].path != path)
		at++;
	if (at == MAX_VARIETY_FIELDS || variety->fields[at].present == VARIETY_SAMPLES)
		return;
	variety->field_count += at == variety->field_count;
	variety->fields[at].path = path;
	sampling->seen[at][variety->fields[at].present++] = value;
}

static void take_sample(struct sampling *sampling, uint32_t sample)
{
	struct viewer *viewer = sampling->viewer;
	const struct graph *graph = viewer->graph;
	sampling->current = (struct lead){ 0 };
	sampling->lead_count = 0;
	add_fields(sampling, sample);
	for (size_t i = 0; i < sampling->lead_count && !viewer->error; i++) {
		sampling->current = sampling->leads[i];
		struct value_view value = view_value(viewer, NULL, sampling->current.value);
		uint32_t node =
			value.type == TYPE_REFERENCE ? (uint32_t)sampling->current.value.bits : 0;
		if (value.text)
			note_value(sampling, value);
		else if (!node || sampling->current.depth >= DEEPEST)
			continue;
		else if (entries_kind(graph, node) == A_LIST &&
			 max_u64(value.object.elements, fields_length(&viewer->values, node)) <=
				 MOST_ELEMENTS)
			viewer_check(viewer, entries_visit(graph, node, add_element, sampling));
		else if (is_record(graph, node))
			add_fields(sampling, node);
	}
}

static void sum_up(struct field_variety *field, const struct value_view *seen)
{
	for (unsigned i = 0; i < field->present; i++) {
		unsigned before = 0, after = 0;
		for (unsigned k = 0; k < field->present; k++)
			*(k < i ? &before : &after) += seen[k].text == seen[i].text;
		if (before)
			continue;
		size_t at = min_u64(field->distinct++, VARIETY_EXAMPLES);
		if (at < VARIETY_EXAMPLES)
			field->examples[at] =
				after > field->commonest && at ? *field->examples : seen[i];
		if (after > field->commonest) {
			field->commonest = after;
			*field->examples = seen[i];
		}
	}
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct field_variety *)a)->path,
		      ((const struct field_variety *)b)->path);
}

void variety_find(struct viewer *viewer, const struct tree *tree, const struct suspect *suspect,
		  struct variety *ret)
{
	const struct graph *graph = viewer->graph;
	uint32_t start = suspect->count > 1 ? 0 : tree->places[suspect->node],
		 end = tree_end(tree, start), best = graph_class_index(graph, suspect->node);
	uint64_t most = suspect->retained.size / (VARIETY_SAMPLES / 10), passed = 0;
	struct amount *sums = viewer_allocate(viewer, graph->catalog.classes.count, sizeof(*sums));
	struct sampling *sampling = viewer_allocate(viewer, 1, sizeof(*sampling));
	for (uint32_t at = next_record(tree, start + 1, end, most); sums && at < end;
	     at = next_record(tree, tree_end(tree, at), end, most)) {
		uint32_t class = graph_class_index(graph, tree->nodes[at]);
		amount_add(&sums[class], tree_retained(tree, at));
		best = start && sums[class].size > sums[best].size ? class : best;
	}
	if (sums && sampling && sums[best].count >= VARIETY_SAMPLES) {
		ret->class = view_class(viewer, graph->catalog.classes.items[best].name);
		ret->count = sums[best].count;
		sampling->viewer = viewer;
		sampling->variety = ret;
		for (uint32_t at = next_record(tree, start + 1, end, most); at < end;
		     at = next_record(tree, tree_end(tree, at), end, most))
			if (graph_class_index(graph, tree->nodes[at]) == best &&
			    passed++ * VARIETY_SAMPLES % ret->count < VARIETY_SAMPLES)
				take_sample(sampling, tree->nodes[at]);
		for (size_t i = 0; i < ret->field_count; i++)
			sum_up(&ret->fields[i], sampling->seen[i]);
		qsort(ret->fields, ret->field_count, sizeof(*ret->fields), compare_paths);
	}
	free(sums);
	free(sampling);
}

static void write_field(struct document *document, const struct field_variety *field)
{
	document_line(document, 1);
	document_name(document, field->path);
	if (field->commonest >= field->present - field->present / 10) {
		document_words(document, " is ");
		write_value(document, field->examples, false);
		if (field->commonest < VARIETY_SAMPLES)
			document_words(document, " in %u", field->commonest);
		return;
	}
	document_words(document, " varies, with %u values such as ", field->distinct);
	for (size_t i = 0; i < min_u64(field->distinct, VARIETY_EXAMPLES); i++) {
		document_words(document, "%s", i ? ", " : "");
		write_value(document, &field->examples[i], false);
	}
}

void write_variety(struct document *document, const struct variety *variety, size_t limit)
{
	if (!variety->field_count)
		return;
	document_counted_heading(document, "What varies", min_u64(limit, variety->field_count),
				 variety->field_count);
	document_line(document, 0);
	document_words(document, "in a sample of %d of the %s ", VARIETY_SAMPLES,
		       phrase_count(variety->count).text);
	document_name(document, variety->class);
	document_words(document, " in the largest suspect");
	for (size_t i = 0; i < min_u64(limit, variety->field_count); i++)
		write_field(document, &variety->fields[i]);
}

void json_variety(struct json *json, const struct variety *variety)
{
	if (!json_open_if(json, "variety", variety->class))
		return;
	json_text(json, "class", variety->class);
	json_unsigned(json, "count", variety->count);
	json_open(json, "fields", '[');
	for (const struct field_variety *field = variety->fields;
	     field < variety->fields + variety->field_count; field++) {
		json_open(json, NULL, '{');
		json_text(json, "path", field->path);
		json_unsigned(json, "present", field->present);
		json_unsigned(json, "distinct", field->distinct);
		json_unsigned(json, "commonest", field->commonest);
		json_open(json, "examples", '[');
		for (size_t i = 0; i < min_u64(field->distinct, VARIETY_EXAMPLES); i++)
			json_value(json, NULL, &field->examples[i]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}
