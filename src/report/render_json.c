// The report for programs. docs/json.md describes it.
#include "report/chain_words.h"
#include "report/render.h"

#define REPORT_SCHEMA 1

static void add_totals(struct json *json, const struct report *report)
{
	static const char *const keys[STRENGTH_COUNT] = { "strong", "soft",    "weak",
							  "final",  "phantom", "unreachable" };
	json_open(json, "totals", '{');
	json_integer(json, "objects", report->all.count);
	json_integer(json, "size", report->all.size);
	for (enum strength strength = 0; strength < STRENGTH_COUNT; strength++) {
		json_open(json, keys[strength], '{');
		json_integer(json, "objects", report->by_strength[strength].count);
		json_integer(json, "size", report->by_strength[strength].size);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void add_suspect(struct json *json, const struct suspect_view *suspect)
{
	json_open(json, NULL, '{');
	json_text(json, "kind", suspect->count > 1 ? "group" : "object");
	json_text(json, "class", suspect->object.class);
	json_address(json, "id", suspect->object.id);
	json_integer(json, "count", suspect->count);
	json_integer(json, "retained", suspect->retained.size);
	json_integer(json, "retained_objects", suspect->retained.count);
	json_open(json, "contents", '[');
	for (size_t i = 0; i < SUSPECT_CONTENTS && suspect->contents[i].shallow.count; i++) {
		json_open(json, NULL, '{');
		json_text(json, "class", suspect->contents[i].name);
		json_integer(json, "count", suspect->contents[i].shallow.count);
		json_integer(json, "shallow", suspect->contents[i].shallow.size);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_chain(json, &suspect->chain);
	json_close(json, '}');
}

static void add_classes(struct json *json, const struct report *report)
{
	json_integer(json, "class_count", report->class_total);
	json_open(json, "classes", '[');
	VECTOR_FOR_EACH (class, &report->classes) {
		json_open(json, NULL, '{');
		json_text(json, "name", class->name);
		json_address(json, "id", class->id);
		json_integer(json, "count", class->shallow.count);
		json_integer(json, "shallow", class->shallow.size);
		json_integer(json, "retained", class->retained);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_threads(struct json *json, const struct threads_view *threads)
{
	json_groups(json, threads->groups.items, threads->groups.count);
	json_integer(json, "thread_count", threads->total);
	json_open(json, "threads", '[');
	VECTOR_FOR_EACH (thread, &threads->shown) {
		json_open(json, NULL, '{');
		json_text(json, "name", thread->name);
		json_address(json, "id", thread->id);
		json_integer_or_null(json, "group", thread->group);
		json_integer(json, "retained", thread->retained);
		json_boolean(json, "failed", thread->failed);
		json_integer(json, "stack_depth", thread->depth);
		json_stack(json, "stack", thread->frames, thread->frame_count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_roots(struct json *json, const struct report *report)
{
	json_open(json, "roots", '[');
	for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
		if (!report->by_root[kind].count)
			continue;
		json_open(json, NULL, '{');
		json_text(json, "kind", ROOT_KEYS[kind]);
		json_integer(json, "count", report->by_root[kind].count);
		json_integer(json, "retained", report->by_root[kind].size);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void render_json(const struct report *report, struct buffer *to)
{
	struct json json = { .text = *to };
	json_open(&json, NULL, '{');
	json_integer(&json, "schema", REPORT_SCHEMA);
	json_text(&json, "command", "report");
	json_text(&json, "source", report->source);
	json_integer(&json, "time_ms", report->time);
	if (json_open_if(&json, "truncated", report->truncated)) {
		json_integer(&json, "offset", report->file_size);
		json_close(&json, '}');
	}
	json_text(&json, "sizes", report->exact_sizes ? "exact" : "estimated");
	add_totals(&json, report);
	json_open(&json, "suspects", '[');
	VECTOR_FOR_EACH (suspect, &report->suspects)
		add_suspect(&json, suspect);
	json_close(&json, ']');
	add_classes(&json, report);
	add_threads(&json, &report->threads);
	add_roots(&json, report);
	json_close(&json, '}');
	*to = json.text;
}
