// Objects that wait for their finalize method, and what the thread that should call it is doing.
#include "report/causes/cause.h"

#include "base/text.h"

#define LEAST_SHARE 10 // one part in so many of the heap

struct finalizers {
	struct cause cause;
	uint64_t count;
	struct class_view class;
	bool is_busy;
	struct stack_view stack;
};

static bool is_finalizing(const struct catalog *catalog, const struct heap_root *thread)
{
	const uint32_t *frames = NULL;
	for (size_t i = min_u64(catalog_trace(catalog, thread->detail, &frames), SHOWN_FRAMES);
	     i-- > 0;)
		if (strcmp(catalog_text(catalog, catalog->frames.items[frames[i]].method),
			   "runFinalizer") == 0)
			return true;
	return false;
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct finalizers *found = (struct finalizers *)cause;
	const struct graph *graph = inquiry->graph;
	cause->heap_size = inquiry->strengths->amounts[FINAL].size;
	if (cause->heap_size < max_u64(inquiry->live_size / LEAST_SHARE, MIB))
		return false;
	u32_vector threads = { 0 };
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		if (root->kind != ROOT_THREAD ||
		    !text_ends_with(graph_class_name(graph, root->node),
				    "/Finalizer$FinalizerThread"))
			continue;
		found->is_busy |= is_finalizing(&graph->catalog, root);
		viewer_check(inquiry->viewer,
			     VECTOR_PUSH(&threads, (uint32_t)(root - graph->catalog.roots.items)));
	}
	// Otherwise they are garbage that no collection has looked at yet.
	bool is_backlog = found->is_busy || inquiry->failure.happened;
	if (is_backlog) {
		sized_nodes *waiting = &inquiry->strengths->finalizers;
		VECTOR_FOR_EACH (member, waiting)
			member->node = graph_slot(graph, member->node, 0);
		found->count = waiting->count;
		found->class = inquiry_main_class(inquiry, waiting);
		inquiry_common_stack(inquiry, &threads, &found->stack);
	}
	VECTOR_FREE(&threads);
	return is_backlog;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct finalizers *found = (const struct finalizers *)cause;
	document_words(document, "%s wait for finalization, mostly in %s ",
		       phrase_size(cause->heap_size).text,
		       phrase_count(found->class.shallow.count).text);
	document_name(document, found->class.name);
	document_words(document, "%s.",
		       found->is_busy ? ", and the finalizer thread is stuck or too slow" : "");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct finalizers *found = (const struct finalizers *)cause;
	document_line(document, 0);
	document_words(document, "%s object%s in the backlog", phrase_count(found->count).text,
		       plural(found->count));
	if (!found->stack.threads)
		return;
	document_words(document, "; thread ");
	document_name(document, found->stack.name);
	document_words(document, " is");
	write_common_stack(document, 1, &found->stack, detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct finalizers *found = (const struct finalizers *)cause;
	json_unsigned(json, "count", found->count);
	json_text(json, "class", found->class.name);
	json_unsigned(json, "class_count", found->class.shallow.count);
	json_common_stack(json, &found->stack);
}

const struct cause_kind FINALIZERS_CAUSE = {
	.key = "finalizers",
	.title = "Finalizers",
	.size = sizeof(struct finalizers),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
