// A comparison for people, in any markup, and for programs; docs/json.md describes the latter.
#include "base/phrase.h"
#include "diff/diff.h"
#include "diff/native.h"
#include "view/chain_words.h"

#define DIFF_SCHEMA 1
#define CHAIN_LINES 10

static const char *const SIDE_KEYS[SIDE_COUNT] = { "old", "new" };

static void write_opening(struct document *document, const struct diff *diff)
{
	const struct amount *all = diff->holdings.all;
	int64_t growth = diff_growth(diff);
	document_heading(document, true);
	document_words(document, "Heap of ");
	write_file_name(document, &diff->files[NEW_SIDE]);
	write_file_faults(document, &diff->files[NEW_SIDE]);
	document_line(document, 0);
	document_words(document, "compared with ");
	write_file_name(document, &diff->files[OLD_SIDE]);
	write_file_faults(document, &diff->files[OLD_SIDE]);
	if (diff_mixes_sizes(diff)) {
		document_line(document, 0);
		document_words(document, "warning: a JVM wrote one of the two itself, so its sizes "
					 "and roots differ a little");
	}
	write_native_growth(document, diff->accounts, growth);
	document_line(document, 0);
	if (growth)
		document_words(
			document, "The reachable heap %s by %s, from %s to %s",
			growth > 0 ? "grew" : "shrank", phrase_size((uint64_t)llabs(growth)).text,
			phrase_size(all[OLD_SIDE].size).text, phrase_size(all[NEW_SIDE].size).text);
	else
		document_words(document, "The reachable heap stayed at %s",
			       phrase_size(all[NEW_SIDE].size).text);
	document_words(document, " (%s objects).",
		       phrase_change(count_change(all), phrase_count).text);
}

static void write_contents(struct document *document, const struct holder_change *holder)
{
	for (size_t i = 0; i < CHANGE_CONTENTS && holder->contents[i].name; i++) {
		const struct class_change *class = &holder->contents[i];
		if (i &&
		    llabs(size_change(class->amounts)) < llabs(size_change(holder->amounts)) / 10)
			break;
		if (!i)
			document_line(document, 1);
		document_words(
			document, "%s%s in %s ", i ? ", " : "mostly ",
			phrase_change(size_change(class->amounts), phrase_size).text,
			count_change(class->amounts)
				? phrase_change(count_change(class->amounts), phrase_count).text
				: "the same number of");
		document_name(document, class->name);
	}
}

static void write_holder(struct document *document, const struct holder_change *holder,
			 size_t lines)
{
	document_line(document, 0);
	document_words(document, "%s held by ",
		       phrase_change(size_change(holder->amounts), phrase_size).text);
	write_owner_fields(document, holder->has_chain ? holder->chain.application_field : NULL,
			   holder->owner);
	document_words(document, ", from %s to %s",
		       phrase_size(holder->amounts[OLD_SIDE].size).text,
		       phrase_size(holder->amounts[NEW_SIDE].size).text);
	write_contents(document, holder);
	document_line(document, 1);
	if (holder->has_chain) {
		document_words(document, "root: ");
		write_chain(document, 2, &holder->chain, lines);
		return;
	}
	document_words(document, "gone; it was held by ");
	for (size_t i = 0; i < holder->path_length; i++) {
		if (i) {
			document_line(document, 2);
			document_words(document, "via ");
		}
		document_name(document, holder->path[i]);
	}
}

static void write_holders(struct document *document, const char *title,
			  const struct holder_changes *holders, size_t lines)
{
	if (holders->count)
		document_counted_heading(document, title, holders->count, holders->total);
	for (size_t i = 0; i < holders->count; i++)
		write_holder(document, &holders->items[i], lines);
}

static void write_diff(const struct diff *diff, struct buffer *to)
{
	struct document document = { .format = diff->options.format, .to = to };
	size_t lines = diff->options.top || document.format == FORMAT_HTML ? SIZE_MAX : CHAIN_LINES;
	document_begin_page(&document, "Changes in", diff->files[NEW_SIDE].name);
	write_opening(&document, diff);
	write_native_changes(&document, diff->accounts, diff->options.top);
	write_holders(&document, "Grew", &diff->grown, lines);
	write_holders(&document, "Shrank", &diff->shrunk, lines);
	if (diff->classes.count) {
		document_counted_heading(&document, "Classes", diff->classes.count,
					 diff->class_total);
		document_table(&document, TEXTS("change", "objects", "size now", "class"));
	}
	VECTOR_FOR_EACH (class, &diff->classes) {
		document_row(&document,
			     TEXTS(phrase_change(size_change(class->amounts), phrase_size).text,
				   phrase_change(count_change(class->amounts), phrase_count).text,
				   phrase_size(class->amounts[NEW_SIDE].size).text),
			     0);
		document_name(&document, class->name);
	}
	document_end_page(&document);
}

void json_amounts(struct json *json, const struct amount *amounts)
{
	json_signed(json, "change", size_change(amounts));
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, SIDE_KEYS[side], '{');
		json_unsigned(json, "objects", amounts[side].count);
		json_unsigned(json, "size", amounts[side].size);
		json_close(json, '}');
	}
}

static void json_class(struct json *json, const struct class_change *class)
{
	json_open(json, NULL, '{');
	json_text(json, "name", class->name);
	json_amounts(json, class->amounts);
	json_close(json, '}');
}

static void json_holders(struct json *json, const char *key, const char *count_key,
			 const struct holder_changes *holders)
{
	json_unsigned(json, count_key, holders->total);
	json_open(json, key, '[');
	for (size_t at = 0; at < holders->count; at++) {
		const struct holder_change *holder = &holders->items[at];
		json_open(json, NULL, '{');
		json_text(json, "owner", holder->owner);
		json_amounts(json, holder->amounts);
		json_open(json, "contents", '[');
		for (size_t i = 0; i < CHANGE_CONTENTS && holder->contents[i].name; i++)
			json_class(json, &holder->contents[i]);
		json_close(json, ']');
		json_open(json, "path", '[');
		for (size_t i = 0; i < holder->path_length; i++)
			json_text(json, NULL, holder->path[i]);
		json_close(json, ']');
		json_chain(json, holder->has_chain ? &holder->chain : NULL);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void json_diff(const struct diff *diff, struct buffer *to)
{
	struct json json = { .text = *to };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", DIFF_SCHEMA);
	json_text(&json, "command", "diff");
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(&json, SIDE_KEYS[side], '{');
		json_heap_file(&json, &diff->files[side]);
		json_close(&json, '}');
	}
	json_open(&json, "totals", '{');
	json_amounts(&json, diff->holdings.all);
	json_close(&json, '}');
	json_native_changes(&json, diff->accounts);
	json_holders(&json, "grown", "grown_count", &diff->grown);
	json_holders(&json, "shrunk", "shrunk_count", &diff->shrunk);
	json_unsigned(&json, "class_count", diff->class_total);
	json_open(&json, "classes", '[');
	VECTOR_FOR_EACH (class, &diff->classes)
		json_class(&json, class);
	json_close(&json, ']');
	json_close(&json, '}');
	*to = json.text;
}

struct error *diff_render(const struct diff *diff, struct buffer *to)
{
	if (diff->options.format == FORMAT_JSON)
		json_diff(diff, to);
	else
		write_diff(diff, to);
	return buffer_check(to);
}
