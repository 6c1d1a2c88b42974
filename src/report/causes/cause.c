#include "report/causes/cause.h"

#define BRIEF_DETAIL 5 // then one holder must do

u32_vector inquiry_instances(struct inquiry *inquiry, const char *name_end)
{
	u32_vector nodes = { 0 };
	viewer_check(inquiry->viewer, graph_instances(inquiry->graph, name_end, &nodes));
	return nodes;
}

void inquiry_ask_holders(struct inquiry *inquiry, sized_nodes *members, struct holders_view *to)
{
	struct error *error =
		VECTOR_PUSH(&inquiry->requests, (struct holder_request){ *members, to });
	if (error)
		VECTOR_FREE(members);
	viewer_check(inquiry->viewer, error);
	*members = (sized_nodes){ 0 };
}

static uint32_t hash_stack(const struct catalog *catalog, const struct heap_root *thread)
{
	const uint32_t *frames = NULL;
	size_t count = min_u64(catalog_trace(catalog, thread->detail, &frames), SHOWN_FRAMES);
	struct heap_frame copies[SHOWN_FRAMES];
	for (size_t i = 0; i < count; i++)
		copies[i] = catalog->frames.items[frames[i]];
	return (uint32_t)hash_bytes((const uint8_t *)copies, count * sizeof(*copies));
}

void inquiry_common_stack(struct inquiry *inquiry, const u32_vector *threads,
			  struct stack_view *ret)
{
	const struct catalog *catalog = &inquiry->graph->catalog;
	const struct heap_root *commonest = NULL;
	struct index_map counts = { 0 };
	ret->threads = threads->count;
	VECTOR_FOR_EACH (index, threads) {
		const struct heap_root *thread = &catalog->roots.items[*index];
		uint64_t key = hash_stack(catalog, thread) + 1ULL;
		uint32_t count = 0;
		index_map_get(&counts, key, &count);
		viewer_check(inquiry->viewer, index_map_put(&counts, key, ++count));
		if (count > ret->sharing) {
			ret->sharing = count;
			commonest = thread;
		}
	}
	index_map_deinit(&counts);
	if (!commonest)
		return;
	const uint32_t *frames = NULL;
	ret->depth = catalog_trace(catalog, commonest->detail, &frames);
	for (; ret->count < min_u64(ret->depth, SHOWN_FRAMES); ret->count++)
		ret->frames[ret->count] = view_frame(inquiry->viewer, frames[ret->count]);
	view_name_field(inquiry->viewer, commonest->node, &ret->name);
}

struct class_view inquiry_main_class(struct inquiry *inquiry, const sized_nodes *nodes)
{
	const struct graph *graph = inquiry->graph;
	struct amount *sums =
		viewer_allocate(inquiry->viewer, graph->catalog.classes.count, sizeof(*sums));
	if (!sums || !nodes->count) {
		free(sums);
		return (struct class_view){ .name = "" };
	}
	uint32_t best = graph_class_index(graph, nodes->items->node);
	VECTOR_FOR_EACH (member, nodes) {
		uint32_t class = graph_class_index(graph, member->node);
		sums[class].count++;
		sums[class].size += member->size;
		best = sums[class].size > sums[best].size ? class : best;
	}
	struct class_view view = { .name = view_class(inquiry->viewer,
						      graph->catalog.classes.items[best].name),
				   .shallow = sums[best] };
	free(sums);
	return view;
}

size_t holders_worth_showing(const struct holders_view *holders, size_t detail)
{
	size_t count = min_u64(holders->count, 1);
	while (count < holders->count && detail > BRIEF_DETAIL &&
	       holders->shown[count].size >= holders->shown->size / 10)
		count++;
	return count;
}

void write_holders(struct document *document, const struct holders_view *holders, const char *noun,
		   size_t detail)
{
	for (size_t i = 0; i < holders_worth_showing(holders, detail); i++)
		write_holder(document, &holders->shown[i], noun, detail);
}

void write_common_stack(struct document *document, unsigned indent, const struct stack_view *stack,
			size_t detail)
{
	write_stack(document, indent, stack->frames, stack->count, stack->depth, detail);
}

void json_holders(struct json *json, const struct holders_view *holders)
{
	json_holder_list(json, holders->shown, holders->count, holders->total);
}

void json_common_stack(struct json *json, const struct stack_view *stack)
{
	json_unsigned(json, "threads", stack->threads);
	json_unsigned(json, "threads_with_stack", stack->sharing);
	json_text(json, "thread", stack->name);
	json_stack(json, "stack", stack->frames, stack->count);
}
