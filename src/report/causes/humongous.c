// G1 gives whole regions to each object of more than half a region, and uses the rest for nothing.
#include "report/causes/cause.h"

#define LEAST_REGION MIB
#define LARGEST_REGION (512 * MIB)
#define LEAST_EVIDENCE 8
#define LEAST_SHARE 10 // one part in so many of the heap

struct humongous {
	struct cause cause;
	uint64_t region_size;
	struct amount arrays;
	struct holders_view holders;
};

// For a dump without notes: such objects all start where a region does.
static uint64_t infer_region_size(const struct graph *graph)
{
	struct {
		uint64_t aligned, others;
	} counts[16] = { 0 };
	for (uint32_t node = 0; (node = graph_find_larger(graph, node + 1, LEAST_REGION / 2)) <
				graph->first_class_node;)
		for (unsigned i = 0; LEAST_REGION << i <= LARGEST_REGION &&
				     graph_size(graph, node) > (LEAST_REGION << i) / 2;
		     i++)
			++*(graph_id(graph, node) % (LEAST_REGION << i) ? &counts[i].others
									: &counts[i].aligned);
	for (unsigned i = 0; i < COUNT_OF(counts); i++)
		if (counts[i].aligned >= LEAST_EVIDENCE && !counts[i].others)
			return LEAST_REGION << i;
	return 0;
}

// Whether one collection has most of them, and so will take whatever room it is given.
static bool are_in_one_collection(const struct tree *tree, const sized_nodes *arrays)
{
	uint32_t target = tree->places[arrays->items[arrays->count / 2].node], collection = 0;
	for (uint32_t place = 0; place != target;) {
		if (place && graph_class(tree->graph, tree->nodes[place])->role == ROLE_CONTAINER &&
		    tree_retained(tree, place) > tree_retained(tree, 0) / 2)
			collection = place;
		for (place++; tree_end(tree, place) <= target;)
			place = tree_end(tree, place);
	}
	size_t inside = 0;
	VECTOR_FOR_EACH (array, arrays)
		inside += collection && tree_contains(tree, collection, tree->places[array->node]);
	return inside >= arrays->count - arrays->count / 5;
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct humongous *found = (struct humongous *)cause;
	const struct graph *graph = inquiry->graph;
	uint64_t region = *inquiry->facts->collector ? inquiry->facts->figures[REGION_SIZE]
						     : infer_region_size(graph);
	if (region < LEAST_REGION || region > LARGEST_REGION)
		return false;
	sized_nodes members = { .allowance = inquiry->graph->allowance };
	for (uint32_t node = 0;
	     (node = graph_find_larger(graph, node + 1, region / 2)) < graph->first_class_node;) {
		uint64_t size = graph_size(graph, node);
		if (!inquiry->tree->places[node])
			continue;
		uint64_t taken = divide_up(size, region) * region;
		found->arrays.count++;
		found->arrays.size += size;
		cause->heap_size += taken;
		viewer_check(inquiry->viewer,
			     VECTOR_PUSH(&members, (struct sized_node){ node, taken }));
	}
	found->region_size = region;
	cause->wasted_size = cause->heap_size - found->arrays.size;
	bool matters = cause->wasted_size >
			       max_u64(inquiry->live_size, inquiry->facts->figures[HEAP_LIMIT]) /
				       LEAST_SHARE &&
		       cause->wasted_size > 2 * region;
	bool is_filling = inquiry->failure.happened ||
			  found->arrays.size > inquiry->facts->figures[HEAP_LIMIT] / 3;
	cause->is_minor = matters && members.count && is_filling &&
			  are_in_one_collection(inquiry->tree, &members);
	if (matters)
		inquiry_ask_holders(inquiry, &members, &found->holders);
	VECTOR_FREE(&members);
	return matters;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct humongous *found = (const struct humongous *)cause;
	document_words(document,
		       "%s large arrays need only %s, but they occupy %s, because G1 stores such a "
		       "humongous array in whole regions of %s",
		       phrase_count(found->arrays.count).text, phrase_size(found->arrays.size).text,
		       phrase_size(cause->heap_size).text, phrase_size(found->region_size).text);
	if (found->holders.count) {
		document_words(document, ". %s of them are held by ",
			       phrase_count(found->holders.shown->count).text);
		write_owner(document, &found->holders.shown->chain);
	}
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct humongous *found = (const struct humongous *)cause;
	document_line(document, 0);
	if (cause->is_minor) {
		document_words(
			document,
			"G1 stores each of %s large arrays in whole regions of %s, which wastes "
			"%s. "
			"That only makes the heap fill sooner, since one collection keeps them.",
			phrase_count(found->arrays.count).text,
			phrase_size(found->region_size).text, phrase_size(cause->wasted_size).text);
		return;
	}
	document_words(document,
		       "%s are wasted. Keep each array within %s, or raise -XX:G1HeapRegionSize.",
		       phrase_size(cause->wasted_size).text,
		       phrase_size(found->region_size / 2).text);
	write_holders(document, &found->holders, "array", detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct humongous *found = (const struct humongous *)cause;
	json_unsigned(json, "count", found->arrays.count);
	json_unsigned(json, "wasted", cause->wasted_size);
	json_unsigned(json, "region_size", found->region_size);
	json_holders(json, &found->holders);
}

const struct cause_kind HUMONGOUS_CAUSE = {
	.key = "humongous",
	.title = "Humongous arrays",
	.size = sizeof(struct humongous),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
