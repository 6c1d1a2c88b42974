// Direct and mapped buffers, which are small in the heap and large outside it.
#include "report/causes/cause.h"

#include "analysis/outside/buffers.h"

#define LEAST_SIZE (16 * MIB)

struct buffers {
	struct cause cause;
	struct buffer_census census;
	uint64_t direct_used; // by the JDK's count
	struct holders_view holders;
};

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct buffers *found = (struct buffers *)cause;
	struct buffer_census *census = &found->census;
	viewer_check(inquiry->viewer,
		     buffers_count(&inquiry->viewer->values, inquiry->tree, census));
	uint64_t size = census->direct.size + census->mapped.size;
	// The JDK does not count what Netty allocates without a cleaner.
	uint64_t *used = &inquiry->facts->figures[DIRECT_USED];
	*used = max_u64(*used, census->direct.size);
	found->direct_used = *used;
	cause->explains =
		failure_is(&inquiry->failure, OOM_DIRECT) && !inquiry->is_direct_memory_explained;
	bool matters = cause->explains || (!inquiry->failure.happened &&
					   size >= max_u64(LEAST_SIZE, inquiry->live_size / 2));
	if (matters)
		inquiry_ask_holders(inquiry, &census->members, &found->holders);
	VECTOR_FREE(&census->members);
	return matters;
}

static uint64_t never_released(const struct buffer_census *census)
{
	return subtract_or_zero(census->handed_out, census->in_reachable_buffers);
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct buffers *found = (const struct buffers *)cause;
	const struct buffer_census *census = &found->census;
	uint64_t held = found->holders.count ? found->holders.shown->size : 0;
	if (cause->explains && census->direct.size < found->direct_used / 2) {
		document_words(document,
			       "Only %s of the %s of direct memory are in buffers; the JDK counts "
			       "memory segments too, so look for an Arena that is never closed.",
			       phrase_size(census->direct.size).text,
			       phrase_size(found->direct_used).text);
		return;
	}
	if (census->direct.size < census->mapped.size / 100)
		document_words(document, "Mapped files take %s outside the heap",
			       phrase_size(census->mapped.size).text);
	else
		document_words(document, "Direct buffers take %s outside the heap",
			       phrase_size(census->direct.size).text);
	if (census->mapped.size && census->direct.size >= census->mapped.size / 100)
		document_words(document, ", and mapped files %s",
			       phrase_size(census->mapped.size).text);
	if (never_released(census) > max_u64(held, census->not_strong)) {
		document_words(document,
			       "; Netty has handed out %s that no reachable buffer has, so some "
			       "were probably dropped without release()",
			       phrase_size(never_released(census)).text);
	} else if (census->not_strong > held) {
		document_words(document, "; %s of that wait for a garbage collection",
			       phrase_size(census->not_strong).text);
	} else if (held) {
		document_words(document, "; %s are held by ", phrase_size(held).text);
		write_owner(document, &found->holders.shown->chain);
	}
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct buffers *found = (const struct buffers *)cause;
	const struct buffer_census *census = &found->census;
	if (census->pooled) {
		document_line(document, 0);
		document_words(document,
			       "Netty's pools have %s, and have handed out %s; reachable buffers "
			       "have %s of that",
			       phrase_size(census->pooled).text,
			       phrase_size(census->handed_out).text,
			       phrase_size(census->in_reachable_buffers).text);
	}
	if (never_released(census) > census->pooled / 2) {
		document_line(document, 1);
		document_words(document, "-Dio.netty.leakDetection.level=paranoid logs where lost "
					 "buffers were made");
	}
	if (census->not_strong >= MIB) {
		document_line(document, 0);
		document_words(document, "%s are in buffers that are not strongly reachable",
			       phrase_size(census->not_strong).text);
	}
	if (found->holders.count &&
	    found->holders.shown->size >= (census->direct.size + census->mapped.size) / 100)
		write_holders(document, &found->holders, "buffer", detail);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct buffers *found = (const struct buffers *)cause;
	const struct buffer_census *census = &found->census;
	json_unsigned(json, "direct", census->direct.size);
	json_unsigned(json, "mapped", census->mapped.size);
	json_unsigned(json, "not_strong", census->not_strong);
	if (json_open_if(json, "netty", census->pooled)) {
		json_unsigned(json, "pooled", census->pooled);
		json_unsigned(json, "handed_out", census->handed_out);
		json_unsigned(json, "reachable", census->in_reachable_buffers);
		json_close(json, '}');
	}
	json_holders(json, &found->holders);
}

const struct cause_kind BUFFERS_CAUSE = {
	.key = "buffers",
	.title = "Direct and mapped buffers",
	.size = sizeof(struct buffers),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
