#include "view/owners.h"

#include "model/origin.h"
#include "view/chain_words.h"
#include "view/pattern.h"

static uint32_t number_of(struct owners *owners, struct viewer *viewer, const char *text)
{
	uint32_t number = 0;
	if (*text)
		viewer_check(viewer, names_intern(owners->texts, text, strlen(text), &number));
	return number;
}

uint32_t owners_spell_class(struct owners *owners, struct viewer *viewer, uint32_t name)
{
	const char *class = view_class(viewer, name);
	if (!strstr(class, "/0x") && !strstr(class, "$$") && !strstr(class, "$Proxy"))
		return number_of(owners, viewer, class);
	struct buffer pattern = { 0 };
	append_pattern(&pattern, class);
	viewer_check(viewer, buffer_check(&pattern));
	uint32_t number = number_of(owners, viewer, buffer_text(&pattern));
	buffer_deinit(&pattern);
	return number;
}

uint32_t owners_spell(struct owners *owners, struct viewer *viewer, const struct ways *ways,
		      uint32_t shape)
{
	u32_vector *known = &owners->by_graph_shape;
	while (known->count <= shape && !viewer->error) {
		struct shape_step step = ways->shapes.all.items[known->count];
		uint32_t number = 0;
		// Which of the two a class is depends on who wrote the dump.
		step.kind = step.kind == ROOT_STICKY_CLASS ? ROOT_APPLICATION_CLASS : step.kind;
		step.parent = step.parent ? known->items[step.parent] : 0;
		step.class = step.class ? owners_spell_class(owners, viewer, step.class) : 0;
		step.member = number_of(owners, viewer, view_name(viewer, step.member));
		if (known->count)
			viewer_check(viewer, shapes_add(&owners->shapes, step, &number));
		viewer_check(viewer, VECTOR_PUSH(known, number));
	}
	return viewer->error ? 0 : known->items[shape];
}

void owners_forget_graph(struct owners *owners)
{
	VECTOR_FREE(&owners->by_graph_shape);
}

void owners_deinit(struct owners *owners)
{
	owners_forget_graph(owners);
	shapes_deinit(&owners->shapes);
}

uint32_t owners_find(const struct owners *owners, uint32_t shape)
{
	for (const struct shape_step *step; (step = owners_step(owners, shape))->parent;
	     shape = step->parent)
		if (step->is_static ||
		    (step->class && !is_of_jdk(names_text(owners->texts, step->class)) &&
		     !is_lambda(names_text(owners->texts, step->class))))
			break;
	return shape;
}

const char *owners_name(struct owners *owners, struct viewer *viewer, uint32_t shape)
{
	const struct shape_step *step = owners_step(owners, shape);
	struct buffer text = { 0 };
	if (!step->parent && !step->class)
		buffer_printf(&text, "a root (%s)",
			      step->kind == ROOT_APPLICATION_CLASS ? "class"
								   : ROOT_WORDS[step->kind]);
	else if (step->parent && step->class) {
		buffer_printf(&text, "%s", names_text(owners->texts, step->class));
		append_member(&text, names_text(owners->texts, step->member));
	} else
		buffer_printf(&text, "%s%s%s%s", step->parent ? "" : "a local variable of ",
			      names_text(owners->texts, step->class), step->class ? "." : "",
			      step->class || step->member ? names_text(owners->texts, step->member)
							  : "<class>");
	viewer_check(viewer, buffer_check(&text));
	const char *name = names_text(owners->texts, number_of(owners, viewer, buffer_text(&text)));
	buffer_deinit(&text);
	return name;
}
