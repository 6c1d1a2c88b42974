#include "analysis/load/anchors.h"

#include "analysis/passes/reach.h"
#include "base/containers/bitmap.h"

static bool is_permanent(const struct graph *graph, const struct heap_class *class)
{
	static const char *const loaders[] = {
		"jdk/internal/loader/ClassLoaders$AppClassLoader",
		"jdk/internal/loader/ClassLoaders$PlatformClassLoader",
		"sun/misc/Launcher$AppClassLoader",
		"sun/misc/Launcher$ExtClassLoader",
	};
	uint32_t loader = graph_loader(graph, class);
	// A hidden class can be unloaded before its loader.
	if (!loader || strstr(catalog_text(&graph->catalog, class->name), "+0x"))
		return false;
	const char *name = graph_class_name(graph, loader);
	for (size_t i = 0; i < COUNT_OF(loaders); i++)
		if (strcmp(name, loaders[i]) == 0)
			return true;
	return false;
}

static struct error *add_root(struct graph *graph, enum root_kind kind, uint32_t node)
{
	return VECTOR_PUSH(&graph->catalog.roots, (struct heap_root){ .id = graph_id(graph, node),
								      .kind = kind,
								      .node = node,
								      .thread = NO_THREAD });
}

static int compare_roots(const void *a, const void *b)
{
	const struct heap_root *left = a, *right = b;
	uint64_t keys[2][3] = { { left->kind, left->thread, left->detail },
				{ right->kind, right->thread, right->detail } };
	for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
		if (keys[0][i] != keys[1][i])
			return compare_u64(&keys[0][i], &keys[1][i]);
	return compare_u64(&left->id, &right->id);
}

static struct error *settle_roots(struct graph *graph)
{
	struct catalog *catalog = &graph->catalog;
	size_t kept = 0;
	VECTOR_FOR_EACH (root, &catalog->roots)
		if (root->node)
			catalog->roots.items[kept++] = *root;
	catalog->roots.count = kept;
	VECTOR_FOR_EACH (class, &catalog->classes) {
		class->edge = class->node;
		if (class->node && is_permanent(graph, class))
			TRY(add_root(graph, ROOT_APPLICATION_CLASS, class->node));
	}
	VECTOR_SORT(&catalog->roots, compare_roots);
	VECTOR_FOR_EACH (root, &catalog->roots) {
		const struct heap_class *class = graph_mirrored(graph, root->node);
		if (class && root->kind <= ROOT_STICKY_CLASS)
			catalog->classes.items[class - catalog->classes.items].edge = 0;
		if (root->kind == ROOT_THREAD)
			TRY(index_map_put(&graph->thread_by_serial, serial_key(root->thread),
					  (uint32_t)(root - catalog->roots.items)));
	}
	return NULL;
}

// `locals` are pairs of a thread's node and a local's, sorted.
static struct error *add_stacks(struct graph *graph, const u64_vector *locals)
{
	uint32_t class = (uint32_t)graph->catalog.classes.count;
	TRY(VECTOR_PUSH(&graph->catalog.classes, (struct heap_class){ .kind = CLASS_OF_STACKS }));
	VECTOR_FOR_EACH (local, locals) {
		uint32_t thread = (uint32_t)(*local >> 32);
		TRY(VECTOR_PUSH(&graph->edges, (uint32_t)*local));
		if (local + 1 < locals->items + locals->count && local[1] >> 32 == thread)
			continue;
		graph->edges.items[graph_edges_end(graph, thread) - 1] = graph_node_count(graph);
		TRY(graph_add_node(graph, 0, class, 0, graph->edges.count));
	}
	return graph_finish_nodes(graph);
}

// The thread that fails is often in the midst of changing a collection.
static bool is_inside_collection(const struct graph *graph, const struct heap_root *local)
{
	const struct heap_root *thread =
		local->kind == ROOT_JAVA_FRAME ? graph_thread(graph, local->thread) : NULL;
	return thread && local->node < graph->first_class_node &&
	       graph_class(graph, local->node)->role == ROLE_PART &&
	       catalog_has_failed(&graph->catalog, thread);
}

// `ret` stays empty if there is no such local.
static struct error *reach_without_those(const struct graph *graph, struct reach *ret)
{
	bool has_any = false;
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		has_any |= is_inside_collection(graph, root);
	if (!has_any)
		return NULL;
	TRY(reach_init(ret, graph));
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		if (!is_inside_collection(graph, root))
			TRY(reach_spread(ret, root->node, STRONG));
	return NULL;
}

// A local that leads into a collection which is alive anyway would only take its contents from it.
static struct error *hang_locals(struct graph *graph)
{
	u64_vector locals = { 0 };
	struct reach reach = { .graph = graph };
	struct error *error = reach_without_those(graph, &reach);
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		const struct heap_root *thread = graph_thread(graph, root->thread);
		root->under_thread = root->kind != ROOT_THREAD && thread &&
				     thread->node < graph->first_class_node &&
				     graph_class(graph, thread->node)->is_thread;
		if (root->under_thread && !error &&
		    !(reach.distances && is_inside_collection(graph, root) &&
		      reach_of(&reach, root->node) == STRONG))
			error = VECTOR_PUSH(&locals, (uint64_t)thread->node << 32 | root->node);
	}
	reach_deinit(&reach);
	VECTOR_SORT(&locals, compare_u64);
	if (!error)
		error = add_stacks(graph, &locals);
	VECTOR_FREE(&locals);
	return error;
}

// Classes first, since statics tell most; then what nothing refers to; then cycles.
static struct error *adopt_orphans(struct graph *graph, struct reach *reach,
				   struct bitmap *referred)
{
	VECTOR_FOR_EACH (edge, &graph->edges)
		bitmap_set_alone(referred, *edge);
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		TRY(reach_spread(reach, root->node, PHANTOM));
	for (int pass = 0; pass < 3; pass++) {
		for (uint32_t node = pass ? 1 : graph->first_class_node;
		     node < graph->first_stack_node; node++) {
			if (reach_of(reach, node) != UNREACHABLE ||
			    (pass == 1 && bitmap_test(referred, node)))
				continue;
			TRY(add_root(graph, ROOT_MISSING, node));
			TRY(reach_spread(reach, node, PHANTOM));
		}
	}
	return NULL;
}

struct error *anchor_graph(struct graph *graph)
{
	TRY(settle_roots(graph));
	TRY(hang_locals(graph));
	if (!graph->truncated)
		return NULL;
	struct reach reach;
	struct bitmap referred = { 0 };
	struct error *error = reach_init(&reach, graph);
	if (!error)
		error = bitmap_init(&referred, graph_node_count(graph));
	if (!error)
		error = adopt_orphans(graph, &reach, &referred);
	bitmap_deinit(&referred);
	reach_deinit(&reach);
	return error;
}
