#include "view/chain_words.h"

#include "base/phrase.h"
#include "base/text.h"
#include "model/origin.h"
#include "model/roots.h"

#define MOST_NEEDED_STEPS 8

const char *const ROOT_KEYS[ROOT_KIND_COUNT] = {
	"application_class", "sticky_class", "thread",	"java_frame",  "jni_local", "native_stack",
	"thread_block",	     "jni_global",   "monitor", "vm_internal", "missing",
};
const char *const ROOT_WORDS[ROOT_KIND_COUNT] = {
	"application class", "sticky class", "thread",	   "local variable", "JNI local",
	"native stack",	     "thread block", "JNI global", "monitor",	     "VM internal",
	"missing (cut off)",
};

void write_frame(struct document *document, const struct frame_view *frame)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s.%s(%s", frame->class, frame->method,
		      frame->line == LINE_NATIVE ? "Native Method"
		      : *frame->file		 ? frame->file
						 : "Unknown Source");
	if (frame->line > 0)
		buffer_printf(&text, ":%d", frame->line);
	buffer_printf(&text, ")");
	document->to->failed |= text.failed;
	document_name(document, buffer_text(&text));
	buffer_deinit(&text);
}

static size_t first_frame(const struct frame_view *frames, size_t count,
			  bool (*test)(const char *class), bool outcome)
{
	size_t at = 0;
	while (at < count && test(frames[at].class) != outcome)
		at++;
	return at;
}

const struct frame_view *frames_find_place(const struct frame_view *frames, size_t count)
{
	size_t at = first_frame(frames, count, is_of_application, true);
	at = at < count ? at : first_frame(frames, count, is_of_jdk, false);
	return at < count ? &frames[at] : NULL;
}

void write_stack(struct document *document, unsigned indent, const struct frame_view *frames,
		 size_t count, size_t depth, size_t limit)
{
	size_t library = first_frame(frames, count, is_of_jdk, false),
	       application = first_frame(frames, count, is_of_application, true), next = 0;
	for (size_t i = 0; i < count; i++) {
		if (i >= limit && i != library && i != application)
			continue;
		if (i > next) {
			document_line(document, indent);
			document_words(document, "(%s more frame%s)", phrase_count(i - next).text,
				       plural(i - next));
		}
		document_line(document, indent);
		document_words(document, "at ");
		write_frame(document, &frames[i]);
		next = i + 1;
	}
	if (depth > next) {
		document_line(document, indent);
		document_words(document, "and %s more frame%s", phrase_count(depth - next).text,
			       plural(depth - next));
	}
}

void write_object(struct document *document, const struct object_view *object)
{
	document_name(document, object->class);
	if (object->is_collection)
		document_words(document, " (size %s)", phrase_count(object->elements).text);
}

void write_owner_fields(struct document *document, const char *application_field, const char *owner)
{
	if (application_field && strcmp(application_field, owner) != 0) {
		document_name(document, application_field);
		document_words(document, ", through ");
	}
	document_name(document, owner);
}

void write_owner(struct document *document, const struct chain_view *chain)
{
	if (chain->owner) {
		write_owner_fields(document, chain->application_field, chain->owner);
	} else if (chain->frame.method) {
		document_words(document, "a local variable of ");
		write_frame(document, &chain->frame);
	} else if (chain->thread) {
		document_words(document, "thread ");
		document_name(document, chain->thread);
	} else {
		document_words(document, "a root (%s)", ROOT_WORDS[chain->kind]);
	}
}

static void write_root(struct document *document, const struct chain_view *chain)
{
	document_words(document, "%s", ROOT_WORDS[chain->kind]);
	// A static field names its class.
	bool implied = chain->step_count && chain->steps[0].via == VIA_STATIC;
	if (chain->kind == ROOT_THREAD && chain->thread) {
		document_words(document, " ");
		document_name(document, chain->thread);
		return;
	}
	if (!implied && chain->step_count) {
		document_words(document, ": ");
		write_object(document, &chain->root);
	}
	if (chain->thread) {
		document_words(document, ", in thread ");
		document_name(document, chain->thread);
	}
	if (chain->frame.method) {
		document_words(document, " at ");
		write_frame(document, &chain->frame);
	}
}

// The steps inside one collection share a line.
struct chain_line {
	const struct step_view *first, *last;
	bool is_needed, is_hidden;
};

struct chain_lines {
	struct chain_line all[MAX_VIEWED_STEPS];
	size_t count;
};

static bool is_application_object(const struct object_view *object)
{
	return *object->class && !is_of_jdk(object->class) && !strchr(object->class, '[') &&
	       !text_starts_with(object->class, "class ");
}

// Where those are few, each is worth its line.
static void need_application_steps(struct chain_lines *lines)
{
	size_t count = 0;
	for (size_t i = 0; i < lines->count; i++)
		count += lines->all[i].first->is_of_application;
	for (size_t i = 0; i < lines->count && count <= MOST_NEEDED_STEPS; i++)
		lines->all[i].is_needed |= lines->all[i].first->is_of_application;
}

static void lay_out(const struct chain_view *chain, struct chain_lines *lines)
{
	size_t last_of_application = SIZE_MAX;
	bool goes_on = false;
	for (const struct step_view *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		if (!goes_on || !step->is_in_collection)
			lines->all[lines->count++] =
				(struct chain_line){ .first = step,
						     .is_needed = step == chain->steps ||
								  step->via == VIA_STATIC ||
								  strstr(step->name, "<loader>") };
		lines->all[lines->count - 1].last = step;
		goes_on = step->goes_on_inside;
		if (is_application_object(&step->object) &&
		    step + 1 < chain->steps + chain->step_count)
			last_of_application = lines->count - 1;
	}
	for (size_t i = 0; i < lines->count; i++)
		lines->all[i].is_needed |= i + 1 == lines->count || i == last_of_application ||
					   (i && i - 1 == last_of_application);
}

// A run of hidden lines takes one.
static size_t count_shown(const struct chain_lines *lines)
{
	size_t shown = 0;
	for (size_t i = 0; i < lines->count; i++)
		shown += !lines->all[i].is_hidden || !i || !lines->all[i - 1].is_hidden;
	return shown;
}

// From the middle outwards.
static void hide_lines(struct chain_lines *lines, size_t limit, bool only_in_collections)
{
	for (size_t turn = 0; turn <= lines->count && count_shown(lines) > limit; turn++) {
		size_t at =
			turn % 2 ? lines->count / 2 - (turn + 1) / 2 : lines->count / 2 + turn / 2;
		if (at < lines->count && !lines->all[at].is_needed &&
		    (!only_in_collections || lines->all[at].first->is_in_collection))
			lines->all[at].is_hidden = true;
	}
}

static void write_line(struct document *document, const struct chain_line *line)
{
	document_words(document, "%s", line->first->via == VIA_STATIC ? "static " : "");
	struct buffer path = { 0 };
	for (const struct step_view *step = line->first; step <= line->last; step++) {
		buffer_printf(&path, "%s", step->name);
		if (step->repeats > 1)
			buffer_printf(&path, " (%s times)%s", phrase_count(step->repeats).text,
				      step < line->last ? " " : "");
	}
	document->to->failed |= path.failed;
	document_name(document, buffer_text(&path));
	buffer_deinit(&path);
	document_words(document, " = ");
	write_object(document, &line->last->object);
}

void write_chain(struct document *document, unsigned indent, const struct chain_view *chain,
		 size_t limit)
{
	struct chain_lines lines = { 0 };
	lay_out(chain, &lines);
	need_application_steps(&lines);
	hide_lines(&lines, limit, true);
	hide_lines(&lines, limit, false);
	write_root(document, chain);
	for (size_t at = 0, end; at < lines.count; at = end) {
		for (end = at + 1;
		     end < lines.count && lines.all[at].is_hidden && lines.all[end].is_hidden;)
			end++;
		document_line(document, indent);
		document_words(document, "via ");
		if (end == at + 1 && lines.all[at].first->via != VIA_OMITTED) {
			write_line(document, &lines.all[at]);
			continue;
		}
		uint64_t steps = 0;
		for (const struct step_view *step = lines.all[at].first;
		     step <= lines.all[end - 1].last; step++)
			steps += (uint64_t)step->repeats * step->period;
		document_words(document, "(%s more steps)", phrase_count(steps).text);
	}
}

void json_elements(struct json *json, const struct object_view *object)
{
	json_unsigned_if(json, "elements", object->is_collection, object->elements);
}

void json_address(struct json *json, const char *key, uint64_t id)
{
	json_text(json, key, id ? phrase_address(id).text : NULL);
}

void json_groups(struct json *json, const struct group_view *groups, size_t count)
{
	json_open(json, "thread_groups", '[');
	for (size_t i = 0; i < count; i++) {
		json_open(json, NULL, '{');
		json_unsigned(json, "id", i + 1);
		json_unsigned_or_null(json, "parent", groups[i].parent);
		json_text(json, "name", groups[i].name);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void json_frame(struct json *json, const char *key, const struct frame_view *frame)
{
	if (!json_open_if(json, key, frame->method != NULL))
		return;
	json_text(json, "class", frame->class);
	json_text(json, "method", frame->method);
	json_text(json, "file", frame->file);
	json_unsigned_or_null(json, "line", frame->line > 0 ? (uint32_t)frame->line : 0);
	json_flag(json, "native", frame->line == LINE_NATIVE);
	json_close(json, '}');
}

void json_stack(struct json *json, const char *key, const struct frame_view *frames, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_frame(json, NULL, &frames[i]);
	json_close(json, ']');
}

void json_thread(struct json *json, const struct thread_view *thread)
{
	json_text(json, "name", thread->name);
	json_address(json, "id", thread->id);
	json_unsigned(json, "retained", thread->retained);
	json_flag(json, "failed", thread->failed);
	json_unsigned(json, "stack_depth", thread->depth);
	json_stack(json, "stack", thread->frames, thread->frame_count);
}

void json_contents(struct json *json, const struct class_view *classes, size_t count)
{
	json_open(json, "contents", '[');
	for (size_t i = 0; i < count && classes[i].shallow.count; i++) {
		json_open(json, NULL, '{');
		json_text(json, "class", classes[i].name);
		json_unsigned(json, "count", classes[i].shallow.count);
		json_unsigned(json, "shallow", classes[i].shallow.size);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void json_root(struct json *json, const char *key, const struct chain_view *chain)
{
	json_open(json, key, '{');
	json_text(json, "kind", ROOT_KEYS[chain->kind]);
	json_text(json, "class", chain->root.class);
	json_address(json, "id", chain->root.id);
	json_text(json, "thread", chain->thread);
	json_frame(json, "frame", &chain->frame);
	json_close(json, '}');
}

void json_chain(struct json *json, const struct chain_view *chain)
{
	static const char *const vias[] = { "field", "static", "element", "internal", "omitted" };
	if (!json_open_if(json, "chain", chain != NULL) || !chain)
		return;
	json_root(json, "root", chain);
	json_text(json, "application_field", chain->application_field);
	json_unsigned(json, "length", chain->length);
	json_unsigned(json, "omitted", chain->omitted);
	json_open(json, "steps", '[');
	for (const struct step_view *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		json_open(json, NULL, '{');
		json_text(json, "via", vias[step->via]);
		json_text(json, "name", step->name);
		json_unsigned(json, "repeats", step->repeats);
		json_text(json, "class", step->object.class);
		json_address(json, "id", step->object.id);
		json_elements(json, &step->object);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}
