#include "native/tally.h"

#include "base/containers/largest.h"
#include "base/text.h"

#define LEAST_GROUP (64 * KIB)
#define TELLING_SHARE 50 // one part in so many of malloc, for a size to have a group of its own
#define UNNOTED UINT32_MAX

static void add_blocks(struct owners_table *owners)
{
	struct survey *survey = owners->survey;
	VECTOR_FOR_EACH (block, &survey->blocks.all) {
		if (block->owner == NOT_IN_USE)
			continue;
		struct address_range range = blocks_range(&survey->blocks, block);
		struct owner *owner = &owners->all.items[block->owner & OWNER_NUMBER];
		struct owner_group *group = &owners->groups.items[owner->group];
		uint64_t resident = residence_size(&survey->residence, range);
		owner->resident += resident;
		group->resident += resident;
		group->allocated += range.end - range.start;
		group->count += !!(block->owner & OWNER_IS_WEAK);
	}
}

static void merge_small_groups(struct owners_table *owners)
{
	struct owner_group various = { .kind = GROUP_OF_NOBODY };
	uint64_t least = owners->survey->account->resident[MEMORY_MALLOC_USED] / TELLING_SHARE;
	VECTOR_FOR_EACH (group, &owners->groups) {
		if (group->kind != GROUP_OF_NOBODY || (group->mark && group->resident >= least))
			continue;
		various.count += group->count;
		various.allocated += group->allocated;
		various.resident += group->resident;
		group->resident = 0;
	}
	reader_fail(&owners->survey->reader, VECTOR_PUSH(&owners->groups, various));
}

static void describe(struct owners_table *owners, const struct owner_group *group,
		     struct block_group *ret)
{
	struct survey *survey = owners->survey;
	const struct loaded_library *library = libraries_find(&survey->libraries, group->mark);
	*ret = (struct block_group){ .kind = group->kind,
				     .is_approximate = group->is_approximate,
				     .count = group->count,
				     .allocated = group->allocated,
				     .resident = group->resident,
				     .block_size = library ? 0 : group->mark };
	TEXT_COPY(ret->library, library ? library->name : "");
	TEXT_COPY(ret->name, names_text(&owners->field_names, group->name));
	if (library && group->kind == GROUP_OF_NOBODY)
		libraries_name_class(&survey->libraries, &survey->reader, group->mark, ret->name,
				     sizeof(ret->name));
}

static int compare_owners(const void *a, const void *b)
{
	const struct owner *left = a, *right = b;
	return left->group != right->group ? (left->group > right->group ? 1 : -1)
					   : compare_u64(&left->object, &right->object);
}

// `indexes` are by group. An object with several blocks becomes one owner.
static void keep_noted(struct owners_table *owners, const uint32_t *indexes)
{
	struct owner *all = owners->all.items;
	VECTOR_FOR_EACH (owner, &owners->all)
		owner->group = owner->object && owner->resident ? indexes[owner->group] : UNNOTED;
	VECTOR_SORT(&owners->all, compare_owners);
	size_t count = 0;
	for (size_t i = 0; i < owners->all.count && all[i].group != UNNOTED; i++) {
		if (count && !compare_owners(&all[count - 1], &all[i]))
			all[count - 1].resident += all[i].resident;
		else
			all[count++] = all[i];
	}
	owners->all.count = count;
}

void tally_groups(struct owners_table *owners)
{
	struct survey *survey = owners->survey;
	struct account *account = survey->account;
	struct largest largest = { .limit = MAX_ACCOUNT_GROUPS, .least = LEAST_GROUP };
	add_blocks(owners);
	merge_small_groups(owners);
	uint32_t *indexes = calloc(owners->groups.count, sizeof(*indexes));
	if (!indexes) {
		reader_fail(&survey->reader, error_out_of_memory());
		return;
	}
	for (size_t i = 0; i < owners->groups.count; i++) {
		indexes[i] = UNNOTED;
		reader_fail(&survey->reader,
			    largest_offer(&largest, owners->groups.items[i].resident, i));
	}
	largest_finish(&largest);
	VECTOR_FOR_EACH (item, &largest.items) {
		const struct owner_group *group = &owners->groups.items[item->what];
		if (group->kind == GROUP_OF_FIELD)
			indexes[item->what] = (uint32_t)account->group_count;
		describe(owners, group, &account->groups[account->group_count++]);
	}
	keep_noted(owners, indexes);
	free(indexes);
	VECTOR_FREE(&largest.items);
}
