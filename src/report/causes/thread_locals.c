// One ThreadLocal whose values, in all threads together, take much of the heap.
#include "report/causes/cause.h"

#include "analysis/graph/entries.h"

#define LEAST_SHARE 5 // one part in so many of the heap

struct thread_locals {
	struct cause cause;
	size_t thread_count;
	struct class_view value;
	struct holders_view holders; // of the ThreadLocal itself
};

struct summing {
	const struct tree *tree;
	uint32_t map_place; // of the present thread's map
	struct index_map by_key;
	sized_nodes keys;   // each with the size of its values
	uint32_t wanted;    // once it is known, the key whose values are listed
	sized_nodes values; // of that one
};

static struct error *add_entry(void *context, struct entry entry)
{
	struct summing *summing = context;
	uint64_t size = tree_retained_by(summing->tree, entry.value);
	if (!entry.key || !entry.value || (summing->wanted && entry.key != summing->wanted))
		return NULL;
	if (summing->wanted)
		return VECTOR_PUSH(&summing->values, (struct sized_node){ entry.value, size });
	uint32_t index = (uint32_t)summing->keys.count;
	if (!index_map_get(&summing->by_key, entry.key, &index)) {
		TRY(VECTOR_PUSH(&summing->keys, (struct sized_node){ entry.key }));
		TRY(index_map_put(&summing->by_key, entry.key, index));
	}
	summing->keys.items[index].size += size;
	return NULL;
}

// A value that threads share, as they do an inherited one, is not theirs.
static struct error *add_own_entry(void *context, struct entry entry)
{
	const struct summing *summing = context;
	uint32_t place = summing->tree->places[entry.value];
	return tree_contains(summing->tree, summing->map_place, place) ? add_entry(context, entry)
								       : NULL;
}

static struct error *visit_maps(const u32_vector *maps, struct summing *summing)
{
	VECTOR_FOR_EACH (map, maps)
		if ((summing->map_place = summing->tree->places[*map]))
			TRY(entries_visit(summing->tree->graph, *map, add_own_entry, summing));
	return NULL;
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct thread_locals *found = (struct thread_locals *)cause;
	struct allowance *allowance = inquiry->graph->allowance;
	struct summing summing = { .tree = inquiry->tree,
				   .by_key.allowance = allowance,
				   .keys.allowance = allowance,
				   .values.allowance = allowance };
	u32_vector maps = inquiry_instances(inquiry, "java/lang/ThreadLocal$ThreadLocalMap");
	viewer_check(inquiry->viewer, visit_maps(&maps, &summing));
	struct sized_node largest = { 0 };
	VECTOR_FOR_EACH (key, &summing.keys)
		largest = key->size > largest.size ? *key : largest;
	summing.wanted = largest.node;
	if (largest.size >= max_u64(inquiry->live_size / LEAST_SHARE, MIB))
		viewer_check(inquiry->viewer, visit_maps(&maps, &summing));
	// In a single thread, the suspect's own chain tells more.
	bool matters = summing.values.count > 1;
	if (matters) {
		sized_nodes members = { 0 };
		cause->heap_size = largest.size;
		found->thread_count = summing.values.count;
		found->value = inquiry_main_class(inquiry, &summing.values);
		viewer_check(inquiry->viewer, VECTOR_PUSH(&members, largest));
		inquiry_ask_holders(inquiry, &members, &found->holders);
	}
	VECTOR_FREE(&maps);
	VECTOR_FREE(&summing.keys);
	VECTOR_FREE(&summing.values);
	index_map_deinit(&summing.by_key);
	return matters;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct thread_locals *found = (const struct thread_locals *)cause;
	document_words(document, "%s of the heap are in ", phrase_size(cause->heap_size).text);
	if (found->holders.count) {
		const struct chain_view *chain = &found->holders.shown->chain;
		document_words(document,
			       chain->owner ? "the thread local " : "a thread local held by ");
		write_owner(document, chain);
	} else {
		document_words(document, "a thread local that nothing holds any more");
	}
	document_words(document, ", whose values in %s threads are ",
		       phrase_count(found->thread_count).text);
	document_name(document, found->value.name);
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct thread_locals *found = (const struct thread_locals *)cause;
	document_line(document, 0);
	document_words(document, "Each value stays until its thread calls remove(), or ends.");
	if (!found->holders.count)
		return;
	document_line(document, 0);
	document_words(document, "root: ");
	write_chain(document, 1, &found->holders.shown->chain, detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct thread_locals *found = (const struct thread_locals *)cause;
	json_unsigned(json, "count", found->thread_count);
	json_text(json, "class", found->value.name);
	json_holders(json, &found->holders);
}

const struct cause_kind THREAD_LOCALS_CAUSE = {
	.key = "thread_locals",
	.title = "Thread local",
	.size = sizeof(struct thread_locals),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
