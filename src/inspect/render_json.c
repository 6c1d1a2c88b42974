// Answers for programs. docs/json.md describes them.
#include "inspect/answer.h"

#define INSPECT_SCHEMA 1

static void add_fields(struct json *json, const char *key, const struct field_view *fields,
		       size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++) {
		json_open(json, NULL, '{');
		json_text(json, "name", fields[i].name);
		json_value(json, "value", &fields[i].value);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_other_ways(struct json *json, const struct answer *answer)
{
	const struct other_ways *ways = &answer->object.ways;
	json_unsigned_if(json, "clearing_frees", ways->tells_freed,
			 ways->is_freed ? answer->value.retained : 0);
	json_address(json, "junction", ways->count ? ways->junction.id : 0);
	json_open(json, "other_ways", '[');
	for (size_t i = 0; i < ways->count; i++) {
		json_open(json, NULL, '{');
		json_chain(json, &ways->chains[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_thread(struct json *json, const struct thread_answer *answer)
{
	json_open(json, NULL, '{');
	json_thread(json, &answer->thread);
	json_open(json, "locals", '[');
	VECTOR_FOR_EACH (local, &answer->locals) {
		json_open(json, NULL, '{');
		json_unsigned(json, "depth", local->depth);
		json_value(json, "value", &local->value);
		add_fields(json, "texts", local->texts, local->text_count);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_unsigned(json, "thread_local_count", answer->thread_local_total);
	add_fields(json, "thread_locals", answer->thread_locals.items, answer->thread_locals.count);
	json_close(json, '}');
}

static void add_referrers(struct json *json, const struct object_answer *object)
{
	json_unsigned(json, "referrer_count", object->referrer_total);
	json_open(json, "referrers", '[');
	VECTOR_FOR_EACH (referrer, &object->referrers) {
		json_open(json, NULL, '{');
		json_value(json, "holder", &referrer->holder);
		json_text(json, "name", referrer->step);
		json_flag(json, "strong", referrer->is_strong);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_unsigned(json, "root_count", object->root_total);
	json_open(json, "roots", '[');
	for (size_t i = 0; i < object->root_count; i++)
		json_root(json, NULL, &object->roots[i]);
	json_close(json, ']');
}

static void add_object(struct json *json, const struct answer *answer)
{
	const struct object_answer *object = &answer->object;
	json_unsigned(json, "shallow", object->shallow);
	json_unsigned(json, "retained_objects", object->retained_count);
	add_fields(json, "fields", answer->fields.items, answer->fields.count);
	if (json_open_if(json, "array", object->is_array)) {
		json_unsigned(json, "length", object->length);
		json_open(json, "first", '[');
		VECTOR_FOR_EACH (element, &object->elements)
			json_exact_text(json, NULL, element->text);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_entries(json, "entries", &object->entries);
	json_contents(json, object->contents.items, object->contents.count);
	add_referrers(json, object);
	json_chain(json, object->chain);
	add_other_ways(json, answer);
	json_unsigned(json, "dominated_count", object->dominated_total);
	json_open(json, "dominated", '[');
	VECTOR_FOR_EACH (child, &object->dominated)
		json_value(json, NULL, child);
	json_close(json, ']');
	json_stack(json, "stack", object->frames, object->frame_count);
}

static void add_subtypes(struct json *json, const struct subtypes_answer *subtypes)
{
	if (!json_open_if(json, "subtypes", !subtypes->are_unknown))
		return;
	json_flag(json, "included", subtypes->are_included);
	json_unsigned(json, "count", subtypes->count);
	json_unsigned(json, "class_count", subtypes->class_total);
	json_contents(json, subtypes->classes.items, subtypes->classes.count);
	json_close(json, '}');
}

static void add_class(struct json *json, const struct answer *answer)
{
	const struct class_answer *class = &answer->class;
	json_text(json, "name", class->name);
	json_unsigned(json, "count", class->all.count);
	json_unsigned(json, "shallow", class->all.size);
	json_unsigned(json, "strong_count", class->strong.count);
	json_unsigned(json, "retained", class->retained);
	add_subtypes(json, &class->subtypes);
	json_holder_list(json, class->holders, class->holder_count, class->holder_total);
	json_open(json, "largest", '[');
	VECTOR_FOR_EACH (instance, &class->largest)
		json_value(json, NULL, instance);
	json_close(json, ']');
	add_fields(json, "statics", answer->fields.items, answer->fields.count);
}

static void add_answer(struct json *json, const struct answer *answer)
{
	json_open(json, NULL, '{');
	json_text(json, "question", answer->question);
	if (json_open_if(json, "error", answer->error != NULL) && answer->error) {
		json_text(json, "cause", answer->error->cause);
		json_text(json, "remedy", answer->error->remedy);
		json_close(json, '}');
	}
	json_unsigned(json, "class_copies", answer->copies);
	json_value(json, "value", &answer->value);
	if (json_open_if(json, "object", answer->value.object.id && !answer->is_class)) {
		add_object(json, answer);
		json_close(json, '}');
	}
	if (json_open_if(json, "class", answer->is_class)) {
		add_class(json, answer);
		json_close(json, '}');
	}
	json_unsigned(json, "thread_count", answer->thread_total);
	json_open(json, "threads", '[');
	VECTOR_FOR_EACH (thread, &answer->threads)
		add_thread(json, thread);
	json_close(json, ']');
	json_close(json, '}');
}

void json_answers(const struct inspection *inspection, const struct answer *answers, size_t count,
		  bool is_one_line, struct buffer *to)
{
	struct json json = { .text = *to, .is_one_line = is_one_line };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", INSPECT_SCHEMA);
	json_text(&json, "command", "inspect");
	json_heap_file(&json, &inspection->file);
	json_flag(&json, "redacted", inspection->is_redacted);
	json_open(&json, "answers", '[');
	for (size_t i = 0; i < count; i++)
		add_answer(&json, &answers[i]);
	json_close(&json, ']');
	json_close(&json, '}');
	*to = json.text;
}
