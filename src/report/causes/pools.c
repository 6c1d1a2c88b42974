#include "report/causes/pools.h"

#include "view/pattern.h"

void pools_list_threads(struct inquiry *inquiry, pool_members *ret)
{
	const struct graph *graph = inquiry->graph;
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		if (root->kind == ROOT_THREAD && !is_virtual_thread(graph, root))
			viewer_check(
				inquiry->viewer,
				VECTOR_PUSH(ret,
					    (struct pool_member){
						    .root = (uint32_t)(root -
								       graph->catalog.roots.items),
						    .weight = 1,
						    .name = "" }));
}

static struct error *find_patterns(struct value_reader *values, pool_members *members,
				   struct names *names, struct names *patterns)
{
	const struct graph *graph = values->graph;
	text_requests requests = { 0 };
	if (!VECTOR_RESERVE(&requests, members->count) || !requests.items)
		return error_out_of_memory();
	VECTOR_FOR_EACH (member, members)
		requests.items[requests.count++] = (struct text_request){
			.node = graph_field(graph, graph->catalog.roots.items[member->root].node,
					    "name"),
			.to = &member->name,
			.is_thread_name = true
		};
	struct error *error = texts_read(values, &requests, names);
	struct buffer pattern = { 0 };
	for (size_t i = 0; i < members->count && !error; i++) {
		pattern.size = 0;
		append_pattern(&pattern, members->items[i].name);
		error = error_first(buffer_check(&pattern),
				    names_intern(patterns, buffer_text(&pattern), pattern.size,
						 &members->items[i].pattern));
	}
	buffer_deinit(&pattern);
	return error;
}

// `weights` is by pattern. That of the pool which is added becomes 0.
static void add_heaviest(struct inquiry *inquiry, const pool_members *members,
			 const struct names *patterns, uint64_t *weights, struct pools *pools)
{
	uint32_t heaviest = 0;
	for (uint32_t pattern = 0; pattern <= patterns->all.count; pattern++)
		heaviest = weights[pattern] > weights[heaviest] ? pattern : heaviest;
	if (!weights[heaviest] ||
	    (pools->shown_count && weights[heaviest] < max_u64(pools->shown->weight / 10, 2)))
		return;
	u32_vector roots = { 0 };
	VECTOR_FOR_EACH (member, members)
		if (member->pattern == heaviest)
			viewer_check(inquiry->viewer, VECTOR_PUSH(&roots, member->root));
	struct pool_view *pool = &pools->shown[pools->shown_count++];
	pool->pattern = view_text(inquiry->viewer, names_text(patterns, heaviest));
	pool->weight = weights[heaviest];
	weights[heaviest] = 0;
	inquiry_common_stack(inquiry, &roots, &pool->stack);
	VECTOR_FREE(&roots);
}

void pools_find(struct inquiry *inquiry, pool_members *members, struct pools *ret)
{
	if (!members->count)
		return;
	struct names names = { 0 }, patterns = { 0 };
	viewer_check(inquiry->viewer,
		     find_patterns(&inquiry->viewer->values, members, &names, &patterns));
	uint64_t *weights =
		viewer_allocate(inquiry->viewer, patterns.all.count + 1, sizeof(*weights));
	for (size_t i = 0; weights && i < members->count; i++) {
		const struct pool_member *member = &members->items[i];
		ret->count += member->weight && !weights[member->pattern];
		weights[member->pattern] += member->weight;
	}
	for (size_t i = 0; weights && i < SHOWN_POOLS; i++)
		add_heaviest(inquiry, members, &patterns, weights, ret);
	free(weights);
	names_deinit(&names);
	names_deinit(&patterns);
}

void write_pool(struct document *document, const struct pool_view *pool, size_t detail)
{
	document_words(document, "%s thread%s named ", phrase_count(pool->stack.threads).text,
		       plural(pool->stack.threads));
	document_name(document, pool->pattern);
	document_words(document, ", %s of them", phrase_count(pool->stack.sharing).text);
	write_common_stack(document, 1, &pool->stack, detail);
}
