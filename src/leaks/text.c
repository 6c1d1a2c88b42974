#include "leaks/text.h"

#include "base/phrase.h"
#include "diff/native.h"
#include "leaks/ranking.h"
#include "view/chain_words.h"

#define DEFAULT_HOLDERS 5
#define SHOWN_PARTS 3
#define SHOWN_THREADS 3
#define SHOWN_GROUPS 8
#define SHOWN_STEPS 12
#define FRAMES_BELOW_CALLER 3

static struct phrase phrase_bytes(double estimate)
{
	return phrase_size(estimate_rounded(estimate));
}

static void write_thread(struct document *document, const struct sampling *sampling,
			 const struct leak_thread *share)
{
	const struct sampled_thread *thread = &sampling->threads.items[share->thread];
	document_line(document, 2);
	document_words(document, "by thread ");
	document_name(document, thread->name);
	uint32_t line[SHOWN_GROUPS], length = 0;
	for (uint32_t group = thread->group; group && length < SHOWN_GROUPS;
	     group = sampling->groups.items[group - 1].parent)
		line[length++] = group;
	for (const char *before = ", in group "; length-- > 0; before = " / ") {
		document_words(document, "%s", before);
		document_name(document, sampling->groups.items[line[length] - 1].name);
	}
}

static void write_trend(struct document *document, const struct growth *growth)
{
	static const char *const doubts[] = {
		[TREND_SLIGHT] = "which is little beside its turnover",
		[TREND_STOPPED] = "but no longer grows",
		[TREND_RECENT] = "but all that is new in it is young",
		[TREND_APPEARED] = "but was not there before",
	};
	if (growth->trend == TREND_GROWING)
		document_words(document, ": growing by about %s a minute",
			       phrase_bytes(growth->bytes_per_minute).text);
	else if (growth->trend == TREND_TURNOVER)
		document_words(document, ": not growing");
	else
		document_words(document, ": grew by %s, %s",
			       phrase_size((uint64_t)size_change(growth->amounts)).text,
			       doubts[growth->trend]);
	document_words(document, " (it went from %s to %s)",
		       phrase_size(growth->amounts[OLD_SIDE].size).text,
		       phrase_size(growth->amounts[NEW_SIDE].size).text);
}

static void write_headline(struct document *document, const struct growth *growth)
{
	document_heading(document, false);
	document_words(document, "Held by ");
	write_owner(document, growth->chain);
	if (growth->trend != TREND_UNMEASURED)
		write_trend(document, growth);
	document_line(document, 0);
	if (!growth->samples) {
		document_words(document, "no sample tells who allocated it");
		return;
	}
	document_words(document, "sampled: %s to %s, from %s sample%s; age %s",
		       phrase_bytes(growth->bytes.low).text, phrase_bytes(growth->bytes.high).text,
		       phrase_count(growth->samples).text, plural(growth->samples),
		       phrase_duration(growth->youngest).text);
	if (growth->samples > 1)
		document_words(document, " to %s", phrase_duration(growth->oldest).text);
}

static void write_part(struct document *document, const struct leaks *leaks,
		       const struct growth *growth, const struct growth_part *part,
		       size_t thread_limit)
{
	const struct leak *leak = &leaks->ranking.items[part->leak];
	struct frame_view frames[MAX_SAMPLED_FRAMES];
	document_line(document, 1);
	document_words(document, "%.0f%% in ", 100 * part->bytes / growth->bytes.value);
	document_name(document, leak->class);
	if (sampling_copy_stack(&leaks->sampling, leak->stack, frames)) {
		document_words(document, " from ");
		write_frame(document, &frames[leaks_site_depth(&leaks->sampling, leak->stack) - 1]);
	}
	for (size_t i = 0; i < min_u64(leak->threads.count, thread_limit); i++)
		write_thread(document, &leaks->sampling, &leak->threads.items[i]);
	if (thread_limit && leak->threads.count > thread_limit)
		document_words(document, "; and by %s more",
			       phrase_count(leak->threads.count - thread_limit).text);
}

static void write_origin(struct document *document, const struct leaks *leaks,
			 const struct growth *growth, bool abridged)
{
	size_t shown = abridged ? min_u64(growth->parts.count, SHOWN_PARTS) : growth->parts.count;
	for (size_t i = 0; i < shown; i++)
		write_part(document, leaks, growth, &growth->parts.items[i],
			   i && abridged ? 0 : SHOWN_THREADS);
	if (shown < growth->parts.count) {
		document_line(document, 1);
		document_words(document, "the rest in %s more kind%s",
			       phrase_count(growth->parts.count - shown).text,
			       plural(growth->parts.count - shown));
	}
	struct frame_view frames[MAX_SAMPLED_FRAMES];
	size_t depth = sampling_copy_stack(&leaks->sampling, growth->stack, frames),
	       first = abridged && growth->caller < depth ? growth->caller : 0;
	document_line(document, 0);
	document_words(document, "%s",
		       growth->caller < depth && abridged ? "the common caller is"
							  : "the largest part was allocated");
	write_stack(document, 1, frames + first, depth - first, depth - first,
		    abridged ? 1 + FRAMES_BELOW_CALLER : depth);
}

static void write_growth(struct document *document, const struct leaks *leaks,
			 const struct growth *growth, bool abridged)
{
	write_headline(document, growth);
	if (growth->samples)
		write_origin(document, leaks, growth, abridged);
	document_line(document, 0);
	document_words(document, "root: ");
	write_chain(document, 1, growth->chain, abridged ? SHOWN_STEPS : SIZE_MAX);
}

void leaks_write_text(const struct leaks *leaks, size_t top, struct buffer *to)
{
	const struct sampling *sampling = &leaks->sampling;
	struct document document = { .format = FORMAT_TEXT, .to = to };
	size_t shown = min_u64(leaks->growths.count, top ? top : DEFAULT_HOLDERS);
	document_heading(&document, true);
	document_words(&document, "Allocated in JVM %d over %s, and still strongly reachable",
		       leaks->summary.jvm.pid, phrase_duration(sampling->duration).text);
	if (leaks_are_measured(leaks))
		write_native_growth(&document, leaks->diff.accounts, diff_growth(&leaks->diff));
	document_line(&document, 0);
	document_words(&document, "about %s: %s of %s samples, one for each %s",
		       phrase_bytes(leaks->bytes).text, phrase_count(leaks->survivors.count).text,
		       phrase_count(sampling->taken).text, phrase_size(sampling->interval).text);
	if (sampling->threshold > sampling->interval)
		document_words(&document, ", thinned to one for each %s",
			       phrase_size(sampling->threshold).text);
	const struct amount *all = leaks->diff.holdings.all;
	document_line(&document, 0);
	if (leaks_are_measured(leaks))
		document_words(&document, "the reachable heap went from %s to %s in %s",
			       phrase_size(all[OLD_SIDE].size).text,
			       phrase_size(all[NEW_SIDE].size).text,
			       phrase_duration(leaks->running_time).text);
	else
		document_words(&document, "growth was not measured, since %s",
			       leaks->baseline.why_none);
	for (size_t i = 0; i < shown; i++)
		write_growth(&document, leaks, &leaks->growths.items[i], !top);
	if (shown < leaks->growths.count) {
		document_heading(&document, false);
		document_words(&document, "And %s more holders; --top lists more.",
			       phrase_count(leaks->growths.count - shown).text);
	}
	document_end(&document);
}
