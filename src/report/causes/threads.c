// Very many threads.
#include "report/causes/pools.h"

#define MANY_THREADS 1000

struct threads {
	struct cause cause;
	size_t count;
	struct pools pools;
};

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct threads *found = (struct threads *)cause;
	pool_members members = { 0 };
	pools_list_threads(inquiry, &members);
	found->count = members.count;
	cause->explains = failure_is(&inquiry->failure, OOM_THREADS);
	if (cause->explains || members.count >= MANY_THREADS)
		pools_find(inquiry, &members, &found->pools);
	VECTOR_FREE(&members);
	return found->pools.shown_count > 0;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct threads *found = (const struct threads *)cause;
	document_words(document, "There are %s threads, %s of them named ",
		       phrase_count(found->count).text,
		       phrase_count(found->pools.shown->stack.threads).text);
	document_name(document, found->pools.shown->pattern);
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct threads *found = (const struct threads *)cause;
	for (size_t i = 0; i < found->pools.shown_count; i++) {
		document_line(document, 0);
		write_pool(document, &found->pools.shown[i], i && detail != SIZE_MAX ? 1 : detail);
	}
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct threads *found = (const struct threads *)cause;
	json_unsigned(json, "count", found->count);
	json_unsigned(json, "pool_count", found->pools.count);
	json_open(json, "pools", '[');
	for (size_t i = 0; i < found->pools.shown_count; i++) {
		json_open(json, NULL, '{');
		json_text(json, "pattern", found->pools.shown[i].pattern);
		json_common_stack(json, &found->pools.shown[i].stack);
		json_close(json, '}');
	}
	json_close(json, ']');
}

const struct cause_kind THREADS_CAUSE = {
	.key = "threads",
	.title = "Thread pools",
	.size = sizeof(struct threads),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
