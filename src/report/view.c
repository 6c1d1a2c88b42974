#include "report/view.h"

#include "model/spelling.h"

bool viewer_check(struct viewer *viewer, struct error *error)
{
	viewer->error = error_first(viewer->error, error);
	return !viewer->error;
}

struct error *viewer_finish(struct viewer *viewer)
{
	if (!viewer->error)
		viewer->error = texts_read(viewer->graph, &viewer->requests, viewer->texts);
	VECTOR_FREE(&viewer->requests);
	return viewer->error;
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
	return (struct object_view){ keep(viewer, &text), viewer->graph->ids.items[node] };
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
					.to = to };
	viewer_check(viewer, VECTOR_PUSH(&viewer->requests, request));
}

uint32_t step_field(const struct graph *graph, const struct chain_step *step)
{
	const struct heap_class *class = graph_class(graph, step->holder),
				*mirrored = graph_mirrored(graph, step->holder);
	if (mirrored)
		return step->slot < mirrored->links.count ? mirrored->links.items[step->slot].name
							  : 0;
	return class->shape == SHAPE_INSTANCE && step->slot < class->slots.count
		       ? class->slots.items[step->slot].name
		       : 0;
}

static enum via append_step(const struct viewer *viewer, struct buffer *to,
			    const struct chain_step *step)
{
	const struct graph *graph = viewer->graph;
	const struct heap_class *mirrored = graph_mirrored(graph, step->holder);
	const char *field = catalog_text(&graph->catalog, step_field(graph, step));
	if (step->slot == CLASS_SLOT || (mirrored && *field == '<')) {
		buffer_printf(to, "%s", step->slot == CLASS_SLOT ? "<class>" : field);
		return VIA_INTERNAL;
	}
	if (!mirrored && graph_class(graph, step->holder)->shape == SHAPE_ARRAY) {
		buffer_printf(to, "[%u]", step->slot);
		return VIA_ELEMENT;
	}
	if (mirrored)
		append_class(viewer, to, mirrored->name);
	buffer_printf(to, ".%s", field);
	return mirrored ? VIA_STATIC : VIA_FIELD;
}

static void view_root(struct viewer *viewer, const struct heap_root *root, struct chain_view *ret)
{
	ret->kind = root->kind;
	ret->root = view_object(viewer, root->node);
	const struct heap_root *thread = graph_thread(viewer->graph, root->thread);
	if (!thread)
		return;
	view_name_field(viewer, thread->node, &ret->thread);
	const uint32_t *frames = NULL;
	size_t depth = catalog_trace(&viewer->graph->catalog, thread->detail, &frames);
	if (root->kind != ROOT_THREAD && root->detail < depth)
		ret->frame = view_frame(viewer, frames[root->detail]);
}

void view_chain(struct viewer *viewer, const struct chain *chain, struct chain_view *ret)
{
	*ret = (struct chain_view){ .length = chain->length, .omitted = chain->omitted };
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
		ret->steps[ret->step_count++] =
			(struct step_view){ .via = via,
					    .repeats = fold->repeats,
					    .period = fold->period,
					    .name = keep(viewer, &name),
					    .object = view_object(viewer,
								  fold[fold->period - 1].node) };
	}
}
