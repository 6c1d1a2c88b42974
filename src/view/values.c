#include "view/values.h"

#include "base/containers/largest.h"
#include "base/phrase.h"
#include "model/spelling.h"

bool value_is_hidden(const struct viewer *viewer, struct field value)
{
	// A number that is not zero is one of the few that redaction keeps.
	return viewer->hides_values ||
	       (viewer->is_redacted && (value.type == TYPE_REFERENCE || !value.bits));
}

struct value_view view_value(struct viewer *viewer, const struct tree *tree, struct field value)
{
	struct value_view view = { .type = value.type };
	struct buffer text = { 0 };
	uint32_t node = value.type == TYPE_REFERENCE ? (uint32_t)value.bits : 0;
	if (node) {
		view.object = view_sized_object(viewer, node);
		view.retained = tree ? tree_retained_by(tree, node) : 0;
	}
	view.literal = literal_append(&viewer->values, value, &text);
	view.is_redacted = view.literal && value_is_hidden(viewer, value);
	if (view.is_redacted)
		view.literal = NO_LITERAL;
	if (view.literal && viewer_check(viewer, buffer_check(&text)))
		view.text = view_text(viewer, buffer_text(&text));
	buffer_deinit(&text);
	return view;
}

struct ranking {
	const struct tree *tree;
	struct entries_view *view;
	struct largest largest;
};

static struct error *rank_entry(void *context, struct entry entry)
{
	struct ranking *ranking = context;
	bool has_key = ranking->view->kind == A_MAP && entry.key != entry.value;
	ranking->view->size++;
	return largest_offer(&ranking->largest,
			     tree_retained_by(ranking->tree, entry.value) +
				     (has_key ? tree_retained_by(ranking->tree, entry.key) : 0),
			     (uint64_t)entry.key << 32 | entry.value);
}

void view_entries(struct viewer *viewer, const struct tree *tree, uint32_t node, size_t limit,
		  struct entries_view *ret)
{
	struct ranking ranking = { .tree = tree, .view = ret, .largest.limit = limit };
	*ret = (struct entries_view){ .kind = entries_kind(viewer->graph, node) };
	if (!ret->kind)
		return;
	viewer_check(viewer, entries_visit(viewer->graph, node, rank_entry, &ranking));
	// Its own count has the null elements too.
	ret->size = max_u64(ret->size, view_sized_object(viewer, node).elements);
	largest_finish(&ranking.largest);
	VECTOR_FOR_EACH (item, &ranking.largest.items) {
		uint32_t key = (uint32_t)(item->what >> 32);
		struct entry_view entry = { .index = key, .retained = item->size };
		if (ret->kind == A_MAP)
			entry.key = view_reference(viewer, tree, key);
		entry.value = view_reference(viewer, tree, (uint32_t)item->what);
		if (!viewer_check(viewer, error_first(cancel_poll(viewer->graph->crew.cancel),
						      VECTOR_PUSH(&ret->largest, entry))))
			break;
	}
	VECTOR_FREE(&ranking.largest.items);
}

static void write_literal(struct document *document, const struct value_view *value)
{
	const char *quote = value->literal >= TEXT_LITERAL ? "\""
			    : value->type == TYPE_CHAR	   ? "'"
							   : "";
	struct buffer text = { 0 };
	buffer_printf(&text, "%s", quote);
	for (const char *at = value->text; *at; at++) {
		static const char plain[] = "\n\r\t\\\"", escaped[] = "nrt\\\"";
		const char *special = strchr(plain, *at);
		if (special)
			buffer_printf(&text, "\\%c", escaped[special - plain]);
		else
			buffer_append(&text, at, 1);
	}
	buffer_printf(&text, "%s%s", quote, value->literal == CUT_TEXT_LITERAL ? "..." : "");
	document->to->failed |= text.failed;
	document_name(document, buffer_text(&text));
	buffer_deinit(&text);
}

void write_value(struct document *document, const struct value_view *value, bool with_address)
{
	if (value->text)
		write_literal(document, value);
	else if (value->object.id)
		write_object(document, &value->object);
	else
		document_words(document, "%s", value->is_redacted ? "(redacted)" : "null");
	if (value->object.id &&
	    (with_address || !value->text || value->literal == CUT_TEXT_LITERAL))
		document_words(document, " %s", phrase_address(value->object.id).text);
}

void write_entry(struct document *document, enum collection_kind kind,
		 const struct entry_view *entry)
{
	if (kind == A_MAP)
		write_value(document, &entry->key, false);
	if (kind == A_LIST)
		document_words(document, "[%u]", entry->index);
	document_words(document, "%s", kind == OTHER_COLLECTION ? "" : " = ");
	write_value(document, &entry->value, false);
}

static void json_value_members(struct json *json, const struct value_view *value)
{
	json_text(
		json, "class",
		value->type == TYPE_REFERENCE ? value->object.class : spell_primitive(value->type));
	json_address(json, "id", value->object.id);
	json_unsigned(json, "retained", value->retained);
	json_elements(json, &value->object);
	json_exact_text(json, "value", value->text);
	json_flag(json, "cut", value->literal == CUT_TEXT_LITERAL);
}

void json_value(struct json *json, const char *key, const struct value_view *value)
{
	if (!json_open_if(json, key, value->object.id || value->type != TYPE_REFERENCE))
		return;
	json_value_members(json, value);
	json_close(json, '}');
}

void json_entries(struct json *json, const char *key, const struct entries_view *entries)
{
	if (!json_open_if(json, key, entries->kind != NO_COLLECTION))
		return;
	json_unsigned(json, "size", entries->size);
	json_open(json, "largest", '[');
	VECTOR_FOR_EACH (entry, &entries->largest) {
		json_open(json, NULL, '{');
		json_unsigned(json, "retained", entry->retained);
		if (entries->kind == A_LIST)
			json_unsigned(json, "index", entry->index);
		if (entries->kind == A_MAP)
			json_value(json, "key", &entry->key);
		json_value(json, "value", &entry->value);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}
