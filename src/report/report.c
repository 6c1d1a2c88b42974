#include "report/report.h"

#include "analysis/passes/picture.h"

#define LEAST_SUSPECT_SHARE 100 // one part in so many, unless --top is given

struct limits {
	size_t suspects, classes, threads;
};

static struct limits limits_of(const struct report_options *options)
{
	static const struct limits defaults[] = {
		[FORMAT_TEXT] = { 3, 10, 5 },
		[FORMAT_JSON] = { 10, SIZE_MAX, 10000 },
		[FORMAT_MARKDOWN] = { 5, 10, 10 },
		[FORMAT_HTML] = { 10, 30, 30 },
	};
	size_t top = options->top;
	return top ? (struct limits){ .suspects = top, .classes = top, .threads = top }
		   : defaults[options->format];
}

static struct class_view view_total(struct viewer *viewer, const struct class_total *total)
{
	const struct heap_class *class = &viewer->graph->catalog.classes.items[total->class];
	return (struct class_view){ .name = view_class(viewer, class->name),
				    .id = class->id,
				    .shallow = total->shallow,
				    .retained = total->retained };
}

static void view_totals(struct viewer *viewer, const struct tree *tree, size_t limit,
			struct report *report)
{
	class_totals totals = { 0 };
	if (viewer_check(viewer, totals_by_class(viewer->graph, tree, &totals)))
		viewer_check(viewer, totals_by_strength(viewer->graph, tree, report->by_strength));
	viewer_check(viewer, totals_by_root(viewer->graph, tree, report->by_root));
	report->class_total = totals.count;
	VECTOR_FOR_EACH (total, &totals) {
		report->all.count += total->shallow.count;
		report->all.size += total->shallow.size;
		if (report->classes.count < limit)
			viewer_check(viewer,
				     VECTOR_PUSH(&report->classes, view_total(viewer, total)));
	}
	VECTOR_FREE(&totals);
}

// The field of `holder` that refers to `node`, or NULL.
static const char *view_field_to(struct viewer *viewer, uint32_t holder, uint32_t node)
{
	const struct graph *graph = viewer->graph;
	if (!holder || graph_class(graph, holder)->shape == SHAPE_ARRAY)
		return NULL;
	for (uint32_t edge = graph_edges_begin(graph, holder);
	     edge < graph_edges_end(graph, holder); edge++)
		if (graph->edges.items[edge] == node)
			return view_name(
				viewer,
				step_field(
					graph,
					&(struct chain_step){
						.holder = holder,
						.slot = edge - graph->first_edge.items[holder] }));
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

static void view_suspects(struct viewer *viewer, const suspect_vector *suspects,
			  struct report *report)
{
	size_t count = suspects->count;
	uint32_t *nodes = viewer_allocate(viewer, count, sizeof(*nodes));
	struct chain *chains = viewer_allocate(viewer, count, sizeof(*chains));
	report->suspects.items = viewer_allocate(viewer, count, sizeof(*report->suspects.items));
	if (nodes && chains && report->suspects.items) {
		for (size_t i = 0; i < count; i++)
			nodes[i] = suspects->items[i].node;
		viewer_check(viewer, chains_find(viewer->graph, nodes, count, chains));
		for (size_t i = 0; i < count && !viewer->error; i++) {
			const struct suspect *suspect = &suspects->items[i];
			struct suspect_view *view =
				&report->suspects.items[report->suspects.count++];
			*view = (struct suspect_view){ .object = view_object(viewer, suspect->node),
						       .count = suspect->count,
						       .retained = suspect->retained };
			if (suspect->count > 1)
				view->object.class = view_class(
					viewer, graph_class(viewer->graph, suspect->node)->name);
			for (size_t k = 0; k < SUSPECT_CONTENTS; k++)
				view->contents[k] = view_total(viewer, &suspect->contents[k]);
			view_chain(viewer, &chains[i], &view->chain);
		}
	}
	free(nodes);
	free(chains);
}

static struct error *analyse(struct graph *graph, const struct report_options *options,
			     struct report *report)
{
	struct viewer viewer = { .graph = graph, .texts = &report->texts };
	struct limits limits = limits_of(options);
	struct tree tree;
	suspect_vector suspects = { 0 };
	if (viewer_check(&viewer, tree_build(graph, &tree))) {
		view_totals(&viewer, &tree, limits.classes, report);
		view_threads(&viewer, &tree, limits.threads, &report->threads);
		if (options->format == FORMAT_HTML)
			view_picture(&viewer, &tree, report);
		viewer_check(&viewer, suspects_find(graph, &tree, limits.suspects, &suspects));
	}
	tree_deinit(&tree); // before the search for chains takes its memory
	while (!options->top && suspects.count > 1 &&
	       suspects.items[suspects.count - 1].retained.size <
		       report->by_strength[STRONG].size / LEAST_SUSPECT_SHARE)
		suspects.count--;
	view_suspects(&viewer, &suspects, report);
	VECTOR_FREE(&suspects);
	return viewer_finish(&viewer);
}

struct error *report_build(int file, const char *source, const struct report_options *options,
			   struct report *ret)
{
	struct graph graph;
	struct graph_options loading = { .workers = options->workers,
					 .memory_limit = options->memory_limit,
					 .cancel = options->cancel };
	struct error *error = graph_load(file, &loading, &graph);
	*ret = (struct report){ .source = source,
				.time = graph.reader.time,
				.truncated = graph.truncated,
				.exact_sizes = graph.exact_sizes,
				.abridged = !options->top,
				.file_size = graph.file_size };
	if (!error)
		error = analyse(&graph, options, ret);
	graph_deinit(&graph);
	return error;
}

void report_deinit(struct report *report)
{
	names_deinit(&report->texts);
	VECTOR_FREE(&report->suspects);
	VECTOR_FREE(&report->classes);
	VECTOR_FREE(&report->cells);
	threads_view_deinit(&report->threads);
}
