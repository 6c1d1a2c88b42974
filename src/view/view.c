#include "view/view.h"

#include <ctype.h>

#include "analysis/graph/library_collections.h"
#include "analysis/graph/literals.h"
#include "base/text.h"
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

const char *view_name_now(struct viewer *viewer, uint32_t node)
{
	const char *name;
	view_name_field(viewer, node, &name);
	viewer_check(viewer, texts_read(&viewer->values, &viewer->requests, viewer->texts));
	return name;
}

struct object_view view_sized_object(struct viewer *viewer, uint32_t node)
{
	struct object_view view = view_object(viewer, node);
	uint32_t known = 1;
	if (collection_is_known(viewer->graph, node) &&
	    !index_map_get(&viewer->sizes, node, &known) &&
	    viewer->sizes.count < MAX_SIZED_COLLECTIONS) {
		uint64_t size;
		if (collection_size(&viewer->values, node, &size))
			known = (uint32_t)size + 2;
		viewer_check(viewer, index_map_put(&viewer->sizes, node, known));
	}
	view.is_collection = known > 1;
	view.is_cache = view.is_collection && library_is_cache(viewer->graph, node);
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

// Whether the step is a field that someone has written, and no compiler.
static bool is_named_field(const struct graph *graph, const struct chain *chain,
			   const struct chain_step *step)
{
	const struct heap_class *class = graph_referring_class(graph, step->referrer);
	const char *field =
		catalog_text(&graph->catalog, slot_field(graph, step->referrer, step->slot));
	// What a loader's own classes refer to is not what pins it.
	return *field && *field != '<' && !text_starts_with(field, "this$") &&
	       step_tells_why(graph, step->referrer, step->slot, step->node) &&
	       graph_loader(graph, class) != chain->steps[chain->step_count - 1].node &&
	       !is_lambda(catalog_text(&graph->catalog, class->name));
}

const struct chain_step *view_owner_step(const struct graph *graph, const struct chain *chain,
					 bool of_collection)
{
	struct buffer name = { 0 };
	const struct chain_step *found = NULL;
	for (uint32_t at = chain->step_count; at-- > 0 && !found;) {
		const struct chain_step *step = &chain->steps[at];
		if (!is_named_field(graph, chain, step) ||
		    (of_collection && graph_class(graph, step->node)->role == ROLE_PLAIN &&
		     !collection_is_known(graph, step->node)))
			continue;
		name.size = 0;
		spell_class(&name, graph_class_name(graph, step->referrer));
		found = graph_mirrored(graph, step->referrer) || !is_of_jdk(buffer_text(&name))
				? step
				: NULL;
	}
	buffer_deinit(&name);
	return found;
}

static void append_symbol(struct viewer *viewer, struct buffer *to, uint32_t symbol)
{
	literal_append(&viewer->values,
		       (struct field){ .type = TYPE_REFERENCE,
				       .bits = graph_field(viewer->graph, symbol, "name") },
		       to);
}

// As "namespace/name". NULL for any other object, and if the dump lacks its name.
static const char *view_clojure_var(struct viewer *viewer, uint32_t node)
{
	const struct graph *graph = viewer->graph;
	if (graph_mirrored(graph, node) ||
	    strcmp(graph_class_name(graph, node), "clojure/lang/Var") != 0)
		return NULL;
	struct buffer name = { 0 };
	append_symbol(viewer, &name, graph_field(graph, graph_field(graph, node, "ns"), "name"));
	size_t length = name.size;
	buffer_printf(&name, "/");
	append_symbol(viewer, &name, graph_field(graph, node, "sym"));
	const char *text = length && isgraph((unsigned char)*buffer_text(&name))
				   ? view_text(viewer, buffer_text(&name))
				   : NULL;
	buffer_deinit(&name);
	return text;
}

static const char *view_field(struct viewer *viewer, const struct chain_step *step)
{
	const struct graph *graph = viewer->graph;
	const char *var = view_clojure_var(viewer, step->referrer);
	if (var)
		return var;
	struct buffer name = { 0 };
	append_class(viewer, &name, graph_referring_class(graph, step->referrer)->name);
	append_member(&name,
		      catalog_text(&graph->catalog, slot_field(graph, step->referrer, step->slot)));
	return keep(viewer, &name);
}

const char *view_owner(struct viewer *viewer, const struct chain *chain, bool of_collection)
{
	const struct chain_step *step = view_owner_step(viewer->graph, chain, of_collection);
	return step ? view_field(viewer, step) : NULL;
}

static const char *view_application_field(struct viewer *viewer, const struct chain *chain)
{
	for (uint32_t at = chain->step_count; at-- > 0;) {
		const struct chain_step *step = &chain->steps[at];
		const char *var = view_clojure_var(viewer, step->referrer);
		if (var && is_of_application(var))
			return var;
		if (graph_referring_class(viewer->graph, step->referrer)->is_of_application &&
		    is_named_field(viewer->graph, chain, step))
			return view_field(viewer, step);
	}
	return NULL;
}

void view_chain(struct viewer *viewer, const struct chain *chain, struct chain_view *ret)
{
	*ret = (struct chain_view){ .owner = view_owner(viewer, chain, false),
				    .application_field = view_application_field(viewer, chain),
				    .length = chain->length,
				    .omitted = chain->omitted };
	view_root(viewer, chain->root, ret);
	for (uint32_t at = 0; at < chain->step_count; at += chain->steps[at].period) {
		if (chain->steps[at].omitted)
			ret->steps[ret->step_count++] =
				(struct step_view){ .via = VIA_OMITTED,
						    .repeats = chain->steps[at].omitted,
						    .period = 1,
						    .name = "",
						    .object = { "" } };
		const struct chain_step *fold = &chain->steps[at];
		struct buffer name = { 0 };
		enum via via = append_step(viewer, &name, fold);
		for (uint32_t i = 1; i < fold->period; i++)
			append_step(viewer, &name, &fold[i]);
		uint32_t node = fold[fold->period - 1].node;
		const struct heap_class *class = graph_class(viewer->graph, fold->referrer);
		bool is_in_collection =
			class->role != ROLE_PLAIN ||
			(fold->slot >= class->own_slots && fold->slot != CLASS_SLOT &&
			 collection_is_known(viewer->graph, fold->referrer));
		ret->steps[ret->step_count++] = (struct step_view){
			.via = via,
			.repeats = fold->repeats,
			.period = fold->period,
			.name = keep(viewer, &name),
			.object = view_sized_object(viewer, node),
			.is_in_collection = is_in_collection,
			.goes_on_inside = is_in_collection && via != VIA_INTERNAL &&
					  (graph_class(viewer->graph, node)->role == ROLE_PART ||
					   library_delegate(viewer->graph, fold->referrer) == node),
			.is_of_application = !is_in_collection &&
					     graph_referring_class(viewer->graph, fold->referrer)
						     ->is_of_application
		};
	}
}
