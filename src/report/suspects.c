#include "report/suspects.h"

#include "model/origin.h"

#define MOST_COMPARED 100 // so many can each have 1%
#define MOST_CALLERS 128
#define LARGEST_VM_TABLE (16 * MIB)

static bool has_other_roots(const struct graph *graph, const struct suspect *suspect,
			    const struct heap_root *root)
{
	const struct heap_root *thread =
		root->under_thread ? graph_thread(graph, root->thread) : NULL;
	return suspect->top != root->node && (!thread || suspect->top != thread->node);
}

static bool is_of_vm(const struct suspect_view *view)
{
	const struct chain_view *chain = &view->chain;
	bool is_table = chain->step_count ? strcmp(chain->steps[chain->step_count - 1].name,
						   "<resolved_references>") == 0
					  : chain->kind == ROOT_VM_INTERNAL;
	return view->retained.size < LARGEST_VM_TABLE &&
	       (is_table || strcmp(view->object.class, "java.lang.Class") == 0);
}

static void view_suspect(struct viewer *viewer, const struct suspect *suspect,
			 const struct chain *chain, struct suspect_view *ret)
{
	*ret = (struct suspect_view){ .count = suspect->count,
				      .example =
					      suspect->is_typical ? "a typical one" : "the largest",
				      .retained = suspect->retained,
				      .has_other_roots =
					      has_other_roots(viewer->graph, suspect, chain->root),
				      .like_count = 1,
				      .like_size = suspect->retained.size,
				      .entries = ret->entries,
				      .key.type = TYPE_REFERENCE };
	if (suspect->count == 1)
		ret->object = view_sized_object(viewer, suspect->node);
	else
		ret->object = (struct object_view){
			.class =
				view_class(viewer, graph_class(viewer->graph, suspect->node)->name),
			.id = graph_id(viewer->graph, suspect->node)
		};
	for (size_t k = 0; k < SUSPECT_CONTENTS; k++)
		ret->contents[k] = view_total(viewer, &suspect->contents[k]);
	if (ret->has_other_roots && suspect->cut.referrer)
		ret->freed_by =
			view_qualified_slot(viewer, suspect->cut.referrer, suspect->cut.slot);
	view_chain(viewer, chain, &ret->chain);
	ret->is_of_vm = is_of_vm(ret);
}

// The JDK's own frames only pass it on.
static void find_user(struct viewer *viewer, uint32_t node, uint64_t failed_thread,
		      struct user_view *ret)
{
	const struct graph *graph = viewer->graph;
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		const struct heap_root *thread = root->kind == ROOT_JAVA_FRAME && root->node == node
							 ? graph_thread(graph, root->thread)
							 : NULL;
		const uint32_t *frames = NULL;
		size_t depth = thread ? catalog_trace(&graph->catalog, thread->detail, &frames) : 0;
		if (!thread || thread->id == failed_thread || root->detail >= depth)
			continue;
		ret->place = ret->frame = view_frame(viewer, frames[root->detail]);
		if (is_of_jdk(ret->frame.class))
			continue;
		for (size_t at = min_u64(depth, root->detail + (uint64_t)MOST_CALLERS);
		     at-- > root->detail;) {
			struct frame_view caller = view_frame(viewer, frames[at]);
			ret->place = is_of_application(caller.class) ? caller : ret->place;
		}
		view_name_field(viewer, thread->node, &ret->thread);
		return;
	}
}

static uint32_t find_key(const struct graph *graph, const struct chain *chain)
{
	uint32_t key = 0;
	for (uint32_t i = chain->step_count; i-- > 0 && !key;)
		key = entries_key_at(graph, chain->steps[i].referrer, chain->steps[i].slot);
	return key;
}

// Texts are interned, so their addresses tell them apart.
static void count_alike(struct viewer *viewer, struct ways *ways, const uint32_t *nodes,
			suspect_views *views)
{
	uint32_t shapes[MOST_COMPARED];
	for (size_t i = 0; i < min_u64(views->count, MOST_COMPARED) &&
			   viewer_check(viewer, ways_shape(ways, nodes[i], &shapes[i]));
	     i++) {
		struct suspect_view *view = &views->items[i];
		for (size_t k = 0; k < i && view->like_count && view->count == 1; k++) {
			struct suspect_view *first = &views->items[k];
			if (!first->like_count || first->count > 1 || shapes[k] != shapes[i] ||
			    first->object.class != view->object.class ||
			    first->retained.size > 2 * view->retained.size)
				continue;
			first->like_count++;
			first->like_size += view->retained.size;
			view->like_count = 0;
		}
	}
}

void view_suspects_entries(struct viewer *viewer, const struct tree *tree,
			   const suspect_vector *suspects, size_t limit, suspect_views *ret)
{
	ret->items = viewer_allocate(viewer, suspects->count, sizeof(*ret->items));
	ret->count = ret->items ? suspects->count : 0;
	for (size_t i = 0; i < min_u64(ret->count, MOST_COMPARED); i++)
		if (limit && suspects->items[i].count == 1)
			view_entries(viewer, tree, suspects->items[i].node, limit,
				     &ret->items[i].entries);
}

void view_suspects(struct viewer *viewer, struct ways *ways, const suspect_vector *suspects,
		   uint64_t failed_thread, bool with_keys, suspect_views *ret)
{
	size_t count = suspects->count;
	uint32_t *nodes = viewer_allocate(viewer, count, sizeof(*nodes));
	struct chain *chains = viewer_allocate(viewer, count, sizeof(*chains));
	if (nodes && chains && ret->items) {
		for (size_t i = 0; i < count; i++)
			nodes[i] = suspects->items[i].node;
		viewer_check(viewer, chains_find(ways, nodes, count, chains));
		for (size_t i = 0; i < count && !viewer->error; i++)
			view_suspect(viewer, &suspects->items[i], &chains[i], &ret->items[i]);
		for (size_t i = 0; with_keys && i < count && !viewer->error; i++)
			if (suspects->items[i].count == 1)
				ret->items[i].key = view_reference(
					viewer, NULL, find_key(viewer->graph, &chains[i]));
		for (size_t i = 0; i < min_u64(count, MOST_COMPARED) && !viewer->error; i++)
			if (suspects->items[i].count == 1 &&
			    chains[i].root->kind != ROOT_JAVA_FRAME)
				find_user(viewer, nodes[i], failed_thread, &ret->items[i].user);
		if (!viewer->error)
			count_alike(viewer, ways, nodes, ret);
	}
	free(nodes);
	free(chains);
}
