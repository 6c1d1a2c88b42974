#include "inspect/answer.h"

#include "base/containers/largest.h"
#include "base/text.h"
#include "inspect/asking.h"
#include "inspect/subtypes.h"

#define USUAL_ELEMENTS 32
#define REFERRERS_TO_CHOOSE_FROM 4096

static void view_fields(struct asking *asking, uint32_t node, struct answer *to)
{
	struct viewer *viewer = &asking->viewer;
	field_vector fields = { 0 };
	viewer_check(viewer, fields_list(&viewer->values, node, &fields));
	for (size_t i = 0; i < fields.count && !viewer->error; i++) {
		// What the VM holds for a class shows when that is named by its address.
		if (to->is_class &&
		    *catalog_text(&viewer->graph->catalog, fields.items[i].name) == '<')
			continue;
		struct field_view view = { view_name(viewer, fields.items[i].name),
					   view_value(viewer, &asking->heap->tree,
						      fields.items[i]) };
		goes_on(asking, VECTOR_PUSH(&to->fields, view));
	}
	VECTOR_FREE(&fields);
}

static void view_elements(struct asking *asking, uint32_t array, struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	struct value_reader *values = &viewer->values;
	enum field_type type = graph_class(viewer->graph, array)->element_type;
	to->length = fields_length(values, array);
	if (type == TYPE_REFERENCE || viewer->is_redacted)
		return;
	for (uint32_t i = 0;
	     i < min_u64(to->length, limit_of(asking, USUAL_ELEMENTS)) && !viewer->error; i++)
		goes_on(asking,
			VECTOR_PUSH(&to->elements,
				    view_value(viewer, NULL, fields_element(values, array, i))));
	struct buffer text = { 0 };
	uint32_t length = texts_append(values, array, (struct text_part){ .length = UINT32_MAX },
				       MAX_LITERAL_LENGTH, &text);
	if (length && viewer_check(viewer, buffer_check(&text)))
		to->as_text = (struct value_view){ .literal = length > MAX_LITERAL_LENGTH
								      ? CUT_TEXT_LITERAL
								      : TEXT_LITERAL,
						   .text = view_text(viewer, buffer_text(&text)) };
	buffer_deinit(&text);
}

static void view_contents(struct asking *asking, uint32_t place, struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	class_totals totals = { 0 };
	if (viewer_check(viewer, class_totals_init(viewer->graph, &totals)))
		totals_add_retained(viewer->graph, &asking->heap->tree, &place, 1, &totals);
	class_totals_finish(&totals);
	to->content_total = totals.count;
	VECTOR_FOR_EACH (total, &totals) {
		to->retained_count += total->shallow.count;
		if (to->contents.count < limit_of(asking, FEWER_TOP))
			viewer_check(viewer, VECTOR_PUSH(&to->contents, view_total(viewer, total)));
	}
	VECTOR_FREE(&totals);
}

// Those that keep it alive come first.
static void view_referrers(struct asking *asking, uint32_t node, struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	size_t limit = limit_of(asking, FEWER_TOP);
	referrer_vector found = { 0 };
	viewer_check(viewer, open_heap_list_referrers(asking->heap, node,
						      max_u64(limit, REFERRERS_TO_CHOOSE_FROM),
						      &found, &to->referrer_total));
	for (int keeps = 1; keeps >= 0; keeps--) {
		VECTOR_FOR_EACH (referrer, &found) {
			if (to->referrers.count == limit || viewer->error ||
			    keeps != (referrer->is_strong &&
				      ways_reach(&asking->heap->ways, referrer->node)))
				continue;
			struct referrer_view view = {
				view_slot(viewer, referrer->node, referrer->slot),
				view_node(asking, referrer->node), referrer->is_strong
			};
			goes_on(asking, VECTOR_PUSH(&to->referrers, view));
		}
	}
	VECTOR_FREE(&found);
}

static void view_roots(struct asking *asking, uint32_t node, struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	VECTOR_FOR_EACH (root, &viewer->graph->catalog.roots)
		to->root_total += root->node == node;
	size_t count = min_u64(to->root_total, limit_of(asking, FEWER_TOP));
	to->roots = viewer_allocate(viewer, count, sizeof(*to->roots));
	VECTOR_FOR_EACH (root, &viewer->graph->catalog.roots)
		if (root->node == node && to->roots && to->root_count < count)
			view_root(viewer, root, &to->roots[to->root_count++]);
}

static void view_dominated(struct asking *asking, uint32_t node, struct object_answer *to)
{
	sized_nodes children = { 0 };
	goes_on(asking, open_heap_list_children(asking->heap, node, limit_of(asking, FEWER_TOP),
						&children, &to->dominated_total));
	VECTOR_FOR_EACH (child, &children)
		if (!goes_on(asking, VECTOR_PUSH(&to->dominated, view_node(asking, child->node))))
			break;
	VECTOR_FREE(&children);
}

static void answer_object(struct asking *asking, uint32_t node, uint32_t referrer,
			  struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	const struct graph *graph = viewer->graph;
	uint32_t place = asking->heap->tree.places[node];
	to->shallow = graph_size(graph, node);
	to->is_array = graph_is_array(graph, node);
	to->is_container = graph_class(graph, node)->role == ROLE_CONTAINER;
	if (to->is_array)
		view_elements(asking, node, to);
	view_entries(viewer, &asking->heap->tree, node, limit_of(asking, USUAL_TOP), &to->entries);
	view_referrers(asking, node, to);
	view_roots(asking, node, to);
	answer_exception(asking, node, to);
	if (!place)
		return;
	view_contents(asking, place, to);
	view_dominated(asking, node, to);
	answer_other_ways(asking, node, referrer, &to->ways);
	struct chain chain;
	to->chain = viewer_allocate(viewer, 1, sizeof(*to->chain));
	if (to->chain && viewer_check(viewer, chains_find(&asking->heap->ways, &node, 1, &chain)))
		view_chain(viewer, &chain, to->chain);
}

static struct error *count_subtypes(const struct graph *graph, const uint8_t *kinships,
				    class_totals *totals, bool *ret_has_own)
{
	TRY(class_totals_init(graph, totals));
	for (uint32_t node = 1; node < graph->first_stack_node; node++) {
		TRY(graph_poll(graph, node));
		uint32_t class = graph_class_index(graph, node);
		*ret_has_own |= kinships[class] == NAMED;
		if (kinships[class] == SUBTYPE)
			amount_add(&totals->items[class].shallow, graph_size(graph, node));
	}
	class_totals_finish(totals);
	return NULL;
}

static void view_subtypes(struct asking *asking, const u32_vector *named, uint8_t *kinships,
			  struct subtypes_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	const struct catalog *catalog = &viewer->graph->catalog;
	class_totals totals = { 0 };
	bool has_own = false, may_be_abstract = !catalog->has_type_notes;
	if (viewer_check(viewer, subtypes_find(viewer->graph, named, kinships)) &&
	    memchr(kinships, SUBTYPE, catalog->classes.count))
		viewer_check(viewer, count_subtypes(viewer->graph, kinships, &totals, &has_own));
	VECTOR_FOR_EACH (class, named)
		may_be_abstract |= catalog->classes.items[*class].is_abstract;
	to->are_unknown = subtypes_may_be_hidden(viewer->graph, named, kinships);
	to->are_included = totals.count && may_be_abstract && !has_own;
	to->class_total = totals.count;
	VECTOR_FOR_EACH (total, &totals) {
		to->count += total->shallow.count;
		if (to->classes.count < limit_of(asking, USUAL_TOP))
			viewer_check(viewer, VECTOR_PUSH(&to->classes, view_total(viewer, total)));
	}
	VECTOR_FREE(&totals);
}

static struct error *mark_instances(const struct open_heap *heap, const uint8_t *kinships,
				    struct bitmap *places, struct class_answer *to)
{
	const struct graph *graph = &heap->graph;
	enum kinship wanted = to->subtypes.are_included ? SUBTYPE : NAMED;
	TRY(bitmap_init(places, heap->tree.count));
	for (uint32_t node = 1; node < graph->first_stack_node; node++) {
		TRY(graph_poll(graph, node));
		if (kinships[graph_class_index(graph, node)] != wanted)
			continue;
		amount_add(&to->all, graph_size(graph, node));
		if (!heap->tree.places[node])
			continue;
		amount_add(&to->strong, graph_size(graph, node));
		bitmap_set_alone(places, heap->tree.places[node]);
	}
	return NULL;
}

// One that another of them retains counts for nothing more.
static struct error *list_instances(const struct tree *tree, const struct bitmap *places,
				    sized_nodes *ret, struct largest *largest,
				    struct class_answer *to)
{
	uint32_t counted_until = 0;
	for (uint64_t word = 0; word < places->word_count; word++) {
		for (uint64_t bits = bitmap_word(places, word); bits; bits &= bits - 1) {
			uint32_t place = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(bits);
			struct sized_node member = { tree->nodes[place] };
			if (place >= counted_until) {
				counted_until = tree_end(tree, place);
				member.size = tree_bytes(tree, place, counted_until);
				TRY(largest_offer(largest, member.size, member.node));
			}
			to->retained += member.size;
			TRY(VECTOR_PUSH(ret, member));
		}
	}
	largest_finish(largest);
	return NULL;
}

static void answer_class(struct asking *asking, const u32_vector *classes, struct class_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	const struct catalog *catalog = &viewer->graph->catalog;
	uint8_t *kinships = viewer_allocate(viewer, catalog->classes.count, sizeof(*kinships));
	struct bitmap places = { 0 };
	sized_nodes members = { .allowance = viewer->graph->allowance };
	struct largest largest = { .limit = limit_of(asking, FEWER_TOP) };
	to->name = view_class(viewer, catalog->classes.items[*classes->items].name);
	if (kinships)
		view_subtypes(asking, classes, kinships, &to->subtypes);
	if (kinships && viewer_check(viewer, mark_instances(asking->heap, kinships, &places, to)))
		viewer_check(viewer,
			     list_instances(&asking->heap->tree, &places, &members, &largest, to));
	for (size_t i = 0; i < largest.items.count && !viewer->error; i++)
		goes_on(asking,
			VECTOR_PUSH(&to->largest,
				    view_node(asking, (uint32_t)largest.items.items[i].what)));
	size_t limit =
		min_u64(largest.limit, min_u64(members.count, asking->heap->ways.shapes.all.count));
	to->holders = viewer_allocate(viewer, limit, sizeof(*to->holders));
	if (to->holders)
		to->holder_count = view_holders(viewer, &asking->heap->ways, &members, limit,
						to->holders, &to->holder_total);
	free(kinships);
	bitmap_deinit(&places);
	VECTOR_FREE(&members);
	VECTOR_FREE(&largest.items);
}

static void answer_subject(struct asking *asking, const struct subject *subject, struct answer *to)
{
	uint32_t node = subject->value.type == TYPE_REFERENCE ? (uint32_t)subject->value.bits : 0;
	to->copies = subject->classes.count;
	to->is_class = subject->is_class;
	to->value = view_value(&asking->viewer, &asking->heap->tree, subject->value);
	view_fields(asking, node, to);
	if (subject->is_class)
		answer_class(asking, &subject->classes, &to->class);
	else if (node)
		answer_object(asking, node, subject->referrer, &to->object);
}

struct error *answer_find(struct inspection *inspection, const char *question, struct answer *ret)
{
	struct open_heap *heap = &inspection->heap;
	struct subject subject = { 0 };
	*ret = (struct answer){ .question = question, .value.type = TYPE_REFERENCE };
	saved_index_review(&heap->index);
	TRY(inspection_find_ways(inspection));
	struct asking asking = { inspection, heap, inspection_viewer(inspection, &ret->texts) };
	if (text_starts_with(question, THREAD_QUESTION))
		answer_threads(&asking, question + strlen(THREAD_QUESTION), ret);
	else if (!(ret->error = open_heap_explain(heap, inspection_resolve(inspection,
									   &asking.viewer.values,
									   question, &subject))))
		answer_subject(&asking, &subject, ret);
	VECTOR_FREE(&subject.classes);
	return open_heap_explain(heap, viewer_finish(&asking.viewer));
}

void answer_deinit(struct answer *answer)
{
	names_deinit(&answer->texts);
	error_free(answer->error);
	VECTOR_FREE(&answer->fields);
	VECTOR_FREE(&answer->object.elements);
	VECTOR_FREE(&answer->object.entries.largest);
	VECTOR_FREE(&answer->object.contents);
	VECTOR_FREE(&answer->object.referrers);
	free(answer->object.roots);
	free(answer->object.chain);
	VECTOR_FREE(&answer->object.dominated);
	free(answer->object.ways.chains);
	free(answer->object.frames);
	VECTOR_FOR_EACH (thread, &answer->threads) {
		free(thread->thread.frames);
		VECTOR_FREE(&thread->locals);
		VECTOR_FREE(&thread->thread_locals);
	}
	VECTOR_FREE(&answer->threads);
	VECTOR_FREE(&answer->class.subtypes.classes);
	VECTOR_FREE(&answer->class.largest);
	free(answer->class.holders);
}
