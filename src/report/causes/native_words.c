#include "hprof/account.h"
#include "report/causes/native.h"
#include "view/account.h"

#define BRIEF_GROUPS 3
#define LESSER_SHARE 20 // one part in so many of the largest group

static const char *const KIND_STEPS[MEMORY_KIND_COUNT] = {
	[MEMORY_HEAP] = "Lower -Xmx or -XX:MaxRAMPercentage, or raise the limit.",
	[MEMORY_COLLECTOR] = "Those grow with the heap: lower -Xmx, or raise the limit.",
	[MEMORY_CLASSES] =
		"Look for class loaders that are kept, or cap it with -XX:MaxMetaspaceSize.",
	[MEMORY_CODE] = "Cap it with -XX:ReservedCodeCacheSize, or raise the limit.",
	[MEMORY_STACKS] = "Cap the pool that starts them, or lower -Xss.",
	[MEMORY_MALLOC_USED] = "Look for streams, codecs and native handles that are never closed.",
	[MEMORY_MALLOC_FREE] =
		"Set MALLOC_ARENA_MAX=2, or trim it: jcmd PID System.trim_native_heap.",
	[MEMORY_MALLOC_UNREAD] =
		"Look for native handles that are never closed, or use the allocator's profiler.",
	[MEMORY_LIBRARIES] = "Look for large private mappings in pmap -x PID.",
	[MEMORY_SHARED] = "Look for mapped files in tmpfs, such as /dev/shm, in pmap -x PID.",
	[MEMORY_REST] =
		"A native library has probably mapped those for itself; pmap -x PID lists them.",
	[MEMORY_UNSPLIT] =
		"A dump by fork or freeze would tell; heapdump check says what prevents those.",
};

static const char *const CHARGE_STEPS[CHARGE_COUNT] = {
	[CHARGE_PROCESSES] = "Look at what else runs in that cgroup, such as the JVM's children.",
	[CHARGE_TMPFS] = "Delete what the program leaves in tmpfs, or give it a volume on disk.",
	[CHARGE_KERNEL] = "Look for very many sockets, threads or open files.",
};

static const char *const GROUP_STEPS[GROUP_KIND_COUNT] = {
	[GROUP_OF_FIELD] = "Close each one when it is done with, or keep fewer.",
	[GROUP_OF_JVM] = "-XX:NativeMemoryTracking=summary tells which part of the JVM takes them.",
	[GROUP_OF_LIBRARY] = "Look at that library's caches, and at what it wants closed.",
	[GROUP_OF_NOBODY] = "Look for native objects that are dropped without close() or free().",
};

static const struct native_owner_view *owner_of(const struct native_cause *found,
						const struct block_group *group)
{
	for (size_t i = 0; i < found->owner_count; i++)
		if (found->owners[i].group == group)
			return &found->owners[i];
	return NULL;
}

static bool is_mostly_garbage(const struct native_owner_view *owner)
{
	return owner && owner->garbage.size > owner->listed.size / 2;
}

static bool are_all_listed(const struct native_owner_view *owner)
{
	return owner->listed.size >= owner->group->resident / 10 * 9;
}

static void write_instances(struct document *document, const struct native_owner_view *owner)
{
	uint64_t count = are_all_listed(owner) ? owner->listed.count : owner->group->count;
	document_words(document, "in %s ", count == 1 ? "one" : phrase_count(count).text);
	document_name(document, owner->class);
}

static void sum_up_owner(struct document *document, const struct native_owner_view *owner)
{
	uint64_t held = owner->holders.count ? owner->holders.shown->size : 0,
		 nearly_all = owner->listed.size / 10 * 9;
	write_instances(document, owner);
	if (is_mostly_garbage(owner)) {
		document_words(document, "%s %s garbage and %s never closed",
			       owner->garbage.size >= nearly_all ? " that" : ", most of which",
			       owner->listed.count == 1 ? "is" : "are",
			       owner->listed.count == 1 ? "was" : "were");
	} else if (held) {
		if (held >= nearly_all)
			document_words(document, ", held by ");
		else
			document_words(document, "; %s of that are held by ",
				       phrase_size(held).text);
		write_owner(document, &owner->holders.shown->chain);
	}
}

static const char *next_step(const struct block_group *group, const struct native_owner_view *owner)
{
	if (is_mostly_garbage(owner))
		return "Close each one where it is used, since only a later collection frees it.";
	if (owner && owner->listed.count == 1)
		return "Have it free what it no longer needs, or close it and make a new one.";
	return GROUP_STEPS[group->kind];
}

static void sum_up_group(struct document *document, const struct native_cause *found)
{
	const struct block_group *group = &found->account->groups[found->culprit.index];
	const struct native_owner_view *owner = owner_of(found, group);
	if (owner && owner->class) {
		sum_up_owner(document, owner);
	} else if (group->kind == GROUP_OF_JVM) {
		document_words(document, "in the JVM's own blocks from malloc");
	} else if (group->kind != GROUP_OF_NOBODY) {
		document_words(document, "in blocks from malloc ");
		write_block_group(document, group);
	} else {
		document_words(document,
			       "in blocks from malloc that no Java object owns; %s of that are %s ",
			       phrase_size(group->resident).text, phrase_count(group->count).text);
		write_forgotten_blocks(document, group);
	}
	document_words(document, ".");
	document_line(document, 0);
	document_words(document, "%s", next_step(group, owner));
}

static void sum_up_kind(struct document *document, const struct native_cause *found)
{
	enum memory_kind kind = found->culprit.index;
	const struct pool_view *pool = found->stacks.shown;
	if (found->stacks.shown_count && pool->weight > found->culprit.size / 2) {
		document_words(document, "in thread stacks, mostly those of %s thread%s named ",
			       phrase_count(pool->stack.threads).text, plural(pool->stack.threads));
		document_name(document, pool->pattern);
	} else if (kind == MEMORY_MALLOC_FREE) {
		document_words(document,
			       "in memory that was freed, and that malloc keeps; that is no "
			       "leak, and a trim would give back %s",
			       phrase_size(found->account->figures[MALLOC_TRIMMABLE]).text);
	} else {
		document_words(document, "in ");
		write_memory_kind(document, found->account, kind);
	}
	if (found->account->gap && (kind == MEMORY_MALLOC_USED || kind == MEMORY_MALLOC_UNREAD)) {
		document_words(document, "; the ");
		write_owner_gap(document, found->account);
	}
}

static void sum_up_heap(struct document *document, const struct native_cause *found)
{
	const uint64_t *figures = found->facts->figures;
	document_words(
		document,
		"The heap is too large for the limit of %s: it may grow to %s, and %s are "
		"needed beside it. It takes %s now, with %s of live objects",
		phrase_size(figures[CGROUP_LIMIT]).text, phrase_size(figures[HEAP_LIMIT]).text,
		phrase_size(subtract_or_zero(account_charged(found->account), found->culprit.size))
			.text,
		phrase_size(found->culprit.size).text, phrase_size(found->live_size).text);
}

static void sum_up_unsplit(struct document *document, const struct native_cause *found)
{
	uint64_t heap_limit = found->facts->figures[HEAP_LIMIT];
	document_words(document, "Only %s of the %s resident are live objects",
		       phrase_size(found->live_size).text,
		       phrase_size(account_resident(found->account)).text);
	if (heap_limit && found->culprit.size > heap_limit)
		document_words(document, ", and at least %s are outside the heap",
			       phrase_size(found->culprit.size - heap_limit).text);
	document_words(document, "; this dump cannot tell what takes the rest");
}

void native_sum_up(struct document *document, const struct cause *cause)
{
	const struct native_cause *found = (const struct native_cause *)cause;
	const struct account *account = found->account;
	struct culprit culprit = found->culprit;
	if (culprit.type == CULPRIT_CHARGE) {
		document_words(
			document,
			"%s of the %s that the cgroup is charged for are outside the JVM, in %s",
			phrase_size(culprit.size).text, phrase_size(account_charged(account)).text,
			CHARGE_WORDS[culprit.index]);
	} else if (culprit.type == CULPRIT_KIND && culprit.index == MEMORY_HEAP) {
		sum_up_heap(document, found);
	} else if (culprit.type == CULPRIT_KIND && culprit.index == MEMORY_UNSPLIT) {
		sum_up_unsplit(document, found);
	} else {
		bool is_group = culprit.type == CULPRIT_GROUP,
		     is_approximate = is_group && account->groups[culprit.index].is_approximate;
		document_words(document, "%s%s of the %s %s are outside the heap, ",
			       is_approximate && !culprit.size_with_others ? "About " : "",
			       phrase_size(max_u64(culprit.size, culprit.size_with_others)).text,
			       phrase_size(account_resident(account)).text,
			       account_adjective(account));
		if (culprit.size_with_others)
			document_words(document, "with several owners; the largest part, %s%s, is ",
				       is_approximate ? "about " : "",
				       phrase_size(culprit.size).text);
		if (is_group) {
			sum_up_group(document, found);
			return;
		}
		sum_up_kind(document, found);
	}
	document_words(document, ".");
	document_line(document, 0);
	document_words(document, "%s",
		       (culprit.type == CULPRIT_CHARGE ? CHARGE_STEPS : KIND_STEPS)[culprit.index]);
}

static void write_group(struct document *document, const struct native_cause *found,
			const struct block_group *group, size_t detail)
{
	const struct native_owner_view *owner = owner_of(found, group);
	document_line(document, 0);
	document_words(document, "%s%s", group->is_approximate ? "about " : "",
		       phrase_size(group->resident).text);
	if (group->allocated > group->resident / 10 * 11)
		document_words(document, " (%s allocated)", phrase_size(group->allocated).text);
	if (owner && owner->class) {
		document_words(document, " ");
		write_instances(document, owner);
	}
	document_words(document, ", ");
	write_block_group(document, group);
	if (group->kind == GROUP_OF_NOBODY)
		document_words(document, ", %s of them", phrase_count(group->count).text);
	if (!owner || !owner->class)
		return;
	if (!are_all_listed(owner)) {
		document_line(document, 1);
		document_words(document, "the dump lists %s of them, with %s",
			       phrase_count(owner->listed.count).text,
			       phrase_size(owner->listed.size).text);
	}
	if (owner->garbage.count) {
		document_line(document, 1);
		document_words(document, "%s in %s that only wait%s for a collection",
			       phrase_size(owner->garbage.size).text,
			       phrase_count(owner->garbage.count).text,
			       owner->garbage.count == 1 ? "s" : "");
	}
	for (size_t i = 0; i < holders_worth_showing(&owner->holders, detail); i++) {
		const struct holder_view *holder = &owner->holders.shown[i];
		if (holder->size < owner->listed.size / LESSER_SHARE)
			break;
		document_line(document, 1);
		if (holder->count < owner->listed.count)
			document_words(document, "%s in %s; ", phrase_size(holder->size).text,
				       phrase_count(holder->count).text);
		document_words(document, "root: ");
		write_chain(document, 2, &holder->chain, detail);
	}
}

void native_write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct native_cause *found = (const struct native_cause *)cause;
	const struct account *account = found->account;
	if (cause->is_minor) {
		document_line(document, 0);
		native_sum_up(document, cause);
	}
	for (size_t i = 0; i < found->stacks.shown_count; i++) {
		document_line(document, 0);
		document_words(document, "%s in the stacks of ",
			       phrase_size(found->stacks.shown[i].weight).text);
		write_pool(document, &found->stacks.shown[i], i && detail != SIZE_MAX ? 1 : detail);
	}
	if (found->culprit.type != CULPRIT_GROUP && !found->stacks.shown_count) {
		write_split(document, account);
		return;
	}
	size_t most = detail == SIZE_MAX ? SIZE_MAX : max_u64(BRIEF_GROUPS, detail / 2);
	uint64_t least = detail == SIZE_MAX ? MIB : found->culprit.size / LESSER_SHARE;
	for (size_t i = 0;
	     i < min_u64(account->group_count, most) && account->groups[i].resident >= least; i++)
		write_group(document, found, &account->groups[i],
			    i && detail != SIZE_MAX ? detail / 3 : detail);
}

static void add_owner(struct json *json, const struct native_owner_view *owner)
{
	json_open(json, NULL, '{');
	json_text(json, "field", owner->group->name);
	json_text(json, "class", owner->class);
	json_unsigned(json, "resident", owner->group->resident);
	json_unsigned(json, "listed", owner->listed.count);
	json_unsigned(json, "listed_size", owner->listed.size);
	json_unsigned(json, "garbage", owner->garbage.count);
	json_unsigned(json, "garbage_size", owner->garbage.size);
	json_holders(json, &owner->holders);
	json_close(json, '}');
}

void native_add_json(struct json *json, const struct cause *cause)
{
	const struct native_cause *found = (const struct native_cause *)cause;
	struct culprit culprit = found->culprit;
	json_flag(json, "leads", cause->explains);
	json_text(json, "largest",
		  culprit.type == CULPRIT_CHARGE
			  ? CHARGE_KEYS[culprit.index]
			  : MEMORY_KIND_KEYS[culprit.type == CULPRIT_KIND ? culprit.index
									  : MEMORY_MALLOC_USED]);
	json_unsigned(json, "size", culprit.size);
	json_open(json, "owners", '[');
	for (size_t i = 0; i < found->owner_count; i++)
		add_owner(json, &found->owners[i]);
	json_close(json, ']');
	json_open(json, "pools", '[');
	for (size_t i = 0; i < found->stacks.shown_count; i++) {
		json_open(json, NULL, '{');
		json_text(json, "pattern", found->stacks.shown[i].pattern);
		json_unsigned(json, "resident", found->stacks.shown[i].weight);
		json_common_stack(json, &found->stacks.shown[i].stack);
		json_close(json, '}');
	}
	json_close(json, ']');
}
