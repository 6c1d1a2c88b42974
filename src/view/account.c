#include "view/account.h"

#include "base/containers/names.h"
#include "base/numbers.h"
#include "base/phrase.h"
#include "base/text.h"
#include "hprof/account.h"

#define KINDS_IN_LINE 3
#define HUE_STEP 83

const char *const MEMORY_KIND_WORDS[MEMORY_KIND_COUNT] = {
	[MEMORY_HEAP] = "heap",
	[MEMORY_COLLECTOR] = "the collector's tables",
	[MEMORY_CLASSES] = "Metaspace and classes",
	[MEMORY_CODE] = "compiled code",
	[MEMORY_STACKS] = "thread stacks",
	[MEMORY_MALLOC_USED] = "malloc in use",
	[MEMORY_MALLOC_FREE] = "malloc that is free but kept",
	[MEMORY_MALLOC_UNREAD] = "malloc and other native memory",
	[MEMORY_LIBRARIES] = "variables of libraries",
	[MEMORY_FILES] = "mapped files",
	[MEMORY_SHARED] = "shared memory",
	[MEMORY_REST] = "other mappings",
	[MEMORY_UNSPLIT] = "private memory",
};
const char *const CHARGE_WORDS[CHARGE_COUNT] = { "other processes", "files in tmpfs",
						 "the kernel's own memory" };

static struct error *respell(struct names *names, char *text, size_t size)
{
	uint32_t number;
	for (char *slash = text; (slash = strchr(slash, '/'));)
		*slash = '.';
	TRY(names_intern_java(names, text, strlen(text), &number));
	text_copy(text, size, names_text(names, number));
	return NULL;
}

struct error *account_respell(struct account *account)
{
	struct names names = { 0 };
	struct error *error = respell(&names, account->allocator, sizeof(account->allocator));
	for (size_t i = 0; i < account->group_count && !error; i++) {
		struct block_group *group = &account->groups[i];
		error = error_first(respell(&names, group->name, sizeof(group->name)),
				    respell(&names, group->library, sizeof(group->library)));
	}
	names_deinit(&names);
	return error;
}

uint64_t account_charged(const struct account *account)
{
	return subtract_or_zero(account_resident(account) + account_other_charges(account),
				account->resident[MEMORY_FILES] + account->figures[SWAPPED]);
}

const char *account_adjective(const struct account *account)
{
	return account->source == ACCOUNT_FROM_CORE ? "in use" : "resident";
}

void write_memory_kind(struct document *document, const struct account *account,
		       enum memory_kind kind)
{
	document_words(document, "%s", MEMORY_KIND_WORDS[kind]);
	if (kind != MEMORY_MALLOC_UNREAD || account->gap != GAP_ALLOCATOR || !*account->allocator)
		return;
	document_words(document, " (");
	document_name(document, account->allocator);
	document_words(document, ")");
}

void write_forgotten_blocks(struct document *document, const struct block_group *group)
{
	if (*group->library) {
		document_words(document, "objects of ");
		if (*group->name) {
			document_words(document, "the C++ class ");
			document_name(document, group->name);
			document_words(document, " in ");
		}
		document_name(document, group->library);
	} else if (group->block_size) {
		document_words(document, "blocks of %s bytes",
			       phrase_count(group->block_size).text);
	} else {
		document_words(document, "blocks of various sizes");
	}
}

void write_block_group(struct document *document, const struct block_group *group)
{
	if (group->kind == GROUP_OF_FIELD) {
		document_words(document, "behind ");
		document_name(document, group->name);
	} else if (group->kind == GROUP_OF_JVM) {
		document_words(document, "the JVM's own");
	} else if (group->kind == GROUP_OF_LIBRARY) {
		document_words(document, "behind the variables of ");
		document_name(document, group->library);
	} else {
		document_words(document, "without an owner: ");
		write_forgotten_blocks(document, group);
	}
}

void write_owner_gap(struct document *document, const struct account *account)
{
	static const char *const reasons[OWNER_GAP_COUNT] = {
		[GAP_NONE] = "",
		[GAP_METHOD] = "the JVM wrote this dump itself",
		[GAP_ALLOCATOR] = "heapdump reads only glibc's malloc",
		[GAP_BLOCKS] = "malloc had more blocks than heapdump follows",
		[GAP_MEMORY] = "heapdump had too little memory to find them",
		[GAP_TIME] = "finding them would have taken too long",
		[GAP_SMALL] = "malloc is too small a part to keep the JVM waiting for them",
		[GAP_FAULT] = "that memory could not be read",
	};
	document_words(document, "owners are unknown, since %s", reasons[account->gap]);
}

// The largest first.
static void sort_kinds(const struct account *account,
		       enum memory_kind ret[static MEMORY_KIND_COUNT])
{
	for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
		size_t at = kind;
		for (; at > 0 && account->resident[ret[at - 1]] < account->resident[kind]; at--)
			ret[at] = ret[at - 1];
		ret[at] = kind;
	}
}

static void write_groups(struct document *document, const struct account *account)
{
	for (size_t i = 0; i < account->group_count && account->groups[i].resident >= MIB; i++) {
		const struct block_group *group = &account->groups[i];
		document_row(document, TEXTS(phrase_size(group->resident).text), 1);
		write_block_group(document, group);
		document_words(document, "%s", group->is_approximate ? " (about)" : "");
	}
}

void write_split(struct document *document, const struct account *account)
{
	enum memory_kind kinds[MEMORY_KIND_COUNT];
	sort_kinds(account, kinds);
	document_table(document, TEXTS(account_adjective(account), "kind"));
	for (size_t i = 0; i < MEMORY_KIND_COUNT && account->resident[kinds[i]]; i++) {
		document_row(document, TEXTS(phrase_size(account->resident[kinds[i]]).text), 0);
		write_memory_kind(document, account, kinds[i]);
		if (kinds[i] == MEMORY_MALLOC_USED)
			write_groups(document, account);
	}
	for (enum charge charge = 0; charge < CHARGE_COUNT; charge++) {
		if (!account->charges[charge])
			continue;
		document_row(document, TEXTS(phrase_size(account->charges[charge]).text), 0);
		document_words(document, "beside the JVM in its cgroup: %s", CHARGE_WORDS[charge]);
	}
}

void write_split_line(struct document *document, const struct account *account)
{
	enum memory_kind kinds[MEMORY_KIND_COUNT];
	uint64_t left = account_resident(account);
	sort_kinds(account, kinds);
	document_line(document, 0);
	document_words(document, "%s %s", phrase_size(left).text, account_adjective(account));
	if (account->figures[SWAPPED] >= MIB)
		document_words(document, " or in swap");
	for (size_t i = 0; i < KINDS_IN_LINE && account->resident[kinds[i]]; i++) {
		document_words(document, i ? ", " : ": ");
		write_memory_kind(document, account, kinds[i]);
		document_words(document, " %s", phrase_size(account->resident[kinds[i]]).text);
		left -= account->resident[kinds[i]];
	}
	if (left)
		document_words(document, ", all else %s", phrase_size(left).text);
}

static void put_part(struct buffer *to, const char *words, unsigned number, uint64_t size,
		     uint64_t all)
{
	if (size)
		buffer_printf(to,
			      "<span style=\"width:%.3f%%;--hue:%u\" title=\"%s: %s (%s)\">%s "
			      "<small>%s</small></span>",
			      100.0 * (double)size / (double)all, number * HUE_STEP % 360, words,
			      phrase_size(size).text, phrase_share(size, all).text, words,
			      phrase_size(size).text);
}

void write_split_picture(const struct account *account, struct buffer *to)
{
	enum memory_kind kinds[MEMORY_KIND_COUNT];
	uint64_t all = account_resident(account) + account_other_charges(account);
	sort_kinds(account, kinds);
	buffer_printf(to, "<div id=\"split\">");
	for (size_t i = 0; i < MEMORY_KIND_COUNT; i++)
		put_part(to, MEMORY_KIND_WORDS[kinds[i]], kinds[i], account->resident[kinds[i]],
			 all);
	for (enum charge charge = 0; charge < CHARGE_COUNT; charge++)
		put_part(to, CHARGE_WORDS[charge], MEMORY_KIND_COUNT + charge,
			 account->charges[charge], all);
	buffer_printf(to, "</div>\n");
}

static void json_figures(struct json *json, const char *const *keys, const uint64_t *figures,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		json_unsigned(json, keys[i], figures[i]);
}

void json_block_group(struct json *json, const struct block_group *group)
{
	bool is_field = group->kind == GROUP_OF_FIELD;
	json_text(json, "owner", GROUP_KIND_KEYS[group->kind]);
	json_text(json, "field", is_field ? group->name : NULL);
	json_text(json, "library", group->library);
	json_text(json, "native_class", is_field ? NULL : group->name);
	json_unsigned_or_null(json, "block_size", group->block_size);
}

void json_account(struct json *json, const char *key, const struct account *account)
{
	if (!json_open_if(json, key, account->source))
		return;
	json_text(json, "source", ACCOUNT_SOURCE_KEYS[account->source]);
	json_unsigned(json, "resident", account_resident(account));
	json_open(json, "kinds", '{');
	json_figures(json, MEMORY_KIND_KEYS, account->resident, MEMORY_KIND_COUNT);
	json_close(json, '}');
	if (json_open_if(json, "cgroup", account_other_charges(account))) {
		json_unsigned(json, "charged", account_charged(account));
		json_figures(json, CHARGE_KEYS, account->charges, CHARGE_COUNT);
		json_close(json, '}');
	}
	json_text(json, "allocator", account->allocator);
	json_figures(json, ACCOUNT_FIGURE_KEYS, account->figures, ACCOUNT_FIGURE_COUNT);
	json_text(json, "no_owners", OWNER_GAP_KEYS[account->gap]);
	json_open(json, "groups", '[');
	for (size_t i = 0; i < account->group_count; i++) {
		const struct block_group *group = &account->groups[i];
		json_open(json, NULL, '{');
		json_block_group(json, group);
		json_unsigned_or_null(json, "count", group->count);
		json_unsigned(json, "allocated", group->allocated);
		json_unsigned(json, "resident", group->resident);
		json_flag(json, "approximate", group->is_approximate);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}
