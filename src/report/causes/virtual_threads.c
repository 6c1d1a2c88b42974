// Very many virtual threads that wait at one place.
#include "report/causes/pools.h"

#define LEAST_THREADS 1000
#define LEAST_SHARE 5 // one part in so many of the heap

struct virtual_threads {
	struct cause cause;
	struct stack_view stack;
};

// Its frames are in its continuation, which may count as a root of its own.
static uint64_t size_of(const struct tree *tree, uint32_t thread)
{
	uint32_t place = tree->places[thread], frames = graph_field(tree->graph, thread, "cont");
	bool is_inside = tree_contains(tree, place, tree->places[frames]);
	return tree_retained(tree, place) + (is_inside ? 0 : tree_retained_by(tree, frames));
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct virtual_threads *found = (struct virtual_threads *)cause;
	const struct graph *graph = inquiry->graph;
	u32_vector roots = { .allowance = graph->allowance };
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		if (!is_virtual_thread(graph, root) || !inquiry->tree->places[root->node])
			continue;
		viewer_check(inquiry->viewer,
			     VECTOR_PUSH(&roots, (uint32_t)(root - graph->catalog.roots.items)));
		cause->heap_size += size_of(inquiry->tree, root->node);
	}
	bool matters = roots.count >= LEAST_THREADS &&
		       cause->heap_size >= inquiry->live_size / LEAST_SHARE;
	if (matters)
		inquiry_common_stack(inquiry, &roots, &found->stack);
	VECTOR_FREE(&roots);
	return matters;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct stack_view *stack = &((const struct virtual_threads *)cause)->stack;
	const struct frame_view *place = frames_find_place(stack->frames, stack->count);
	document_words(document, "%s virtual threads take %s", phrase_count(stack->threads).text,
		       phrase_size(cause->heap_size).text);
	if (place) {
		document_words(document, "; %s of them wait at ",
			       phrase_count(stack->sharing).text);
		write_frame(document, place);
	} else if (!stack->depth) {
		document_words(document, "; %s of them have not begun to run",
			       phrase_count(stack->sharing).text);
	}
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct stack_view *stack = &((const struct virtual_threads *)cause)->stack;
	document_line(document, 0);
	document_words(document, "%s of them have this stack:", phrase_count(stack->sharing).text);
	write_common_stack(document, 1, stack, detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	json_common_stack(json, &((const struct virtual_threads *)cause)->stack);
}

const struct cause_kind VIRTUAL_THREADS_CAUSE = {
	.key = "virtual_threads",
	.title = "Virtual threads",
	.size = sizeof(struct virtual_threads),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
