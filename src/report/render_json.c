// The report for programs. docs/json.md describes it.
#include "hprof/facts.h"
#include "report/render.h"
#include "view/account.h"
#include "view/chain_words.h"

#define REPORT_SCHEMA 1

static void add_totals(struct json *json, const struct report *report)
{
	static const char *const keys[STRENGTH_COUNT] = { "strong", "soft",    "weak",
							  "final",  "phantom", "unreachable" };
	json_open(json, "totals", '{');
	json_unsigned(json, "objects", report->all.count);
	json_unsigned(json, "size", report->all.size);
	for (enum strength strength = 0; !report->only_classes && strength < STRENGTH_COUNT;
	     strength++) {
		json_open(json, keys[strength], '{');
		json_unsigned(json, "objects", report->by_strength[strength].count);
		json_unsigned(json, "size", report->by_strength[strength].size);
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
	json_unsigned(json, "count", suspect->count);
	json_unsigned(json, "retained", suspect->retained.size);
	json_unsigned(json, "retained_objects", suspect->retained.count);
	json_contents(json, suspect->contents, SUSPECT_CONTENTS);
	json_elements(json, &suspect->object);
	json_entries(json, "entries", &suspect->entries);
	json_value(json, "key", &suspect->key);
	json_text(json, "owner", suspect->chain.owner);
	json_flag(json, "other_roots", suspect->has_other_roots);
	if (json_open_if(json, "local", suspect->user.thread)) {
		json_text(json, "thread", suspect->user.thread);
		json_frame(json, "frame", &suspect->user.frame);
		json_frame(json, "caller", &suspect->user.place);
		json_close(json, '}');
	}
	json_text(json, "freed_by", suspect->freed_by);
	json_chain(json, &suspect->chain);
	json_close(json, '}');
}

static void add_classes(struct json *json, const struct report *report)
{
	json_unsigned(json, "class_count", report->class_total);
	json_open(json, "classes", '[');
	VECTOR_FOR_EACH (class, &report->classes) {
		json_open(json, NULL, '{');
		json_text(json, "name", class->name);
		json_address(json, "id", class->id);
		json_unsigned(json, "count", class->shallow.count);
		json_unsigned(json, "shallow", class->shallow.size);
		if (!report->only_classes) {
			json_unsigned(json, "retained", class->retained);
			json_unsigned(json, "not_strong", class->not_strong);
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_threads(struct json *json, const struct threads_view *threads)
{
	json_groups(json, threads->groups.items, threads->groups.count);
	json_unsigned(json, "thread_count", threads->total);
	json_open(json, "threads", '[');
	VECTOR_FOR_EACH (thread, &threads->shown) {
		json_open(json, NULL, '{');
		json_thread(json, thread);
		json_unsigned_or_null(json, "group", thread->group);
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
		json_unsigned(json, "count", report->by_root[kind].count);
		json_unsigned(json, "retained", report->by_root[kind].size);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_facts(struct json *json, const struct jvm_facts *facts)
{
	if (!json_open_if(json, "jvm", *facts->jdk))
		return;
	json_text(json, "jdk", facts->jdk);
	json_text(json, "collector", facts->collector);
	for (enum jvm_figure figure = 0; figure < JVM_FIGURE_COUNT; figure++)
		json_unsigned_or_null(json, JVM_FIGURE_KEYS[figure], facts->figures[figure]);
	if (json_open_if(json, "threshold", facts->crossing.happened)) {
		json_text(json, "kind", THRESHOLD_KEYS[facts->crossing.kind]);
		json_unsigned(json, "used", facts->crossing.level.used);
		json_unsigned_or_null(json, "limit", facts->crossing.level.limit);
		json_flag(json, "early", facts->crossing.is_early);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void add_sentences(struct json *json, const struct report *report)
{
	struct buffer text = { 0 };
	struct document document = { .format = FORMAT_TEXT, .to = &text };
	write_diagnosis(&document, report);
	document_end(&document);
	json_open(json, "diagnosis", '[');
	buffer_text(&text);
	char *rest = text.failed || !text.size ? NULL : (char *)text.bytes;
	for (const char *line; (line = strsep(&rest, "\n")) && *line;)
		json_text(json, NULL, line + strspn(line, " "));
	json_close(json, ']');
	json->text.failed |= text.failed;
	buffer_deinit(&text);
}

static void add_diagnosis(struct json *json, const struct report *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	add_sentences(json, report);
	if (json_open_if(json, "error", diagnosis->failure.happened)) {
		json_text(json, "kind",
			  diagnosis->failure.kind_is_known ? OOM_KIND_KEYS[diagnosis->failure.kind]
							   : NULL);
		json_flag(json, "inferred", diagnosis->failure.kind_is_inferred);
		json_text(json, "message", diagnosis->facts.message);
		json_close(json, '}');
	}
	json_open(json, "causes", '[');
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct cause *cause = diagnosis->causes[i];
		json_open(json, NULL, '{');
		json_text(json, "kind", cause->kind->key);
		json_unsigned(json, "heap_size", cause->heap_size);
		cause->kind->add_json(json, cause);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_findings(struct json *json, const struct report *report)
{
	add_diagnosis(json, report);
	json_open(json, "suspects", '[');
	VECTOR_FOR_EACH (suspect, &report->suspects)
		add_suspect(json, suspect);
	json_close(json, ']');
	json_variety(json, &report->variety);
	json_waste(json, &report->waste);
	add_threads(json, &report->threads);
	add_roots(json, report);
}

void render_json(const struct report *report, struct buffer *to)
{
	struct json json = { .text = *to };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", REPORT_SCHEMA);
	json_text(&json, "command", "report");
	json_heap_file(&json, &report->file);
	json_flag(&json, "only_classes", report->only_classes != NULL);
	add_facts(&json, &report->diagnosis.facts);
	json_account(&json, "memory", &report->diagnosis.account);
	add_totals(&json, report);
	if (!report->only_classes)
		add_findings(&json, report);
	add_classes(&json, report);
	json_close(&json, '}');
	*to = json.text;
}
