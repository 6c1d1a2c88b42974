// The stacks of threads with their locals, and those of exceptions.
#include <fnmatch.h>

#include "analysis/graph/value_store.h"
#include "inspect/asking.h"
#include "model/roots.h"

#define USUAL_THREADS 20
#define MOST_FRAMES 1024
#define MOST_LOCALS 4096

static bool is_throwable(const struct graph *graph, uint32_t node)
{
	const struct heap_class *class = graph_class(graph, node);
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class))
		if (strcmp(catalog_text(&graph->catalog, class->name), "java/lang/Throwable") == 0)
			return true;
	return false;
}

static void read_text(struct viewer *viewer, uint32_t node, const char *field, const char **to)
{
	*to = "";
	viewer_check(viewer, VECTOR_PUSH(&viewer->requests,
					 (struct text_request){
						 graph_field(viewer->graph, node, field), to }));
}

static void view_elements(struct viewer *viewer, uint32_t elements, struct object_answer *to)
{
	to->frame_count = min_u64(graph_element_count(viewer->graph, elements), MOST_FRAMES);
	for (size_t i = 0; i < to->frame_count; i++) {
		uint32_t element = graph_slot(viewer->graph, elements, i);
		struct frame_view *frame = &to->frames[i];
		struct field line = { 0 };
		read_text(viewer, element, "declaringClass", &frame->class);
		read_text(viewer, element, "methodName", &frame->method);
		read_text(viewer, element, "fileName", &frame->file);
		fields_get(&viewer->values, element, "lineNumber", &line);
		frame->line = (int32_t)line.bits == -2 ? LINE_NATIVE : (int32_t)line.bits;
	}
}

// Until it is printed, an exception has only the VM's record. That is a list of arrays, each with
// an array of the frames' classes. Its methods are numbers that a dump does not explain.
static void view_backtrace(struct viewer *viewer, uint32_t chunk, struct object_answer *to)
{
	const struct graph *graph = viewer->graph;
	for (unsigned chunks = 0; chunk && chunks < MOST_FRAMES; chunks++) {
		uint32_t next = 0;
		for (uint32_t slot = 0; slot < min_u64(graph_element_count(graph, chunk), 16);
		     slot++) {
			uint32_t part = graph_slot(graph, chunk, slot),
				 count = graph_element_count(graph, part);
			next = count && graph_is_array(graph, graph_slot(graph, part, 0)) ? part
											  : next;
			const struct heap_class *class;
			for (uint32_t i = 0;
			     i < count && to->frame_count < MOST_FRAMES &&
			     (class = graph_mirrored(graph, graph_slot(graph, part, i)));
			     i++)
				to->frames[to->frame_count++] =
					(struct frame_view){ view_class(viewer, class->name), "",
							     "" };
		}
		chunk = next;
	}
}

void answer_exception(struct asking *asking, uint32_t node, struct object_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	if (!is_throwable(viewer->graph, node) ||
	    !(to->frames = viewer_allocate(viewer, MOST_FRAMES, sizeof(*to->frames))))
		return;
	if (!viewer->is_redacted)
		view_elements(viewer, graph_field(viewer->graph, node, "stackTrace"), to);
	if (!to->frame_count)
		view_backtrace(viewer, graph_field(viewer->graph, node, "backtrace"), to);
}

static struct local_view view_local(struct asking *asking, const struct heap_root *root)
{
	struct viewer *viewer = &asking->viewer;
	struct local_view local = { root->detail, view_node(asking, root->node) };
	field_vector fields = { 0 };
	if (!local.value.text && root->node < viewer->graph->first_class_node)
		viewer_check(viewer, fields_list(&viewer->values, root->node, &fields));
	VECTOR_FOR_EACH (field, &fields) {
		if (field->type != TYPE_REFERENCE || local.text_count == LOCAL_TEXTS)
			continue;
		struct value_view value = view_node(asking, (uint32_t)field->bits);
		if (value.literal >= TEXT_LITERAL)
			local.texts[local.text_count++] =
				(struct field_view){ view_name(viewer, field->name), value };
	}
	VECTOR_FREE(&fields);
	return local;
}

static int compare_locals(const void *a, const void *b)
{
	const struct local_view *left = a, *right = b;
	return left->depth != right->depth
		       ? (left->depth > right->depth) - (left->depth < right->depth)
		       : compare_u64(&left->value.object.id, &right->value.object.id);
}

static void view_locals(struct asking *asking, const struct heap_root *thread,
			struct thread_answer *to)
{
	VECTOR_FOR_EACH (root, &asking->heap->graph.catalog.roots)
		if (root->thread == thread->thread && root->node &&
		    to->locals.count < MOST_LOCALS &&
		    (root->kind == ROOT_JAVA_FRAME || root->kind == ROOT_JNI_LOCAL) &&
		    root->detail < to->thread.frame_count &&
		    !goes_on(asking, VECTOR_PUSH(&to->locals, view_local(asking, root))))
			return;
	VECTOR_SORT(&to->locals, compare_locals);
	size_t count = 0;
	VECTOR_FOR_EACH (local, &to->locals)
		if (!count || compare_locals(local, &to->locals.items[count - 1]) != 0)
			to->locals.items[count++] = *local;
	to->locals.count = count;
}

static const char *name_thread_local(struct asking *asking, const struct value_view *key)
{
	uint32_t node = 0;
	struct chain chain = { 0 };
	if (key->object.id && goes_on(asking, open_heap_find(asking->heap, key->object.id, &node)))
		goes_on(asking, chains_find(&asking->heap->ways, &node, 1, &chain));
	const char *owner = chain.root ? view_owner(&asking->viewer, &chain, false) : NULL;
	return owner ? owner : chain.root ? key->object.class : "(a ThreadLocal that was dropped)";
}

static void view_thread_locals(struct asking *asking, uint32_t map, struct thread_answer *to)
{
	struct entries_view entries = { 0 };
	if (map)
		view_entries(&asking->viewer, &asking->heap->tree, map,
			     limit_of(asking, USUAL_THREADS), &entries);
	to->thread_local_total += entries.size;
	VECTOR_FOR_EACH (entry, &entries.largest) {
		struct field_view local = { name_thread_local(asking, &entry->key), entry->value };
		goes_on(asking, VECTOR_PUSH(&to->thread_locals, local));
	}
	VECTOR_FREE(&entries.largest);
}

static void answer_thread(struct asking *asking, const struct heap_root *root, const char *name,
			  struct thread_answer *to)
{
	struct viewer *viewer = &asking->viewer;
	const struct graph *graph = viewer->graph;
	const uint32_t *frames = NULL;
	struct thread_view *thread = &to->thread;
	*thread =
		(struct thread_view){ .name = name,
				      .id = root->id,
				      .retained = tree_retained_by(&asking->heap->tree, root->node),
				      .failed = catalog_has_failed(&graph->catalog, root),
				      .depth = catalog_trace(&graph->catalog, root->detail,
							     &frames) };
	size_t count = min_u64(thread->depth, MOST_FRAMES);
	thread->frames = viewer_allocate(viewer, count, sizeof(*thread->frames));
	for (; thread->frames && frames && thread->frame_count < count; thread->frame_count++)
		thread->frames[thread->frame_count] =
			view_frame(viewer, frames[thread->frame_count]);
	view_locals(asking, root, to);
	view_thread_locals(asking, graph_field(graph, root->node, "threadLocals"), to);
	view_thread_locals(asking, graph_field(graph, root->node, "inheritableThreadLocals"), to);
}

// A name such as "pool[1]" is no pattern for itself.
void answer_threads(struct asking *asking, const char *pattern, struct answer *to)
{
	struct viewer *viewer = &asking->viewer;
	viewer->shows_whole_names = !viewer->hides_values;
	VECTOR_FOR_EACH (root, &viewer->graph->catalog.roots) {
		if (root->kind != ROOT_THREAD || !root->node)
			continue;
		if (!goes_on(asking, value_store_update(&viewer->values)))
			return;
		const char *name = view_name_now(viewer, root->node);
		if ((strcmp(pattern, name) != 0 && fnmatch(pattern, name, 0) != 0) ||
		    to->thread_total++ >= limit_of(asking, USUAL_THREADS))
			continue;
		if (goes_on(asking, VECTOR_PUSH(&to->threads, (struct thread_answer){ 0 })))
			answer_thread(asking, root, name,
				      &to->threads.items[to->threads.count - 1]);
	}
	if (!to->thread_total)
		to->error = error_create(EXIT_FAILED,
					 "give a pattern for the whole name, such as '*exec*'",
					 "no thread has such a name");
}
