#include "diff/diff.h"

#include "base/containers/largest.h"
#include "diff/detours.h"
#include "view/account.h"

#define TRIVIAL_SHARE 100 // one part in so many of the largest change, unless --top is given

struct limits {
	size_t holders, classes;
};

static struct limits limits_of(const struct diff_options *options)
{
	static const struct limits defaults[] = {
		[FORMAT_TEXT] = { 5, 10 },
		[FORMAT_JSON] = { 100, MAX_CATALOG_CLASSES },
		[FORMAT_MARKDOWN] = { 5, 10 },
		[FORMAT_HTML] = { 20, 30 },
	};
	return options->top ? (struct limits){ options->top, options->top }
			    : defaults[options->format];
}

void diff_init(struct diff *diff, const struct diff_options *options)
{
	struct allowance *allowance = &diff->allowance;
	struct owners owners = owners_of(&diff->texts, allowance);
	*diff = (struct diff){ .options = *options,
			       .precedence = { .owners = owners,
					       .by_shape.allowance = allowance,
					       .by_field.allowance = allowance,
					       .field_indexes.allowance = allowance },
			       .holdings = { .owners = owners,
					     .by_shape.allowance = allowance,
					     .classes.allowance = allowance,
					     .class_indexes.allowance = allowance } };
}

void diff_deinit(struct diff *diff)
{
	precedence_deinit(&diff->precedence);
	holdings_deinit(&diff->holdings);
	names_deinit(&diff->texts);
	free(diff->grown.items);
	free(diff->shrunk.items);
	VECTOR_FREE(&diff->classes);
}

static struct class_change view_change(const struct diff *diff, const struct class_holding *class)
{
	return (struct class_change){ names_text(&diff->texts, class->class),
				      { class->amounts[OLD_SIDE], class->amounts[NEW_SIDE] } };
}

static void view_classes(struct diff *diff, struct viewer *viewer)
{
	const struct holdings *holdings = &diff->holdings;
	struct largest largest = { .limit = limits_of(&diff->options).classes };
	VECTOR_FOR_EACH (class, &holdings->classes) {
		if (class->shape || (!size_change(class->amounts) && !count_change(class->amounts)))
			continue;
		diff->class_total++;
		viewer_check(viewer,
			     largest_offer(&largest, (uint64_t)llabs(size_change(class->amounts)),
					   (uint64_t)(class - holdings->classes.items)));
	}
	largest_finish(&largest);
	VECTOR_FOR_EACH (item, &largest.items)
		viewer_check(viewer,
			     VECTOR_PUSH(&diff->classes,
					 view_change(diff, &holdings->classes.items[item->what])));
	VECTOR_FREE(&largest.items);
}

static int compare_class_holdings(const void *a, const void *b)
{
	const struct class_holding *left = a, *right = b;
	uint64_t keys[] = { (uint64_t)left->shape << 32 | left->class,
			    (uint64_t)right->shape << 32 | right->class };
	return compare_u64(&keys[0], &keys[1]);
}

// Keeps the classes that change most in the holder's direction.
static void offer_content(struct holder_change *holder, struct class_change class)
{
	int sign = size_change(holder->amounts) > 0 ? 1 : -1;
	for (size_t i = 0; i < CHANGE_CONTENTS; i++) {
		if (sign * size_change(class.amounts) <=
		    sign * size_change(holder->contents[i].amounts))
			continue;
		struct class_change displaced = holder->contents[i];
		holder->contents[i] = class;
		class = displaced;
	}
}

// `views` are by shape, and NULL for most.
static void view_contents(struct diff *diff, struct holder_change *const *views)
{
	struct holdings *holdings = &diff->holdings;
	VECTOR_FOR_EACH (class, &holdings->classes)
		class->shape = holdings->by_shape.items[class->shape].holder;
	VECTOR_SORT(&holdings->classes, compare_class_holdings);
	for (size_t at = 0; at < holdings->classes.count;) {
		struct class_holding sum = holdings->classes.items[at];
		while (++at < holdings->classes.count &&
		       !compare_class_holdings(&sum, &holdings->classes.items[at]))
			amounts_add(sum.amounts, holdings->classes.items[at].amounts);
		if (views[sum.shape])
			offer_content(views[sum.shape], view_change(diff, &sum));
	}
}

static void view_holder(struct diff *diff, struct viewer *viewer, uint32_t shape,
			const struct chain *chain, struct holder_change *ret)
{
	struct owners *owners = &diff->holdings.owners;
	amounts_add(ret->amounts, diff->holdings.by_shape.items[shape].amounts);
	ret->owner = owners_name(owners, viewer, owners_find(owners, shape));
	ret->path_length = owners_step(owners, shape)->depth;
	for (size_t at = ret->path_length; at-- > 0; shape = owners_step(owners, shape)->parent)
		ret->path[at] = owners_name(owners, viewer, shape);
	ret->has_chain = chain->root != NULL;
	if (ret->has_chain)
		view_chain(viewer, chain, &ret->chain);
}

static void view_holders(struct diff *diff, struct viewer *viewer, const struct ways *ways,
			 int sign, uint64_t least, struct holder_change **views)
{
	const struct holdings *holdings = &diff->holdings;
	struct holder_changes *to = sign > 0 ? &diff->grown : &diff->shrunk;
	struct largest largest = { .limit = limits_of(&diff->options).holders, .least = least };
	for (uint32_t shape = 1; shape < holdings->by_shape.count; shape++) {
		int64_t change = sign * size_change(holdings->by_shape.items[shape].amounts);
		if (holdings->by_shape.items[shape].holder != shape || change <= 0)
			continue;
		to->total++;
		viewer_check(viewer, largest_offer(&largest, (uint64_t)change, shape));
	}
	largest_finish(&largest);
	size_t count = largest.items.count;
	uint32_t *nodes = viewer_allocate(viewer, count, sizeof(*nodes));
	struct chain *chains = viewer_allocate(viewer, count, sizeof(*chains));
	to->items = viewer_allocate(viewer, count, sizeof(*to->items));
	if (nodes && chains && to->items) {
		for (size_t i = 0; i < count; i++)
			nodes[i] = holdings->by_shape.items[largest.items.items[i].what].example;
		viewer_check(viewer, chains_find(ways, nodes, count, chains));
		for (; to->count < count && !viewer->error; to->count++) {
			uint32_t shape = (uint32_t)largest.items.items[to->count].what;
			views[shape] = &to->items[to->count];
			view_holder(diff, viewer, shape, &chains[to->count], views[shape]);
		}
	}
	free(nodes);
	free(chains);
	VECTOR_FREE(&largest.items);
}

static void compare(struct diff *diff, struct viewer *viewer, const struct ways *ways)
{
	struct holdings *holdings = &diff->holdings;
	uint64_t least = 0;
	bool is_sifted = !diff->options.top && diff->options.format != FORMAT_JSON;
	for (uint32_t shape = 1; is_sifted && shape < holdings->by_shape.count; shape++) {
		const struct holding *holding = &holdings->by_shape.items[shape];
		if (holding->holder == shape)
			least = max_u64(least, (uint64_t)llabs(size_change(holding->amounts)) /
						       TRIVIAL_SHARE);
	}
	struct holder_change **views =
		viewer_allocate(viewer, holdings->by_shape.count, sizeof(void *));
	if (!views)
		return;
	view_holders(diff, viewer, ways, 1, least, views);
	view_holders(diff, viewer, ways, -1, least, views);
	view_classes(diff, viewer);
	view_contents(diff, views);
	free((void *)views);
}

void diff_add_up(struct diff *diff, enum side side, struct viewer *viewer, struct ways *ways)
{
	struct bitmap shared;
	precedence_search(&diff->precedence, side, viewer, ways, &shared);
	if (!viewer->error)
		holdings_add(&diff->holdings, side, viewer, ways, &shared);
	bitmap_deinit(&shared);
	if (side == NEW_SIDE && !viewer->error &&
	    viewer_check(viewer, detours_join(&diff->holdings)))
		holdings_merge(&diff->holdings);
}

static struct error *read_heap(struct diff *diff, enum side side, const struct heap_input *input,
			       bool only_surveys)
{
	struct open_heap heap;
	diff->options.loading.allowance = &diff->allowance;
	struct error *error = open_heap_load(input->file, &diff->options.loading, &heap);
	diff->files[side] = heap_file_of(input, &heap.graph);
	diff->accounts[side] = heap.graph.catalog.account;
	if (!error)
		error = account_respell(&diff->accounts[side]);
	if (!error) {
		struct viewer viewer = viewer_of(&heap.graph, &diff->texts);
		if (only_surveys)
			precedence_survey(&diff->precedence, side, &viewer);
		else
			diff_add_up(diff, side, &viewer, &heap.ways);
		if (!only_surveys && side == NEW_SIDE && !viewer.error)
			compare(diff, &viewer, &heap.ways);
		error = viewer_finish(&viewer);
	}
	error = open_heap_explain(&heap, error);
	open_heap_close(&heap);
	return error;
}

struct error *diff_survey(struct diff *diff, enum side side, const struct heap_input *input)
{
	return read_heap(diff, side, input, true);
}

struct error *diff_read(struct diff *diff, enum side side, const struct heap_input *input)
{
	return read_heap(diff, side, input, false);
}
