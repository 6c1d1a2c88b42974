// A WeakHashMap that loses no entries, since its values refer to their own keys.
#include "report/causes/cause.h"

#include "analysis/graph/entries.h"

#define LEAST_SHARE 10 // one part in so many of the heap

struct weak_map {
	struct cause cause;
	uint64_t count, self_kept;
	const char *value_class; // of one that keeps its key
	struct holders_view holders;
};

struct counting {
	const struct tree *tree;
	uint64_t count, self_kept;
	uint32_t example;
};

static struct error *count_entry(void *context, struct entry entry)
{
	struct counting *counting = context;
	const struct tree *tree = counting->tree;
	uint32_t value = tree->places[entry.value];
	counting->count++;
	if (value && tree_contains(tree, value, tree->places[entry.key])) {
		counting->self_kept++;
		counting->example = entry.value;
	}
	return NULL;
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct weak_map *found = (struct weak_map *)cause;
	u32_vector maps = inquiry_instances(inquiry, "java/util/WeakHashMap");
	struct sized_node largest = { .size = max_u64(inquiry->live_size / LEAST_SHARE, MIB) };
	VECTOR_FOR_EACH (map, &maps) {
		struct counting counting = { .tree = inquiry->tree };
		uint64_t size = tree_retained_by(inquiry->tree, *map);
		if (size <= largest.size ||
		    !viewer_check(inquiry->viewer,
				  entries_visit(inquiry->graph, *map, count_entry, &counting)) ||
		    counting.self_kept <= counting.count / 2)
			continue;
		largest = (struct sized_node){ *map, size };
		found->count = counting.count;
		found->self_kept = counting.self_kept;
		found->value_class = view_object(inquiry->viewer, counting.example).class;
	}
	VECTOR_FREE(&maps);
	if (!largest.node)
		return false;
	sized_nodes members = { 0 };
	cause->heap_size = largest.size;
	viewer_check(inquiry->viewer, VECTOR_PUSH(&members, largest));
	inquiry_ask_holders(inquiry, &members, &found->holders);
	return true;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct weak_map *found = (const struct weak_map *)cause;
	document_words(document, "%s of the heap are in a WeakHashMap",
		       phrase_size(cause->heap_size).text);
	if (found->holders.count) {
		document_words(document, " held by ");
		write_owner(document, &found->holders.shown->chain);
	}
	document_words(document,
		       "; %s of its %s entries can never go, since their values keep their own "
		       "keys alive.",
		       phrase_count(found->self_kept).text, phrase_count(found->count).text);
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct weak_map *found = (const struct weak_map *)cause;
	(void)detail; // its chain is among the suspects
	document_line(document, 0);
	document_words(document, "Have each ");
	document_name(document, found->value_class);
	document_words(document, " refer to its key weakly or not at all, or remove the entries.");
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct weak_map *found = (const struct weak_map *)cause;
	json_unsigned(json, "count", found->count);
	json_unsigned(json, "self_kept", found->self_kept);
	json_text(json, "class", found->value_class);
	json_holders(json, &found->holders);
}

const struct cause_kind WEAK_MAP_CAUSE = {
	.key = "weak_map",
	.title = "Weak map",
	.size = sizeof(struct weak_map),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
