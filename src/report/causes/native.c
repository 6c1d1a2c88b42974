#include "report/causes/native.h"

#include "analysis/outside/fronts.h"
#include "view/account.h"

#define LEAST_GROUP (32 * MIB)
#define LEAST_KIND (64 * MIB)
#define LEAST_OF_JVM (256 * MIB) // every JVM has classes, code and tables
#define LEAST_OWNER MIB

static bool is_of_buffers(const struct block_group *group)
{
	return strcmp(group->name, "java.nio.Buffer.address") == 0;
}

static void consider(struct culprit *largest, struct culprit other)
{
	if (other.size > largest->size)
		*largest = other;
}

// All blocks without an owner count together, under their largest group.
static void consider_groups(const struct account *account, struct culprit *largest)
{
	struct culprit forgotten = { CULPRIT_GROUP };
	for (unsigned i = (unsigned)account->group_count; i-- > 0;) {
		const struct block_group *group = &account->groups[i];
		if (group->kind == GROUP_OF_NOBODY)
			forgotten = (struct culprit){ CULPRIT_GROUP, i,
						      forgotten.size + group->resident };
		else
			consider(largest, (struct culprit){ CULPRIT_GROUP, i, group->resident });
	}
	consider(largest, forgotten);
}

// The heap is not among the candidates, nor are files, which the kernel can drop.
static struct culprit find_culprit(const struct inquiry *inquiry)
{
	const struct account *account = inquiry->account;
	struct culprit largest = { CULPRIT_KIND, MEMORY_REST };
	consider_groups(account, &largest);
	for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
		bool has_groups = kind == MEMORY_MALLOC_USED && account->group_count;
		if (kind != MEMORY_HEAP && kind != MEMORY_FILES && kind != MEMORY_UNSPLIT &&
		    !has_groups)
			consider(&largest,
				 (struct culprit){ CULPRIT_KIND, kind, account->resident[kind] });
	}
	for (enum charge charge = 0; charge < CHARGE_COUNT; charge++)
		consider(&largest,
			 (struct culprit){ CULPRIT_CHARGE, charge, account->charges[charge] });
	return largest;
}

static bool is_of_jvm(const struct account *account, struct culprit culprit)
{
	if (culprit.type == CULPRIT_GROUP)
		return account->groups[culprit.index].kind == GROUP_OF_JVM;
	return culprit.type == CULPRIT_KIND &&
	       (culprit.index == MEMORY_COLLECTOR || culprit.index == MEMORY_CLASSES ||
		culprit.index == MEMORY_CODE);
}

static bool was_memory_short(const struct inquiry *inquiry)
{
	const struct crossing *crossing = &inquiry->facts->crossing;
	uint64_t limit = inquiry->facts->figures[CGROUP_LIMIT];
	return (crossing->happened && crossing->kind == METRIC_MEMORY) ||
	       (limit && account_charged(inquiry->account) >= limit / 10 * 9);
}

// Most is outside the heap, and one thing stands out. Others in the cgroup matter only near its
// limit.
static bool leads(const struct inquiry *inquiry, struct culprit culprit)
{
	const struct account *account = inquiry->account;
	uint64_t whole = account_resident(account) - account->resident[MEMORY_FILES];
	bool is_short = was_memory_short(inquiry);
	whole += is_short ? account_other_charges(account) : 0;
	if (account->resident[MEMORY_HEAP] + account->resident[MEMORY_UNSPLIT] > whole / 2)
		return false;
	if (is_short && culprit.size >= inquiry->live_size)
		return true;
	if (is_of_jvm(account, culprit))
		return culprit.size >= max_u64(LEAST_OF_JVM, whole / 2);
	return (is_short || culprit.type != CULPRIT_CHARGE) &&
	       culprit.size >=
		       max_u64(culprit.type == CULPRIT_GROUP ? LEAST_GROUP : LEAST_KIND, whole / 3);
}

// Where the JVM was not read, only its objects and its heap's limit tell.
static bool is_mostly_unexplained(const struct inquiry *inquiry)
{
	uint64_t unsplit = inquiry->account->resident[MEMORY_UNSPLIT],
		 heap_limit = inquiry->facts->figures[HEAP_LIMIT];
	return (was_memory_short(inquiry) && inquiry->live_size < unsplit / 4) ||
	       (heap_limit && unsplit >= heap_limit + max_u64(heap_limit, LEAST_OF_JVM));
}

static bool is_heap_too_large(const struct inquiry *inquiry)
{
	const uint64_t *figures = inquiry->facts->figures;
	uint64_t heap = inquiry->account->resident[MEMORY_HEAP],
		 charged = account_charged(inquiry->account);
	return was_memory_short(inquiry) && figures[CGROUP_LIMIT] && heap > charged / 2 &&
	       figures[HEAP_LIMIT] + subtract_or_zero(charged, heap) > figures[CGROUP_LIMIT];
}

static void view_owner_group(struct inquiry *inquiry, const front_vector *fronts, uint32_t group,
			     struct native_owner_view *ret)
{
	sized_nodes all = { 0 }, alive = { 0 };
	ret->group = &inquiry->account->groups[group];
	VECTOR_FOR_EACH (front, fronts) {
		struct sized_node member = { front->node, front->resident };
		if (front->group != group)
			continue;
		amount_add(&ret->listed, front->resident);
		viewer_check(inquiry->viewer, VECTOR_PUSH(&all, member));
		if (front->is_garbage)
			amount_add(&ret->garbage, front->resident);
		else
			viewer_check(inquiry->viewer, VECTOR_PUSH(&alive, member));
	}
	if (all.count && !graph_mirrored(inquiry->graph, all.items->node)) {
		ret->class = inquiry_main_class(inquiry, &all).name;
		inquiry_ask_holders(inquiry, &alive, &ret->holders);
	}
	VECTOR_FREE(&all);
	VECTOR_FREE(&alive);
}

static void view_owner_groups(struct inquiry *inquiry, struct native_cause *found)
{
	const struct account *account = inquiry->account;
	front_vector fronts = { 0 };
	for (uint32_t i = 0; i < account->group_count && found->owner_count < SHOWN_NATIVE_OWNERS;
	     i++) {
		if (account->groups[i].kind != GROUP_OF_FIELD ||
		    account->groups[i].resident < LEAST_OWNER)
			continue;
		if (!found->owner_count &&
		    !viewer_check(inquiry->viewer, fronts_find(inquiry->tree, &fronts)))
			break;
		view_owner_group(inquiry, &fronts, i, &found->owners[found->owner_count++]);
	}
	VECTOR_FREE(&fronts);
}

static void view_stacks(struct inquiry *inquiry, struct pools *ret)
{
	const struct catalog *catalog = &inquiry->graph->catalog;
	struct index_map by_node = { .allowance = inquiry->graph->allowance };
	pool_members members = { 0 };
	for (uint32_t i = 0; i < catalog->native_owners.count; i++)
		if (catalog->native_owners.items[i].group == GROUP_OF_STACKS)
			viewer_check(
				inquiry->viewer,
				index_map_put(&by_node, catalog->native_owners.items[i].node, i));
	pools_list_threads(inquiry, &members);
	VECTOR_FOR_EACH (member, &members) {
		uint32_t index;
		member->weight =
			index_map_get(&by_node, catalog->roots.items[member->root].node, &index)
				? catalog->native_owners.items[index].resident
				: 0;
	}
	pools_find(inquiry, &members, ret);
	VECTOR_FREE(&members);
	index_map_deinit(&by_node);
}

// The JDK counts memory segments as direct memory too.
static bool explain_direct_memory(struct inquiry *inquiry, struct native_cause *found)
{
	for (unsigned i = 0; i < inquiry->account->group_count; i++) {
		const struct block_group *group = &inquiry->account->groups[i];
		if (!strstr(group->name, "jdk.internal.foreign.") ||
		    group->allocated < inquiry->facts->figures[DIRECT_USED] / 2)
			continue;
		found->culprit = (struct culprit){ CULPRIT_GROUP, i, group->resident };
		return found->cause.explains = inquiry->is_direct_memory_explained = true;
	}
	return false;
}

// No one group need stand out.
static bool leads_with_others(const struct inquiry *inquiry, struct culprit *culprit)
{
	const struct account *account = inquiry->account;
	struct culprit all = *culprit;
	if (culprit->type != CULPRIT_GROUP || is_of_jvm(account, *culprit))
		return false;
	all.size = 0;
	for (size_t i = 0; i < account->group_count; i++)
		all.size +=
			account->groups[i].kind == GROUP_OF_JVM ? 0 : account->groups[i].resident;
	culprit->size_with_others = leads(inquiry, all) ? all.size : 0;
	return culprit->size_with_others != 0;
}

static bool judge(struct inquiry *inquiry, struct native_cause *found)
{
	const struct account *account = inquiry->account;
	struct cause *cause = &found->cause;
	struct culprit culprit = found->culprit = find_culprit(inquiry);
	const struct block_group *group =
		culprit.type == CULPRIT_GROUP ? &account->groups[culprit.index] : NULL;
	if (leads(inquiry, culprit) || leads_with_others(inquiry, &found->culprit)) {
		inquiry->is_heap_bystander =
			inquiry->live_size <
			max_u64(culprit.size, found->culprit.size_with_others) / 2;
		// Buffers are a cause of their own.
		return cause->explains =
			       !group || !is_of_buffers(group) || found->culprit.size_with_others;
	}
	if (is_mostly_unexplained(inquiry)) {
		found->culprit = (struct culprit){ CULPRIT_KIND, MEMORY_UNSPLIT,
						   account->resident[MEMORY_UNSPLIT] };
		return cause->explains = true;
	}
	bool is_large = culprit.size >= max_u64(LEAST_GROUP, account_resident(account) / 10);
	if (is_heap_too_large(inquiry)) {
		found->culprit = (struct culprit){ CULPRIT_KIND, MEMORY_HEAP,
						   account->resident[MEMORY_HEAP] };
		cause->explains = inquiry->live_size < found->culprit.size / 2;
	} else if (!is_large || !group || group->kind == GROUP_OF_JVM || is_of_buffers(group)) {
		return false;
	}
	cause->is_minor = !cause->explains;
	return true;
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct native_cause *found = (struct native_cause *)cause;
	found->account = inquiry->account;
	found->facts = inquiry->facts;
	found->live_size = inquiry->live_size;
	bool matters = inquiry->failure.happened
			       ? failure_is(&inquiry->failure, OOM_DIRECT) &&
					 explain_direct_memory(inquiry, found)
			       : inquiry->account->source && judge(inquiry, found);
	if (!matters)
		return false;
	view_owner_groups(inquiry, found);
	if (found->culprit.type == CULPRIT_KIND && found->culprit.index == MEMORY_STACKS)
		view_stacks(inquiry, &found->stacks);
	return true;
}

const struct cause_kind NATIVE_CAUSE = {
	.key = "native",
	.title = "Native memory",
	.size = sizeof(struct native_cause),
	.examine = examine,
	.sum_up = native_sum_up,
	.write = native_write,
	.add_json = native_add_json,
};
