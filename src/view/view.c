#include "view/view.h"

#include "model/origin.h"
#include "model/spelling.h"

#define MAX_SIZED_COLLECTIONS 512 // each is read from the file again

struct viewer viewer_of(const struct graph *graph, struct names *texts)
{
	return (struct viewer){ .graph = graph,
				.texts = texts,
				.values = value_reader_open(graph) };
}

bool viewer_check(struct viewer *viewer, struct error *error)
{
	viewer->error = error_first(viewer->error, error);
	return !viewer->error;
}

struct error *viewer_finish(struct viewer *viewer)
{
	if (!viewer->error)
		viewer->error = texts_read(&viewer->values, &viewer->requests, viewer->texts);
	VECTOR_FREE(&viewer->requests);
	index_map_deinit(&viewer->sizes);
	return error_first(viewer->error, value_reader_close(&viewer->values));
}

void *viewer_allocate(struct viewer *viewer, size_t count, size_t item_size)
{
	void *items = viewer->error ? NULL : calloc(max_u64(count, 1), item_size);
	viewer_check(viewer, items ? NULL : error_out_of_memory());
	return items;
}

// Takes `text`, which is in the VM's encoding.
static const char *keep(struct viewer *viewer, struct buffer *text)
{
	uint32_t number = 0;
	if (viewer_check(viewer, buffer_check(text)))
		viewer_check(viewer, names_intern_java(viewer->texts, buffer_text(text), text->size,
						       &number));
	buffer_deinit(text);
	return names_text(viewer->texts, number);
}

static void append_class(const struct viewer *viewer, struct buffer *to, uint32_t name)
{
	spell_class(to, name ? catalog_text(&viewer->graph->catalog, name) : "(unknown class)");
}

const char *view_text(struct viewer *viewer, const char *text)
{
	uint32_t number = 0;
	viewer_check(viewer, names_intern(viewer->texts, text, strlen(text), &number));
	return names_text(viewer->texts, number);
}

const char *view_name(struct viewer *viewer, uint32_t name)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s", catalog_text(&viewer->graph->catalog, name));
	return keep(viewer, &text);
}

const char *view_class(struct viewer *viewer, uint32_t name)
{
	struct buffer text = { 0 };
	append_class(viewer, &text, name);
	return keep(viewer, &text);
}

struct object_view view_object(struct viewer *viewer, uint32_t node)
{
	const struct heap_class *mirrored = graph_mirrored(viewer->graph, node);
	struct buffer text = { 0 };
	buffer_printf(&text, "%s", mirrored ? "class " : "");
	append_class(viewer, &text, (mirrored ? mirrored : graph_class(viewer->graph, node))->name);
	return (struct object_view){ .class = keep(viewer, &text),
				     .id = graph_id(viewer->graph, node) };
}

struct object_view view_sized_object(struct viewer *viewer, uint32_t node)
{
	struct object_view view = view_object(viewer, node);
	uint32_t known = 1;
	if (graph_class(viewer->graph, node)->role == ROLE_CONTAINER &&
	    !index_map_get(&viewer->sizes, node, &known) &&
	    viewer->sizes.count < MAX_SIZED_COLLECTIONS) {
		uint64_t size;
		if (collection_size(&viewer->values, node, &size))
			known = (uint32_t)size + 2;
		viewer_check(viewer, index_map_put(&viewer->sizes, node, known));
	}
	view.is_collection = known > 1;
	view.elements = subtract_or_zero(known, 2);
	return view;
}

struct class_view view_total(struct viewer *viewer, const struct class_total *total)
{
	const struct heap_class *class = &viewer->graph->catalog.classes.items[total->class];
	return (struct class_view){ .name = view_class(viewer, class->name),
				    .id = class->id,
				    .shallow = total->shallow,
				    .retained = total->retained,
				    .not_strong = total->not_strong,
				    .weakness = total->weakness };
}

struct frame_view view_frame(struct viewer *viewer, uint32_t frame)
{
	const struct heap_frame *known = &viewer->graph->catalog.frames.items[frame];
	return (struct frame_view){ .class = view_class(viewer, known->class_name),
				    .method = view_name(viewer, known->method),
				    .file = view_name(viewer, known->file),
				    .line = known->line };
}

void view_name_field(struct viewer *viewer, uint32_t node, const char **to)
{
	*to = "";
	struct text_request request = { .node = graph_field(viewer->graph, node, "name"),
					.to = to,
					.is_thread_name = !viewer->shows_whole_names };
	viewer_check(viewer, VECTOR_PUSH(&viewer->requests, request));
}

static enum via append_step(const struct viewer *viewer, struct buffer *to,
			    const struct chain_step *step)
{
	const struct graph *graph = viewer->graph;
	const struct heap_class *mirrored = graph_mirrored(graph, step->referrer);
	const char *field =
		catalog_text(&graph->catalog, slot_field(graph, step->referrer, step->slot));
	if (step->slot == CLASS_SLOT || (mirrored && *field == '<')) {
		buffer_printf(to, "%s", step->slot == CLASS_SLOT ? "<class>" : field);
		return VIA_INTERNAL;
	}
	if (!mirrored && graph_class(graph, step->referrer)->kind == CLASS_OF_ARRAYS) {
		buffer_printf(to, "[%u]", step->slot);
		return VIA_ELEMENT;
	}
	if (mirrored)
		append_class(viewer, to, mirrored->name);
	buffer_printf(to, ".%s", field);
	return mirrored ? VIA_STATIC : VIA_FIELD;
}

const char *view_slot(struct viewer *viewer, uint32_t referrer, uint32_t slot)
{
	struct buffer name = { 0 };
	append_step(viewer, &name, &(struct chain_step){ .referrer = referrer, .slot = slot });
	return keep(viewer, &name);
}

const char *view_qualified_slot(struct viewer *viewer, uint32_t referrer, uint32_t slot)
{
	const struct graph *graph = viewer->graph;
	struct buffer name = { 0 };
	if (!graph_mirrored(graph, referrer) && !graph_is_array(graph, referrer))
		append_class(viewer, &name, graph_class(graph, referrer)->name);
	append_step(viewer, &name, &(struct chain_step){ .referrer = referrer, .slot = slot });
	return keep(viewer, &name);
}

void view_root(struct viewer *viewer, const struct heap_root *root, struct chain_view *ret)
{
	ret->kind = root->kind;
	ret->root = view_sized_object(viewer, root->node);
	const struct heap_root *thread = graph_thread(viewer->graph, root->thread);
	if (!thread)
		return;
	view_name_field(viewer, thread->node, &ret->thread);
	const uint32_t *frames = NULL;
	size_t depth = catalog_trace(&viewer->graph->catalog, thread->detail, &frames);
	if (root->kind != ROOT_THREAD && root->detail < depth)
		ret->frame = view_frame(viewer, frames[root->detail]);
}

const char *view_owner(struct viewer *viewer, const struct chain *chain, bool of_collection)
{
	const struct graph *graph = viewer->graph;
	for (uint32_t at = chain->step_count; at-- > 0;) {
		const struct chain_step *step = &chain->steps[at];
		const struct heap_class *mirrored = graph_mirrored(graph, step->referrer),
					*class = mirrored ? mirrored
							  : graph_class(graph, step->referrer);
		const char *field = catalog_text(&graph->catalog,
						 slot_field(graph, step->referrer, step->slot));
		// What a loader's own classes refer to is not what pins it.
		if (!*field || *field == '<' ||
		    !step_tells_why(graph, step->referrer, step->slot, step->node) ||
		    graph_loader(graph, class) == chain->steps[chain->step_count - 1].node)
			continue;
		if (of_collection && graph_class(graph, step->node)->role == ROLE_PLAIN)
			continue;
		struct buffer name = { 0 };
		append_class(viewer, &name, class->name);
		buffer_printf(&name, ".%s", field);
		if (mirrored || !is_of_jdk(buffer_text(&name)))
			return keep(viewer, &name);
		buffer_deinit(&name);
	}
	return NULL;
}

void view_chain(struct viewer *viewer, const struct chain *chain, struct chain_view *ret)
{
	*ret = (struct chain_view){ .owner = view_owner(viewer, chain, false),
				    .length = chain->length,
				    .omitted = chain->omitted };
	view_root(viewer, chain->root, ret);
	for (uint32_t at = 0; at < chain->step_count; at += chain->steps[at].period) {
		if (chain->omitted && at == chain->omitted_at)
			ret->steps[ret->step_count++] =
				(struct step_view){ .via = VIA_OMITTED,
						    .repeats = chain->omitted,
						    .period = 1,
						    .name = "",
						    .object = { "" } };
		const struct chain_step *fold = &chain->steps[at];
		struct buffer name = { 0 };
		enum via via = append_step(viewer, &name, fold);
		for (uint32_t i = 1; i < fold->period; i++)
			append_step(viewer, &name, &fold[i]);
		uint32_t node = fold[fold->period - 1].node;
		bool is_in_collection =
			graph_class(viewer->graph, fold->referrer)->role != ROLE_PLAIN;
		ret->steps[ret->step_count++] = (struct step_view){
			.via = via,
			.repeats = fold->repeats,
			.period = fold->period,
			.name = keep(viewer, &name),
			.object = view_sized_object(viewer, node),
			.is_in_collection = is_in_collection,
			.goes_on_inside = is_in_collection && via != VIA_INTERNAL &&
					  graph_class(viewer->graph, node)->role == ROLE_PART
		};
	}
}
