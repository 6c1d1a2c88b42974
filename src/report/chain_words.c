#include "report/chain_words.h"

#include "base/phrase.h"
#include "model/roots.h"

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

void write_stack(struct document *document, unsigned indent, const struct frame_view *frames,
		 size_t limit, size_t depth)
{
	for (size_t i = 0; i < min_u64(limit, depth); i++) {
		document_line(document, indent);
		document_words(document, "at ");
		write_frame(document, &frames[i]);
	}
	if (depth > limit) {
		document_line(document, indent);
		document_words(document, "and %s more frames", phrase_count(depth - limit).text);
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
		document_name(document, chain->root.class);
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

static void write_step(struct document *document, const struct step_view *step)
{
	if (step->via == VIA_OMITTED) {
		document_words(document, "(%s more steps)", phrase_count(step->repeats).text);
		return;
	}
	document_words(document, "%s", step->via == VIA_STATIC ? "static " : "");
	document_name(document, step->name);
	if (step->repeats > 1)
		document_words(document, " (%s times)", phrase_count(step->repeats).text);
	document_words(document, " = ");
	document_name(document, step->object.class);
}

void write_chain(struct document *document, unsigned indent, const struct chain_view *chain,
		 size_t limit)
{
	write_root(document, chain);
	size_t hidden = chain->step_count > limit ? chain->step_count - limit + 1 : 0;
	for (size_t i = 0; i < chain->step_count; i++) {
		document_line(document, indent);
		document_words(document, "via ");
		if (!hidden || i != limit / 2) {
			write_step(document, &chain->steps[i]);
			continue;
		}
		struct step_view gap = { .via = VIA_OMITTED };
		for (size_t k = 0; k < hidden; k++)
			gap.repeats += chain->steps[i + k].repeats * chain->steps[i + k].period;
		write_step(document, &gap);
		i += hidden - 1;
	}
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
		json_integer(json, "id", i + 1);
		json_integer_or_null(json, "parent", groups[i].parent);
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
	json_integer_or_null(json, "line", frame->line > 0 ? (uint32_t)frame->line : 0);
	json_boolean(json, "native", frame->line == LINE_NATIVE);
	json_close(json, '}');
}

void json_stack(struct json *json, const char *key, const struct frame_view *frames, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_frame(json, NULL, &frames[i]);
	json_close(json, ']');
}

void json_chain(struct json *json, const struct chain_view *chain)
{
	static const char *const vias[] = { "field", "static", "element", "internal", "omitted" };
	json_open(json, "chain", '{');
	json_open(json, "root", '{');
	json_text(json, "kind", ROOT_KEYS[chain->kind]);
	json_text(json, "class", chain->root.class);
	json_address(json, "id", chain->root.id);
	json_text(json, "thread", chain->thread);
	json_frame(json, "frame", &chain->frame);
	json_close(json, '}');
	json_integer(json, "length", chain->length);
	json_integer(json, "omitted", chain->omitted);
	json_open(json, "steps", '[');
	for (const struct step_view *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		json_open(json, NULL, '{');
		json_text(json, "via", vias[step->via]);
		json_text(json, "name", step->name);
		json_integer(json, "repeats", step->repeats);
		json_text(json, "class", step->object.class);
		json_address(json, "id", step->object.id);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}
