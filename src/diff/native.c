#include "diff/native.h"

#include "base/phrase.h"
#include "hprof/account.h"
#include "view/account.h"

#define LEAST_GROWTH ((int64_t)(16 * MIB)) // a JVM that warms up grows by several MiB
#define LEAST_ROW ((int64_t)MIB)
#define USUAL_OWNERS 5

struct change {
	int64_t size;
	uint64_t now;
	enum memory_kind kind;
	const struct block_group *group; // NULL for a whole kind
};

// Each list has the most grown first.
struct changes {
	int64_t outside_heap;
	struct change kinds[MEMORY_KIND_COUNT], groups[SIDE_COUNT * MAX_ACCOUNT_GROUPS];
	size_t group_count;
};

static bool are_alike(const struct account accounts[static SIDE_COUNT])
{
	return accounts[OLD_SIDE].source && accounts[OLD_SIDE].source == accounts[NEW_SIDE].source;
}

static bool have_owners(const struct account accounts[static SIDE_COUNT])
{
	return !accounts[OLD_SIDE].gap && !accounts[NEW_SIDE].gap;
}

static bool is_same_group(const struct block_group *one, const struct block_group *other)
{
	return one->kind == other->kind && one->block_size == other->block_size &&
	       strcmp(one->name, other->name) == 0 && strcmp(one->library, other->library) == 0;
}

static void add_group(struct changes *changes, enum side side, const struct block_group *group)
{
	struct change *change = changes->groups;
	while (change < changes->groups + changes->group_count &&
	       !is_same_group(change->group, group))
		change++;
	changes->group_count += !change->group;
	change->group = group;
	change->size += (side == NEW_SIDE ? 1 : -1) * (int64_t)group->resident;
	change->now += side == NEW_SIDE ? group->resident : 0;
}

static int compare_changes(const void *a, const void *b)
{
	const struct change *left = a, *right = b;
	return (left->size < right->size) - (left->size > right->size);
}

static bool is_outside_heap(enum memory_kind kind)
{
	return kind != MEMORY_HEAP && kind != MEMORY_FILES && kind != MEMORY_UNSPLIT;
}

static void find_changes(const struct account accounts[static SIDE_COUNT], struct changes *ret)
{
	*ret = (struct changes){ 0 };
	for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
		uint64_t now = accounts[NEW_SIDE].resident[kind];
		ret->kinds[kind] =
			(struct change){ (int64_t)(now - accounts[OLD_SIDE].resident[kind]), now,
					 kind };
		ret->outside_heap += is_outside_heap(kind) ? ret->kinds[kind].size : 0;
	}
	for (enum side side = 0; side < SIDE_COUNT && have_owners(accounts); side++)
		for (size_t i = 0; i < accounts[side].group_count; i++)
			add_group(ret, side, &accounts[side].groups[i]);
	qsort(ret->kinds, MEMORY_KIND_COUNT, sizeof(*ret->kinds), compare_changes);
	qsort(ret->groups, ret->group_count, sizeof(*ret->groups), compare_changes);
}

void write_native_growth(struct document *document,
			 const struct account accounts[static SIDE_COUNT], int64_t heap_growth)
{
	struct changes changes;
	find_changes(accounts, &changes);
	if (!are_alike(accounts) || changes.outside_heap < LEAST_GROWTH ||
	    changes.outside_heap <= heap_growth)
		return;
	const struct change *most = changes.kinds;
	while (!is_outside_heap(most->kind))
		most++;
	if (most->kind == MEMORY_MALLOC_USED && changes.groups->size > most->size / 2)
		most = changes.groups;
	document_line(document, 0);
	document_words(document, "Memory outside the heap grew by %s; the largest change is %s in ",
		       phrase_size((uint64_t)changes.outside_heap).text,
		       phrase_change(most->size, phrase_size).text);
	if (most->group) {
		document_words(document, "malloc, ");
		write_block_group(document, most->group);
	} else {
		write_memory_kind(document, &accounts[NEW_SIDE], most->kind);
	}
	document_words(document, ".");
}

static void write_row(struct document *document, const struct change *change, unsigned indent)
{
	document_row(
		document,
		TEXTS(phrase_change(change->size, phrase_size).text, phrase_size(change->now).text),
		indent);
}

static void write_groups(struct document *document, const struct changes *changes, size_t limit)
{
	for (size_t i = 0; i < changes->group_count && limit; i++) {
		if (llabs(changes->groups[i].size) < LEAST_ROW)
			continue;
		write_row(document, &changes->groups[i], 1);
		write_block_group(document, changes->groups[i].group);
		limit--;
	}
}

void write_native_changes(struct document *document,
			  const struct account accounts[static SIDE_COUNT], size_t top)
{
	struct changes changes;
	int64_t largest = 0;
	find_changes(accounts, &changes);
	for (const struct change *at = changes.kinds; at < changes.kinds + MEMORY_KIND_COUNT; at++)
		largest = at->kind != MEMORY_HEAP && llabs(at->size) > largest ? llabs(at->size)
									       : largest;
	if (!are_alike(accounts) || largest < (top ? LEAST_ROW : LEAST_GROWTH / 2))
		return;
	document_counted_heading(document, "All memory", 0, 0);
	document_table(document, TEXTS("change", "size now", "kind"));
	for (const struct change *at = changes.kinds; at < changes.kinds + MEMORY_KIND_COUNT;
	     at++) {
		if (llabs(at->size) < LEAST_ROW)
			continue;
		write_row(document, at, 0);
		write_memory_kind(document, &accounts[NEW_SIDE], at->kind);
		if (at->kind == MEMORY_MALLOC_USED)
			write_groups(document, &changes, top ? top : USUAL_OWNERS);
	}
}

static void json_change(struct json *json, const struct change *change)
{
	json_open(json, NULL, '{');
	if (change->group)
		json_block_group(json, change->group);
	else
		json_text(json, "kind", MEMORY_KIND_KEYS[change->kind]);
	json_signed(json, "change", change->size);
	json_unsigned(json, "resident", change->now);
	json_close(json, '}');
}

void json_native_changes(struct json *json, const struct account accounts[static SIDE_COUNT])
{
	struct changes changes;
	if (!json_open_if(json, "memory", are_alike(accounts)))
		return;
	find_changes(accounts, &changes);
	json_signed(json, "outside_heap", changes.outside_heap);
	json_open(json, "kinds", '[');
	for (size_t i = 0; i < MEMORY_KIND_COUNT; i++)
		json_change(json, &changes.kinds[i]);
	json_close(json, ']');
	json_flag(json, "has_owners", have_owners(accounts));
	json_open(json, "groups", '[');
	for (size_t i = 0; i < changes.group_count; i++)
		json_change(json, &changes.groups[i]);
	json_close(json, ']');
	json_close(json, '}');
}
