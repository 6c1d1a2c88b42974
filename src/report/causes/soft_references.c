// Memory that only soft references hold, and the caches that those are in.
#include "report/causes/cause.h"

#define LEAST_SHARE 5 // one part in so many of the heap

struct soft_references {
	struct cause cause;
	uint64_t count;
	struct holders_view holders;
};

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct soft_references *found = (struct soft_references *)cause;
	cause->heap_size = inquiry->strengths->amounts[SOFT].size;
	if (cause->heap_size < max_u64(inquiry->live_size / LEAST_SHARE, MIB))
		return false;
	found->count = inquiry->strengths->soft_references.count;
	inquiry_ask_holders(inquiry, &inquiry->strengths->soft_references, &found->holders);
	return true;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct soft_references *found = (const struct soft_references *)cause;
	document_words(document,
		       "Soft references alone hold %s, which the JVM frees only when it must",
		       phrase_size(cause->heap_size).text);
	if (found->holders.count) {
		document_words(document, "; %s of that through ",
			       phrase_size(found->holders.shown->size).text);
		write_owner(document, &found->holders.shown->chain);
	}
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	write_holders(document, &((const struct soft_references *)cause)->holders, "referent",
		      detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct soft_references *found = (const struct soft_references *)cause;
	json_unsigned(json, "count", found->count);
	json_holders(json, &found->holders);
}

const struct cause_kind SOFT_REFERENCES_CAUSE = {
	.key = "soft_references",
	.title = "Soft references",
	.size = sizeof(struct soft_references),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
