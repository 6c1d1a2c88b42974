// Values from the heap, and the entries of collections. Only those who ask are shown them.
#pragma once

#include "analysis/graph/entries.h"
#include "analysis/graph/literals.h"
#include "view/chain_words.h"

#define VALUES_ARE_GONE "The dump is redacted, so its values are gone."

struct value_view {
	enum field_type type;
	struct object_view object; // its id is 0 for null and for a primitive
	uint64_t retained;
	enum literal literal;
	const char *text; // NULL without a literal
	bool is_redacted; // so it has none
};

struct entry_view {
	uint32_t index; // in a list
	uint64_t retained;
	struct value_view key, value; // the former in a map
};

struct entries_view {
	enum collection_kind kind;
	uint64_t size;
	VECTOR(struct entry_view) largest;
};

// Whether the text of such a value may not be shown.
bool value_is_hidden(const struct viewer *viewer, struct field value);

// `tree` may be NULL; then nothing is retained.
struct value_view view_value(struct viewer *viewer, const struct tree *tree, struct field value);

static inline struct value_view view_reference(struct viewer *viewer, const struct tree *tree,
					       uint32_t node)
{
	return view_value(viewer, tree, (struct field){ .type = TYPE_REFERENCE, .bits = node });
}

// The `limit` entries whose key and value retain most. The caller frees `ret->largest`.
void view_entries(struct viewer *viewer, const struct tree *tree, uint32_t node, size_t limit,
		  struct entries_view *ret);

// With `with_address`, also that of a string or a box.
void write_value(struct document *document, const struct value_view *value, bool with_address);
void write_entry(struct document *document, enum collection_kind kind,
		 const struct entry_view *entry);
void json_value(struct json *json, const char *key, const struct value_view *value);
void json_entries(struct json *json, const char *key, const struct entries_view *entries);
