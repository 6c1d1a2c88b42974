// The report for people, in any markup.
#include "report/render.h"

#include <time.h>

#include "base/phrase.h"
#include "report/chain_words.h"

#define SCREEN_LINES 56
#define MOST_DETAIL 10
#define LEAST_DETAIL 3
#define MARKDOWN_DETAIL 30
#define TEXTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct writing {
	const struct report *report;
	struct document document;
	size_t detail; // the most classes, steps of a chain, and frames
};

static void write_summary(struct writing *writing)
{
	static const char *const holders[] = { [SOFT] = "soft references",
					       [WEAK] = "weak references",
					       [FINAL] = "finalizers",
					       [PHANTOM] = "phantom references" };
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	document_heading(document, true);
	document_words(document, "Heap of ");
	document_name(document, report->source);
	char when[32];
	struct tm parts;
	if (gmtime_r(&(time_t){ (time_t)(report->time / 1000) }, &parts) &&
	    strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S UTC", &parts))
		document_words(document, ", %s", when);
	if (report->truncated) {
		document_line(document, 0);
		document_words(document,
			       "PARTIAL: the dump is truncated at offset %llu, so objects and "
			       "roots are missing",
			       (unsigned long long)report->file_size);
	}
	document_line(document, 0);
	document_words(document, "%s in %s objects and classes%s; %s strongly reachable",
		       phrase_size(report->all.size).text, phrase_count(report->all.count).text,
		       report->exact_sizes ? "" : " (sizes are estimated)",
		       phrase_size(report->by_strength[STRONG].size).text);
	if (report->by_strength[UNREACHABLE].count)
		document_words(document, ", %s unreachable",
			       phrase_size(report->by_strength[UNREACHABLE].size).text);
	bool first = true;
	for (enum strength strength = SOFT; strength <= PHANTOM; strength++) {
		if (!report->by_strength[strength].count)
			continue;
		if (first)
			document_line(document, 0);
		document_words(document, "%s%s: %s", first ? "held only by " : "; by ",
			       holders[strength],
			       phrase_size(report->by_strength[strength].size).text);
		first = false;
	}
}

static void write_contents(struct document *document, const struct suspect_view *suspect)
{
	if (suspect->retained.count == suspect->count)
		return;
	document_line(document, 1);
	for (size_t i = 0; i < SUSPECT_CONTENTS; i++) {
		const struct class_view *class = &suspect->contents[i];
		if (!class->shallow.count ||
		    (i && class->shallow.size < suspect->retained.size / 10))
			break;
		document_words(document, "%s%s in %s ", i ? ", " : "mostly ",
			       phrase_size(class->shallow.size).text,
			       phrase_count(class->shallow.count).text);
		document_name(document, class->name);
	}
}

static void write_suspects(struct writing *writing)
{
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	document_heading(document, false);
	document_words(document, "Suspects");
	VECTOR_FOR_EACH (suspect, &report->suspects) {
		document_line(document, 0);
		document_words(
			document, "%s (%s) retained by ", phrase_size(suspect->retained.size).text,
			phrase_share(suspect->retained.size, report->by_strength[STRONG].size)
				.text);
		if (suspect->count > 1)
			document_words(document, "%s instances of ",
				       phrase_count(suspect->count).text);
		document_name(document, suspect->object.class);
		if (suspect->count == 1)
			document_words(document, " %s", phrase_address(suspect->object.id).text);
		write_contents(document, suspect);
		document_line(document, 1);
		document_words(document, "%s",
			       suspect->count > 1 ? "root of the largest: " : "root: ");
		write_chain(document, 2, &suspect->chain, writing->detail);
	}
	if (!report->suspects.count) {
		document_line(document, 0);
		document_words(document, "none");
	}
}

static void write_heading(struct document *document, const char *title, size_t shown, size_t total)
{
	document_heading(document, false);
	document_words(document, "%s", title);
	if (shown < total)
		document_words(document, " (%s of %s)", phrase_count(shown).text,
			       phrase_count(total).text);
}

static void write_classes(struct writing *writing)
{
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	size_t count = min_u64(report->classes.count, writing->detail);
	write_heading(document, "Classes", count, report->class_total);
	document_table(document, TEXTS("objects", "shallow", "retained", "class"));
	for (size_t i = 0; i < count; i++) {
		const struct class_view *class = &report->classes.items[i];
		document_row(document,
			     TEXTS(phrase_count(class->shallow.count).text,
				   phrase_size(class->shallow.size).text,
				   phrase_size(class->retained).text),
			     0);
		document_name(document, class->name);
	}
}

static void write_group(struct document *document, const struct threads_view *threads,
			uint32_t number, unsigned *ret_depth)
{
	const struct group_view *group = &threads->groups.items[number - 1];
	*ret_depth = 0;
	for (uint32_t above = group->parent; above && *ret_depth < MAX_INDENT;
	     above = threads->groups.items[above - 1].parent)
		++*ret_depth;
	document_row(document, TEXTS(""), *ret_depth);
	document_words(document, "group ");
	document_name(document, group->name);
	if (group->parent)
		document_words(document, " (id %u, parent %u)", number, group->parent);
	else
		document_words(document, " (id %u)", number);
	++*ret_depth;
}

static void write_thread_tree(struct document *document, const struct threads_view *threads,
			      bool with_empty_groups)
{
	// Each key is a thread's group and its rank; those without a group come first.
	u64_vector order = { 0 };
	if (!VECTOR_RESERVE(&order, threads->shown.count + 1) || !order.items) {
		document->to->failed = true;
		return;
	}
	for (; order.count < threads->shown.count; order.count++)
		order.items[order.count] =
			(uint64_t)threads->shown.items[order.count].group << 32 | order.count;
	VECTOR_SORT(&order, compare_u64);
	document_table(document, TEXTS("retained", "thread"));
	uint32_t group = 0;
	unsigned depth = 0;
	VECTOR_FOR_EACH (key, &order) {
		const struct thread_view *thread = &threads->shown.items[(uint32_t)*key];
		while (group < thread->group)
			if (++group == thread->group || with_empty_groups)
				write_group(document, threads, group, &depth);
		document_row(document, TEXTS(phrase_size(thread->retained).text), depth);
		document_name(document, thread->name);
		document_words(document, "%s", thread->failed ? " (ran out of memory)" : "");
	}
	VECTOR_FREE(&order);
}

static void write_threads(struct writing *writing)
{
	const struct threads_view *threads = &writing->report->threads;
	struct document *document = &writing->document;
	write_heading(document, "Threads", threads->shown.count, threads->total);
	write_thread_tree(document, threads, writing->detail > LEAST_DETAIL);
	const struct thread_view *first = threads->shown.items;
	if (!threads->shown.count || !first->failed)
		return;
	document_line(document, 0);
	document_words(document, "thread ");
	document_name(document, first->name);
	document_words(document, " ran out of memory");
	write_stack(document, 1, first->frames, min_u64(first->frame_count, writing->detail),
		    first->depth);
}

static void write_roots(struct writing *writing)
{
	struct document *document = &writing->document;
	write_heading(document, "Roots", 0, 0);
	document_table(document, TEXTS("roots", "retained", "kind"));
	for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
		struct amount amount = writing->report->by_root[kind];
		if (!amount.count)
			continue;
		document_row(document,
			     TEXTS(phrase_count(amount.count).text, phrase_size(amount.size).text),
			     0);
		document_words(document, "%s", ROOT_WORDS[kind]);
	}
}

static void write_report(const struct report *report, enum format format, size_t detail,
			 struct buffer *to)
{
	struct writing writing = { .report = report,
				   .document = { .format = format, .to = to },
				   .detail = detail };
	if (format == FORMAT_HTML)
		page_begin(report, to);
	write_summary(&writing);
	write_suspects(&writing);
	if (format == FORMAT_HTML) {
		write_heading(&writing.document, "Retained size", 0, 0);
		document_end(&writing.document);
		page_picture(report, to);
	}
	write_classes(&writing);
	write_threads(&writing);
	write_roots(&writing);
	document_end(&writing.document);
	if (format == FORMAT_HTML)
		page_end(to);
}

static void write_one_screen(const struct report *report, struct buffer *to)
{
	size_t start = to->size, lines = SIZE_MAX;
	for (size_t detail = MOST_DETAIL; detail >= LEAST_DETAIL && lines > SCREEN_LINES;
	     detail--) {
		to->size = start;
		write_report(report, FORMAT_TEXT, detail, to);
		lines = 0;
		for (size_t i = start; i < to->size; i++)
			lines += to->bytes[i] == '\n';
	}
}

struct error *report_render(const struct report *report, enum format format, struct buffer *to)
{
	if (format == FORMAT_JSON)
		render_json(report, to);
	else if (format == FORMAT_TEXT && report->abridged)
		write_one_screen(report, to);
	else
		write_report(report, format,
			     format == FORMAT_MARKDOWN && report->abridged ? MARKDOWN_DETAIL
									   : SIZE_MAX,
			     to);
	return buffer_check(to);
}
