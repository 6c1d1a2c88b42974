#include "view/threads.h"

#define MAX_GROUP_DEPTH 256
#define MAX_STACK_FRAMES 1024
#define MAX_FRAMES_IN_ALL (256 * KIB)

struct ranked {
	uint64_t rank;
	const struct heap_root *root;
	bool failed;
};

// Numbered in the order in which they are found.
struct found_group {
	uint32_t node, parent;
	uint32_t weight, number, next_number; // for the preorder
};

struct groups {
	VECTOR(struct found_group) all; // the first stands for no group
	struct index_map by_node;
};

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *left = a, *right = b;
	int order = compare_u64(&right->rank, &left->rank);
	return order ? order : (left->root > right->root) - (left->root < right->root);
}

// From JDK 19 on, a platform thread has its group in a holder. A virtual one has none.
static uint32_t group_node_of(const struct graph *graph, uint32_t thread)
{
	uint32_t group = graph_field(graph, graph_field(graph, thread, "holder"), "group");
	return group ? group : graph_field(graph, thread, "group");
}

static uint32_t find_group(struct viewer *viewer, struct groups *groups, uint32_t node)
{
	uint32_t way[MAX_GROUP_DEPTH], length = 0, index = 0;
	for (; node && length < MAX_GROUP_DEPTH && !index_map_get(&groups->by_node, node, &index);
	     node = graph_field(viewer->graph, node, "parent"))
		way[length++] = node;
	while (length > 0 && !viewer->error) {
		node = way[--length];
		if (index_map_get(&groups->by_node, node, &index)) // only in a cycle
			continue;
		viewer_check(viewer,
			     VECTOR_PUSH(&groups->all, (struct found_group){ .node = node,
									     .parent = index,
									     .weight = 1 }));
		index = (uint32_t)groups->all.count - 1;
		viewer_check(viewer, index_map_put(&groups->by_node, node, index));
	}
	return index;
}

static void view_groups(struct viewer *viewer, struct groups *groups, struct threads_view *ret)
{
	struct found_group *all = groups->all.items;
	size_t count = groups->all.count;
	ret->groups.items = viewer_allocate(viewer, count, sizeof(*ret->groups.items));
	if (!ret->groups.items || !all)
		return;
	ret->groups.count = count - 1;
	for (size_t i = count - 1; i > 0; i--)
		all[all[i].parent].weight += all[i].weight;
	for (size_t i = 1; i < count; i++) {
		struct found_group *parent = &all[all[i].parent];
		all[i].number = parent->next_number;
		all[i].next_number = all[i].number + 1;
		parent->next_number += all[i].weight;
		struct group_view *view = &ret->groups.items[all[i].number - 1];
		view->parent = parent->number;
		view_name_field(viewer, all[i].node, &view->name);
	}
	VECTOR_FOR_EACH (thread, &ret->shown)
		thread->group = all[thread->group].number;
}

static void view_stack(struct viewer *viewer, const struct heap_root *root, size_t *frames_left,
		       struct thread_view *ret)
{
	const uint32_t *frames = NULL;
	ret->depth = catalog_trace(&viewer->graph->catalog, root->detail, &frames);
	size_t count = min_u64(min_u64(ret->depth, MAX_STACK_FRAMES), *frames_left);
	*frames_left -= count;
	ret->frames = viewer_allocate(viewer, count, sizeof(*ret->frames));
	for (; ret->frames && ret->frame_count < count; ret->frame_count++)
		ret->frames[ret->frame_count] = view_frame(viewer, frames[ret->frame_count]);
}

void view_threads(struct viewer *viewer, const struct tree *tree, size_t limit,
		  struct threads_view *ret)
{
	const struct graph *graph = viewer->graph;
	VECTOR(struct ranked) ranking = { 0 };
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		if (root->kind != ROOT_THREAD)
			continue;
		bool failed = catalog_has_failed(&graph->catalog, root);
		uint64_t rank =
			(uint64_t)failed << 63 | tree_retained(tree, tree->places[root->node]);
		viewer_check(viewer, VECTOR_PUSH(&ranking, (struct ranked){ .rank = rank,
									    .root = root,
									    .failed = failed }));
	}
	VECTOR_SORT(&ranking, compare_ranked);
	ret->total = ranking.count;
	ranking.count = min_u64(ranking.count, limit);

	struct groups groups = { 0 };
	size_t frames_left = MAX_FRAMES_IN_ALL;
	viewer_check(viewer, VECTOR_PUSH(&groups.all, (struct found_group){ .next_number = 1 }));
	ret->shown.items = viewer_allocate(viewer, ranking.count, sizeof(*ret->shown.items));
	for (size_t i = 0; ret->shown.items && i < ranking.count; i++) {
		const struct ranked *ranked = &ranking.items[i];
		uint32_t node = ranked->root->node;
		struct thread_view *thread = &ret->shown.items[ret->shown.count++];
		*thread = (struct thread_view){
			.id = ranked->root->id,
			.retained = tree_retained(tree, tree->places[node]),
			.group = find_group(viewer, &groups, group_node_of(graph, node)),
			.failed = ranked->failed,
		};
		view_name_field(viewer, node, &thread->name);
		view_stack(viewer, ranked->root, &frames_left, thread);
	}
	view_groups(viewer, &groups, ret);
	VECTOR_FREE(&groups.all);
	index_map_deinit(&groups.by_node);
	VECTOR_FREE(&ranking);
}

void threads_view_deinit(struct threads_view *threads)
{
	VECTOR_FOR_EACH (thread, &threads->shown)
		free(thread->frames);
	VECTOR_FREE(&threads->shown);
	VECTOR_FREE(&threads->groups);
}
