#include "report/report.h"

#include "analysis/passes/cuts.h"
#include "analysis/passes/histogram.h"
#include "analysis/passes/picture.h"

#define LEAST_SUSPECT_SHARE 100 // one part in so many, unless --top is given
#define HISTOGRAM_CLASSES 30

struct limits {
	size_t suspects, classes, threads, waste, entries;
};

static struct limits limits_of(const struct report_options *options)
{
	static const struct limits defaults[] = {
		[FORMAT_TEXT] = { 3, 10, 5, 10, 3 },
		[FORMAT_JSON] = { 10, SIZE_MAX, 10000, 100, 10 },
		[FORMAT_MARKDOWN] = { 5, 10, 10, 10, 3 },
		[FORMAT_HTML] = { 10, 30, 30, 30, 10 },
	};
	size_t top = options->top;
	return top ? (struct limits){ .suspects = top,
				      .classes = top,
				      .threads = top,
				      .waste = top,
				      .entries = min_u64(top, 100) }
		   : defaults[options->format];
}

// Frees `totals`.
static void view_classes(struct viewer *viewer, class_totals *totals, size_t limit,
			 struct report *report)
{
	report->class_total = totals->count;
	VECTOR_FOR_EACH (total, totals) {
		report->all.count += total->shallow.count;
		report->all.size += total->shallow.size;
		if (report->classes.count < limit)
			viewer_check(viewer,
				     VECTOR_PUSH(&report->classes, view_total(viewer, total)));
	}
	VECTOR_FREE(totals);
}

static void view_totals(struct viewer *viewer, const struct tree *tree, size_t limit,
			struct strengths *strengths, struct report *report)
{
	class_totals totals = { 0 };
	viewer_check(viewer, totals_by_class(viewer->graph, tree, &totals, strengths));
	memcpy(report->by_strength, strengths->amounts, sizeof(report->by_strength));
	viewer_check(viewer, totals_by_root(viewer->graph, tree, report->by_root));
	view_classes(viewer, &totals, limit, report);
}

// The field of `referrer` that refers to `node`, or NULL.
static const char *view_field_to(struct viewer *viewer, uint32_t referrer, uint32_t node)
{
	const struct graph *graph = viewer->graph;
	if (!referrer || graph_class(graph, referrer)->kind == CLASS_OF_ARRAYS)
		return NULL;
	for (uint32_t edge = graph_edges_begin(graph, referrer);
	     edge < graph_edges_end(graph, referrer); edge++)
		if (graph->edges.items[edge] == node)
			return view_name(viewer,
					 slot_field(graph, referrer,
						    edge - graph_first_edge(graph, referrer)));
	return NULL;
}

static void view_picture(struct viewer *viewer, const struct tree *tree, struct report *report)
{
	cell_vector cells = { 0 };
	uint32_t above[MAX_CELL_DEPTH + 2] = { 0 };
	viewer_check(viewer, picture_build(viewer->graph, tree, &cells));
	report->cells.items = viewer_allocate(viewer, cells.count, sizeof(*report->cells.items));
	for (size_t i = 0; report->cells.items && i < cells.count; i++) {
		const struct cell *cell = &cells.items[i];
		struct cell_view *view = &report->cells.items[report->cells.count++];
		*view = (struct cell_view){ .depth = cell->depth,
					    .count = cell->count,
					    .retained = cell->retained };
		above[cell->depth + 1] = cell->node;
		if (!cell->node)
			continue;
		view->class =
			cell->count == 1
				? view_object(viewer, cell->node).class
				: view_class(viewer, graph_class(viewer->graph, cell->node)->name);
		if (cell->count > 1)
			continue;
		view->field = view_field_to(viewer, above[cell->depth], cell->node);
		if (graph_class(viewer->graph, cell->node)->is_thread)
			view_name_field(viewer, cell->node, &view->thread);
	}
	VECTOR_FREE(&cells);
}

// People are shown fewer, once like ones are one and the trivial ones are left out.
static bool is_sifted(const struct report_options *options)
{
	return !options->top && options->format != FORMAT_JSON;
}

static void find_suspects(struct viewer *viewer, const struct tree *tree,
			  const struct report_options *options, struct ways *ways,
			  suspect_vector *ret)
{
	viewer_check(viewer, suspects_find(viewer->graph, tree,
					   is_sifted(options) ? LEAST_SUSPECT_SHARE
							      : limits_of(options).suspects,
					   ret));
	while (!options->top && ret->count > 1 &&
	       ret->items[ret->count - 1].retained.size <
		       tree_retained(tree, 0) / LEAST_SUSPECT_SHARE)
		ret->count--;
	viewer_check(viewer, cuts_find(viewer->graph, tree, ret));
	VECTOR_FOR_EACH (suspect, ret)
		ways_want(ways, suspect->node);
}

static struct error *analyse(struct open_heap *heap, const struct report_options *options,
			     struct report *report)
{
	const struct graph *graph = &heap->graph;
	struct viewer viewer = viewer_of(graph, &report->texts);
	struct limits limits = limits_of(options);
	const struct tree *tree = &heap->tree;
	struct ways *ways = &heap->ways;
	struct strengths strengths = { 0 };
	struct inquiry inquiry = {
		.viewer = &viewer, .graph = graph, .tree = tree, .strengths = &strengths
	};
	suspect_vector suspects = { 0 };
	viewer.is_redacted = options->with_waste && fields_are_redacted(&viewer.values);
	bool shows_values = options->with_values && !viewer.is_redacted;
	viewer.shows_whole_names = report->has_whole_names = shows_values;
	if (viewer_check(&viewer, open_heap_build_tree(heap)) &&
	    viewer_check(&viewer, ways_init(ways, graph, tree))) {
		view_totals(&viewer, tree, limits.classes, &strengths, report);
		view_threads(&viewer, tree, limits.threads, &report->threads);
		if (options->format == FORMAT_HTML)
			view_picture(&viewer, tree, report);
		diagnosis_examine(&inquiry, &report->threads, ways, &report->diagnosis);
		find_suspects(&viewer, tree, options, ways, &suspects);
		view_suspects_entries(&viewer, tree, &suspects, shows_values ? limits.entries : 0,
				      &report->suspects);
		if (shows_values && suspects.count)
			variety_find(&viewer, tree, suspects.items, &report->variety);
	}
	VECTOR_FREE(&strengths.soft_references);
	VECTOR_FREE(&strengths.finalizers);
	open_heap_drop_tree(heap); // before the search for ways takes its memory
	if (options->with_waste)
		ways_want_all(ways);
	if (!viewer.error && viewer_check(&viewer, ways_search(ways)))
		view_suspects(
			&viewer, ways, &suspects,
			threads_failed(&report->threads) ? threads_failed(&report->threads)->id : 0,
			shows_values, &report->suspects);
	diagnosis_find_holders(&inquiry, ways);
	if (options->with_waste && !viewer.error)
		view_waste(&viewer, ways,
			   (struct waste_choice){ .limit = limits.waste,
						  .with_trivial = !is_sifted(options),
						  .with_values = options->with_values },
			   &report->waste);
	ways_deinit(ways);
	diagnosis_conclude(&inquiry, &report->diagnosis);
	report->suspect_limit = limits.suspects;
	VECTOR_FREE(&suspects);
	return viewer_finish(&viewer);
}

static struct error *count_classes(const struct graph *graph, const struct report_options *options,
				   struct report *report)
{
	struct viewer viewer = viewer_of(graph, &report->texts);
	class_totals totals = { 0 };
	diagnosis_take_notes(&viewer, &report->diagnosis);
	viewer_check(&viewer, histogram_count(graph, &totals));
	view_classes(&viewer, &totals,
		     options->top ? options->top
				  : max_u64(limits_of(options).classes, HISTOGRAM_CLASSES),
		     report);
	return viewer_finish(&viewer);
}

// `*ret_is_too_large` tells whether the error is a lack of memory.
static struct error *build(const struct heap_input *input, const struct report_options *options,
			   bool only_classes, struct report *ret, bool *ret_is_too_large)
{
	struct open_heap heap;
	struct heap_options loading = options->loading;
	loading.graph.with_digests = options->with_waste;
	loading.graph.only_classes = only_classes;
	struct error *error = open_heap_load(input->file, &loading, &heap);
	*ret = (struct report){ .file = heap_file_of(input, &heap.graph),
				.abridged = !options->top };
	if (!error)
		error = only_classes ? count_classes(&heap.graph, options, ret)
				     : analyse(&heap, options, ret);
	*ret_is_too_large = error == error_out_of_memory();
	error = open_heap_explain(&heap, error);
	open_heap_close(&heap);
	return error;
}

struct error *report_build(const struct heap_input *input, const struct report_options *options,
			   struct report *ret)
{
	bool is_too_large;
	struct error *lack = build(input, options, false, ret, &is_too_large);
	if (!is_too_large || options->needs_all)
		return lack;
	report_deinit(ret);
	struct error *error = build(input, options, true, ret, &is_too_large);
	ret->only_classes = lack;
	return error;
}

void report_deinit(struct report *report)
{
	names_deinit(&report->texts);
	diagnosis_deinit(&report->diagnosis);
	error_free(report->only_classes);
	VECTOR_FOR_EACH (suspect, &report->suspects)
		VECTOR_FREE(&suspect->entries.largest);
	VECTOR_FREE(&report->suspects);
	VECTOR_FREE(&report->waste.places);
	VECTOR_FREE(&report->classes);
	VECTOR_FREE(&report->cells);
	threads_view_deinit(&report->threads);
}
