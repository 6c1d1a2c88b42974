// The report for people, in any markup.
#include "report/render.h"

#include "base/phrase.h"
#include "view/account.h"
#include "view/chain_words.h"

#define SCREEN_LINES 56
#define MOST_DETAIL 10
#define LEAST_DETAIL 3
#define MARKDOWN_DETAIL 30
#define ERROR_FRAMES 8 // in which an error is made

struct writing {
	const struct report *report;
	struct document document;
	size_t detail;	// the most classes and frames
	bool is_screen; // so what decides nothing gives way
};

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

// The first chain gets more room than all else.
static size_t chain_lines(const struct writing *writing, bool is_first)
{
	return writing->detail == SIZE_MAX ? SIZE_MAX
	       : is_first		   ? writing->detail + MOST_DETAIL
					   : writing->detail + 2;
}

static void write_suspect(struct writing *writing, const struct suspect_view *suspect,
			  bool is_first)
{
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	bool is_several = report->abridged && suspect->like_count > 1;
	uint64_t size = is_several ? suspect->like_size : suspect->retained.size;
	document_line(document, 0);
	document_words(document, "%s (%s) retained by ", phrase_size(size).text,
		       phrase_share(size, report->diagnosis.live_size).text);
	if (suspect->count > 1)
		document_words(document, "%s instances of ", phrase_count(suspect->count).text);
	if (is_several)
		document_words(document, "%u like objects, such as %s by ", suspect->like_count,
			       phrase_size(suspect->retained.size).text);
	write_object(document, &suspect->object);
	if (suspect->count == 1)
		document_words(document, " %s", phrase_address(suspect->object.id).text);
	write_contents(document, suspect);
	if (suspect->key.object.id && suspect->like_count == 1) {
		document_line(document, 1);
		document_words(document, "under the key ");
		write_value(document, &suspect->key, false);
	}
	VECTOR_FOR_EACH (entry, &suspect->entries.largest) {
		document_line(document, 1);
		document_words(document, "%s in entry ", phrase_size(entry->retained).text);
		write_entry(document, suspect->entries.kind, entry);
	}
	if (suspect->user.thread) {
		document_line(document, 1);
		document_words(document, "thread ");
		write_user(document, &suspect->user);
	}
	if (suspect->freed_by) {
		document_line(document, 1);
		document_words(document, "clearing ");
		document_name(document, suspect->freed_by);
		document_words(document, " frees %s",
			       suspect->count > 1 || is_several ? suspect->example : "it");
	}
	document_line(document, 1);
	document_words(
		document, "%s%s%s: ",
		suspect->has_other_roots && !suspect->freed_by ? "one of several roots" : "root",
		suspect->count > 1 ? " of " : "", suspect->count > 1 ? suspect->example : "");
	write_chain(document, 2, &suspect->chain, chain_lines(writing, is_first));
}

static void write_suspects(struct writing *writing)
{
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	document_heading(document, false);
	document_words(document, "Suspects");
	size_t count = 0;
	for (const struct suspect_view *suspect = NULL;
	     count < report->suspect_limit && (suspect = next_suspect(report, suspect)); count++)
		write_suspect(writing, suspect, !count);
	if (count)
		return;
	document_line(document, 0);
	if (!report->suspects.count)
		document_words(document, "none");
	else if (diagnosis_clears_heap(&report->diagnosis))
		document_words(document,
			       "none, since the heap had room; --top lists what it holds");
	else
		document_words(document, "none of %s or more; --top lists smaller ones",
			       phrase_size(trivial_size(report)).text);
}

static void write_causes(struct writing *writing)
{
	const struct diagnosis *diagnosis = &writing->report->diagnosis;
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct cause *cause = diagnosis->causes[i];
		document_heading(&writing->document, false);
		document_words(&writing->document, "%s", cause->kind->title);
		cause->kind->write(&writing->document, cause,
				   i || writing->detail == SIZE_MAX
					   ? writing->detail
					   : writing->detail + LEAST_DETAIL);
	}
}

static void write_account(struct writing *writing)
{
	struct document *document = &writing->document;
	const struct account *account = &writing->report->diagnosis.account;
	if (!account->source)
		return;
	document_counted_heading(document, "All memory", 0, 0);
	if (document->format == FORMAT_HTML) {
		document_end(document);
		write_split_picture(account, document->to);
	}
	write_split(document, account);
	if (account->gap) {
		document_line(document, 0);
		document_words(document, "Native memory's ");
		write_owner_gap(document, account);
		document_words(document, ".");
	}
	if (account->figures[MALLOC_FAULTS]) {
		document_line(document, 0);
		document_words(document, "A part of malloc could not be read, as when a thread was "
					 "just changing it.");
	}
}

static void write_failed_thread(struct writing *writing)
{
	const struct thread_view *thread = threads_failed(&writing->report->threads);
	struct document *document = &writing->document;
	if (!thread)
		return;
	size_t first = 0;
	for (size_t i = 0; i < min_u64(thread->frame_count, ERROR_FRAMES); i++)
		if (strcmp(thread->frames[i].class, "java.lang.OutOfMemoryError") == 0)
			first = i + 1;
	document_heading(document, false);
	document_words(document, "Where it failed");
	document_line(document, 0);
	document_words(document, "thread ");
	document_name(document, thread->name);
	write_stack(document, 1, thread->frames + first, thread->frame_count - first,
		    thread->depth - first, writing->detail);
}

static void write_classes(struct writing *writing)
{
	static const char *const reasons[STRENGTH_COUNT] = {
		[SOFT] = "held only by soft references",
		[WEAK] = "held only by weak references",
		[FINAL] = "held only by finalizers",
		[PHANTOM] = "held only by phantom references",
		[UNREACHABLE] = "unreachable"
	};
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	size_t count = min_u64(report->classes.count, writing->detail);
	document_counted_heading(document, "Classes", count, report->class_total);
	document_table(document, TEXTS("objects", "shallow", "retained", "class"));
	for (size_t i = 0; i < count; i++) {
		const struct class_view *class = &report->classes.items[i];
		document_row(document,
			     TEXTS(phrase_count(class->shallow.count).text,
				   phrase_size(class->shallow.size).text,
				   phrase_size(class->retained).text),
			     0);
		document_name(document, class->name);
		if (class->retained < class->shallow.size)
			document_words(document, " (%s %s)", phrase_size(class->not_strong).text,
				       reasons[class->weakness]);
	}
}

static void write_histogram(struct document *document, const struct report *report)
{
	document_counted_heading(document, "Classes", report->classes.count, report->class_total);
	document_table(document, TEXTS("objects", "shallow", "class"));
	VECTOR_FOR_EACH (class, &report->classes) {
		document_row(document,
			     TEXTS(phrase_count(class->shallow.count).text,
				   phrase_size(class->shallow.size).text),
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
	struct threads_view threads = writing->report->threads;
	// All but the failed one are in order of size.
	size_t least = threads_failed(&threads) ? 1 : 0;
	while (writing->is_screen && threads.shown.count > least &&
	       threads.shown.items[threads.shown.count - 1].retained <
		       trivial_size(writing->report))
		threads.shown.count--;
	if (writing->is_screen && threads.shown.count == least &&
	    (!least || threads.shown.items->retained < trivial_size(writing->report)))
		return;
	document_counted_heading(&writing->document, "Threads", threads.shown.count, threads.total);
	write_thread_tree(&writing->document, &threads,
			  writing->detail > LEAST_DETAIL && !writing->is_screen);
}

static void write_roots(struct writing *writing)
{
	struct document *document = &writing->document;
	document_counted_heading(document, "Roots", 0, 0);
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

static void write_sections(struct writing *writing)
{
	const struct report *report = writing->report;
	struct document *document = &writing->document;
	if (document->format == FORMAT_HTML) {
		write_account(writing);
		document_counted_heading(document, "Retained size", 0, 0);
		document_end(document);
		write_picture(report, document->to);
	}
	write_causes(writing);
	write_suspects(writing);
	write_variety(document, &report->variety,
		      writing->detail == SIZE_MAX ? SIZE_MAX : writing->detail + LEAST_DETAIL);
	write_failed_thread(writing);
	if (report->waste.is_wanted)
		write_waste(document, &report->waste, report->by_strength[STRONG].size);
	write_classes(writing);
	write_threads(writing);
	if (!writing->is_screen)
		write_roots(writing);
	if (!writing->is_screen && document->format != FORMAT_HTML)
		write_account(writing);
}

static void write_report(const struct report *report, enum format format, size_t detail,
			 struct buffer *to)
{
	struct writing writing = { .report = report,
				   .document = { .format = format, .to = to },
				   .detail = detail,
				   .is_screen = format == FORMAT_TEXT && report->abridged };
	document_begin_page(&writing.document, "Heap of", report->file.name);
	write_opening(&writing.document, report);
	if (report->only_classes)
		write_histogram(&writing.document, report);
	else
		write_sections(&writing);
	document_end_page(&writing.document);
}

static void write_one_screen(const struct report *report, struct buffer *to)
{
	size_t start = to->size, lines = SIZE_MAX;
	size_t room = report->waste.is_wanted ? 2 * SCREEN_LINES : SCREEN_LINES;
	for (size_t detail = MOST_DETAIL; detail >= LEAST_DETAIL && lines > room; detail--) {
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
