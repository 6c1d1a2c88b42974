// The first lines of a report for people.
#include "hprof/facts.h"
#include "model/thread_name.h"
#include "report/render.h"
#include "view/account.h"

#define TRIVIAL_SHARE 100 // one part in so many
#define HARMLESS_SHARE 20 // the same after an error
#define NEVER_TRIVIAL_BESIDE_LIMIT (4 * MIB)

uint64_t trivial_size(const struct report *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	if (diagnosis->failure.happened)
		return max_u64(diagnosis->facts.figures[HEAP_LIMIT], diagnosis->live_size) /
		       HARMLESS_SHARE;
	return max_u64(diagnosis->live_size / TRIVIAL_SHARE,
		       min_u64(diagnosis->facts.figures[HEAP_LIMIT] / TRIVIAL_SHARE,
			       NEVER_TRIVIAL_BESIDE_LIMIT));
}

static bool is_shown(const struct report *report, const struct suspect_view *suspect)
{
	return suspect->like_count && !suspect->is_of_vm &&
	       suspect->like_size >= trivial_size(report) &&
	       !diagnosis_clears_heap(&report->diagnosis);
}

static bool ranks_before(const struct suspect_view *suspect, const struct suspect_view *other)
{
	return suspect->like_size != other->like_size ? suspect->like_size > other->like_size
						      : suspect < other;
}

const struct suspect_view *next_suspect(const struct report *report,
					const struct suspect_view *previous)
{
	const suspect_views *all = &report->suspects;
	size_t index = previous ? (size_t)(previous - all->items) + 1 : 0;
	if (!report->abridged)
		return index < all->count ? &all->items[index] : NULL;
	const struct suspect_view *next = NULL;
	VECTOR_FOR_EACH (suspect, all)
		if (is_shown(report, suspect) && (!previous || ranks_before(previous, suspect)) &&
		    (!next || ranks_before(suspect, next)))
			next = suspect;
	return next;
}

static void write_place(struct document *document, const struct thread_view *thread)
{
	const struct frame_view *place = frames_find_place(thread->frames, thread->frame_count);
	if (!place)
		return;
	document_words(document, ", at ");
	write_frame(document, place);
}

static void write_use(struct document *document, const struct diagnosis *diagnosis)
{
	const uint64_t *figures = diagnosis->facts.figures;
	const struct {
		uint64_t used, limit;
	} uses[OOM_KIND_COUNT] = {
		[OOM_HEAP] = { diagnosis_occupied(diagnosis), figures[HEAP_LIMIT] },
		[OOM_METASPACE] = { figures[METASPACE_USED], figures[METASPACE_LIMIT] },
		[OOM_DIRECT] = { figures[DIRECT_USED], figures[DIRECT_LIMIT] },
	};
	uint64_t used = uses[diagnosis->failure.kind].used,
		 limit = uses[diagnosis->failure.kind].limit;
	if (limit && used)
		document_words(document, " %s were in use, and the limit is %s.",
			       phrase_size(used).text, phrase_size(limit).text);
	else if (limit)
		document_words(document, " The limit is %s.", phrase_size(limit).text);
}

static void write_failure(struct document *document, const struct report *report)
{
	static const char *const resources[OOM_KIND_COUNT] = { "heap", "Metaspace", "direct memory",
							       "native threads" };
	const struct diagnosis *diagnosis = &report->diagnosis;
	const struct failure *failure = &diagnosis->failure;
	const struct thread_view *thread = threads_failed(&report->threads);
	document_line(document, 0);
	document_words(document, "%s", thread ? "Thread " : "The JVM");
	if (thread)
		document_name(document, thread->name);
	document_words(document, " ran out of %s",
		       failure->kind_is_known && !failure->kind_is_inferred
			       ? resources[failure->kind]
			       : "memory");
	if (*diagnosis->facts.message &&
	    strcmp(diagnosis->facts.message, resources[failure->kind]) != 0) {
		document_words(document, " (");
		document_name(document, diagnosis->facts.message);
		document_words(document, ")");
	}
	if (thread)
		write_place(document, thread);
	document_words(document, ".%s",
		       failure->kind_is_inferred
			       ? " It was making a class, so probably Metaspace ran out."
			       : "");
	// The space for class pointers has a limit of its own.
	if (failure->kind_is_known && !strstr(diagnosis->facts.message, "class space"))
		write_use(document, diagnosis);
	if (!failure_is(failure, OOM_HEAP) || !diagnosis_heap_has_room(diagnosis) ||
	    report->file.truncated)
		return;
	document_line(document, 0);
	document_words(document, "The heap was not full, so it asked for too much at once; look at "
				 "the size of what that code allocates.");
}

void write_user(struct document *document, const struct user_view *user)
{
	document_name(document, user->thread);
	document_words(document, " has it in a local variable of ");
	write_frame(document, &user->frame);
	if (user->place.class == user->frame.class)
		return;
	document_words(document, ", called from ");
	write_frame(document, &user->place);
}

static void write_main_suspect(struct document *document, const struct suspect_view *suspect)
{
	document_line(document, 0);
	document_words(document, "%s of the heap are in ", phrase_size(suspect->like_size).text);
	if (suspect->object.is_cache && suspect->like_count == 1 && suspect->chain.owner) {
		document_words(document, "the cache ");
		write_owner(document, &suspect->chain);
		document_words(document, " (%s entries).",
			       phrase_count(suspect->object.elements).text);
		return;
	}
	if (suspect->count > 1 || suspect->like_count > 1) {
		document_words(document, "%s instances of ",
			       phrase_count((uint64_t)suspect->count * suspect->like_count).text);
		document_name(document, suspect->object.class);
	} else {
		document_words(document, "one ");
		write_object(document, &suspect->object);
	}
	if (suspect->count > 1)
		document_words(document, ", %s of them held by ", suspect->example);
	else
		document_words(document, ", held by ");
	write_owner(document, &suspect->chain);
	document_words(document, ".");
	if (!suspect->user.thread)
		return;
	document_line(document, 0);
	document_words(document, "Thread ");
	write_user(document, &suspect->user);
	document_words(document, ".");
}

void write_diagnosis(struct document *document, const struct report *report)
{
	const struct diagnosis *diagnosis = &report->diagnosis;
	if (diagnosis->failure.happened)
		write_failure(document, report);
	uint64_t explained = 0;
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct cause *cause = diagnosis->causes[i];
		if (cause->is_minor)
			continue;
		document_line(document, 0);
		cause->kind->sum_up(document, cause);
		explained = cause->explains && !diagnosis_heap_is_short(diagnosis)
				    ? UINT64_MAX
				    : max_u64(explained, cause->heap_size);
	}
	// A suspect of less than a fifth would be blamed for what it has not done.
	const struct suspect_view *suspect = next_suspect(report, NULL);
	uint64_t whole = failure_is(&diagnosis->failure, OOM_HEAP)
				 ? diagnosis->facts.figures[HEAP_LIMIT]
				 : 0;
	if (suspect && !suspect->is_of_vm && suspect->like_size / 5 * 4 > explained &&
	    suspect->like_size >= max_u64(max_u64(whole, diagnosis->live_size) / 5, MIB))
		write_main_suspect(document, suspect);
}

static void write_title(struct document *document, const struct report *report)
{
	document_heading(document, true);
	document_words(document, "Heap of ");
	write_file_name(document, &report->file);
	write_file_faults(document, &report->file);
	if (!report->only_classes)
		return;
	document_line(document, 0);
	document_words(document,
		       "PARTIAL: this is only a class histogram, since %s. It has no diagnosis, "
		       "retained sizes, suspects, chains, threads or waste, and counts unreachable "
		       "objects too.",
		       report->only_classes->cause);
}

static void write_figures(struct document *document, const struct diagnosis *diagnosis)
{
	const struct jvm_facts *facts = &diagnosis->facts;
	static const struct {
		const char *name, *limit_name;
		enum jvm_figure used, limit;
	} pairs[] = {
		{ "heap", "limit", HEAP_USED, HEAP_LIMIT },
		{ "Metaspace", "limit", METASPACE_USED, METASPACE_LIMIT },
		{ "direct", "limit", DIRECT_USED, DIRECT_LIMIT },
		{ "resident", "cgroup's limit", RESIDENT_SIZE, CGROUP_LIMIT },
	};
	if (!*facts->jdk)
		return;
	document_line(document, 0);
	document_words(document, "JDK ");
	document_name(document, facts->jdk);
	if (*facts->collector) {
		document_words(document, ", ");
		document_name(document, facts->collector);
	}
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		uint64_t used = facts->figures[pairs[i].used],
			 limit = facts->figures[pairs[i].limit];
		if ((used < MIB && pairs[i].used == DIRECT_USED) ||
		    (diagnosis->account.source && pairs[i].used == RESIDENT_SIZE))
			continue;
		if (used)
			document_words(document, "; %s %s", pairs[i].name, phrase_size(used).text);
		if (used && limit)
			document_words(document, " (%s %s)", pairs[i].limit_name,
				       phrase_size(limit).text);
		else if (limit)
			document_words(document, "; %s %s %s", pairs[i].name, pairs[i].limit_name,
				       phrase_size(limit).text);
	}
}

static void write_memory(struct document *document, const struct diagnosis *diagnosis)
{
	const struct account *account = &diagnosis->account;
	const struct crossing *crossing = &diagnosis->facts.crossing;
	uint64_t limit = diagnosis->facts.figures[CGROUP_LIMIT];
	if (account->source)
		write_split_line(document, account);
	if (account->source && limit) {
		document_line(document, 0);
		document_words(
			document,
			"cgroup's limit %s, charged %s: that leaves out the %s of mapped files, "
			"and has %s beside the JVM",
			phrase_size(limit).text, phrase_size(account_charged(account)).text,
			phrase_size(account->resident[MEMORY_FILES]).text,
			phrase_size(account_other_charges(account)).text);
	}
	if (!crossing->happened)
		return;
	document_line(document, 0);
	document_words(document, "dumped for --at-%s, at %s%s", THRESHOLD_KEYS[crossing->kind],
		       phrase_size(crossing->level.used).text,
		       crossing->is_early ? " and growing fast" : "");
}

static void explain_masks(struct document *document, const struct report *report)
{
	bool has_mask = false;
	VECTOR_FOR_EACH (thread, &report->threads.shown)
		has_mask |= (thread->failed || thread->retained >= trivial_size(report)) &&
			    strchr(thread->name, THREAD_NAME_MASK);
	if (!has_mask || report->has_whole_names)
		return;
	document_line(document, 0);
	document_name(document, (char[]){ THREAD_NAME_MASK, 0 });
	document_words(document, " in a thread's name hides what may be private; --values shows it "
				 "unless the dump is redacted");
}

void write_opening(struct document *document, const struct report *report)
{
	static const char *const holders[] = { [SOFT] = "soft references",
					       [WEAK] = "weak references",
					       [FINAL] = "finalizers",
					       [PHANTOM] = "phantom references" };
	write_title(document, report);
	write_diagnosis(document, report);
	document_aside(document);
	write_figures(document, &report->diagnosis);
	write_memory(document, &report->diagnosis);
	document_line(document, 0);
	document_words(document, "%s in %s objects and classes%s",
		       phrase_size(report->all.size).text, phrase_count(report->all.count).text,
		       report->file.exact_sizes ? "" : " (sizes are estimated)");
	if (!report->only_classes)
		document_words(document, "; %s strongly reachable",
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
	explain_masks(document, report);
}
