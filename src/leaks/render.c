// The leaks as text, as JSON, and as collapsed stacks.
#include "base/clock.h"
#include "base/escape.h"
#include "base/phrase.h"
#include "leaks/ranking.h"
#include "leaks/recording.h"
#include "report/chain_words.h"

#define LEAKS_SCHEMA 1
#define DEFAULT_LEAKS 5
#define SHOWN_THREADS 3
#define SHOWN_GROUPS 8
#define SHOWN_STEPS 8
#define FRAMES_BELOW_SITE 3

static size_t copy_stack(const struct sampling *sampling, uint32_t stack,
			 struct frame_view to[static MAX_SAMPLED_FRAMES])
{
	const uint32_t *frames;
	size_t count = sampling_stack(sampling, stack, &frames);
	for (size_t i = 0; i < count; i++)
		to[i] = sampling->frames.items[frames[i]].view;
	return count;
}

static void write_thread(struct document *document, const struct sampling *sampling,
			 const struct leak_thread *share)
{
	const struct sampled_thread *thread = &sampling->threads.items[share->thread];
	document_line(document, 1);
	document_words(document, "%s by thread ", phrase_size(estimate_rounded(share->bytes)).text);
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

static void write_leak(struct document *document, const struct leaks *leaks,
		       const struct leak *leak, bool abridged)
{
	const struct sampling *sampling = &leaks->sampling;
	document_heading(document, false);
	document_words(
		document, "About %s (%s) in %s ", phrase_size(estimate_rounded(leak->bytes)).text,
		phrase_share(estimate_rounded(leak->bytes), estimate_rounded(leaks->bytes)).text,
		phrase_count(estimate_rounded(leak->objects)).text);
	document_name(document, leak->class);
	document_words(document, ", from %s sample%s", phrase_count(leak->member_count).text,
		       leak->member_count == 1 ? "" : "s");
	document_line(document, 0);
	document_words(document, "age: %s", phrase_duration(leak->youngest).text);
	if (leak->member_count > 1)
		document_words(document, " to %s, median %s", phrase_duration(leak->oldest).text,
			       phrase_duration(leak->median).text);
	document_line(document, 0);
	document_words(document, "allocated");
	struct frame_view frames[MAX_SAMPLED_FRAMES];
	size_t depth = copy_stack(sampling, leak->stack, frames);
	write_stack(document, 1, frames,
		    abridged ? leaks_site_depth(sampling, leak->stack) + FRAMES_BELOW_SITE : depth,
		    depth);
	for (size_t i = 0; i < min_u64(leak->threads.count, SHOWN_THREADS); i++)
		write_thread(document, sampling, &leak->threads.items[i]);
	if (leak->threads.count > SHOWN_THREADS)
		document_words(document, "; the rest by %s more",
			       phrase_count(leak->threads.count - SHOWN_THREADS).text);
	document_line(document, 0);
	document_words(document, "root: ");
	write_chain(document, 1, leak->chain, abridged ? SHOWN_STEPS : SIZE_MAX);
}

static void render_text(const struct leaks *leaks, size_t top, struct buffer *to)
{
	const struct sampling *sampling = &leaks->sampling;
	struct document document = { .format = FORMAT_TEXT, .to = to };
	size_t shown = min_u64(leaks->ranking.count, top ? top : DEFAULT_LEAKS);
	document_heading(&document, true);
	document_words(&document, "Allocated in JVM %d over %s, and still strongly reachable",
		       leaks->summary.jvm.pid, phrase_duration(sampling->duration).text);
	document_line(&document, 0);
	document_words(&document, "about %s: %s of %s samples, one for each %s",
		       phrase_size(estimate_rounded(leaks->bytes)).text,
		       phrase_count(leaks->survivors.count).text,
		       phrase_count(sampling->taken).text, phrase_size(sampling->interval).text);
	if (sampling->threshold > sampling->interval)
		document_words(&document, ", thinned to one for each %s",
			       phrase_size(sampling->threshold).text);
	for (size_t i = 0; i < shown; i++)
		write_leak(&document, leaks, &leaks->ranking.items[i], !top);
	if (shown < leaks->ranking.count) {
		document_heading(&document, false);
		document_words(&document, "And %s smaller ones; --top lists more.",
			       phrase_count(leaks->ranking.count - shown).text);
	}
	document_end(&document);
}

static void add_threads(struct json *json, const struct sampling *sampling, const struct leak *leak)
{
	json_open(json, "threads", '[');
	VECTOR_FOR_EACH (share, &leak->threads) {
		const struct sampled_thread *thread = &sampling->threads.items[share->thread];
		json_open(json, NULL, '{');
		json_text(json, "name", thread->name);
		json_integer(json, "id", thread->id);
		json_integer_or_null(json, "group", thread->group);
		json_integer(json, "samples", share->samples);
		json_integer(json, "estimated_bytes", estimate_rounded(share->bytes));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_leak(struct json *json, const struct sampling *sampling, const struct leak *leak)
{
	json_open(json, NULL, '{');
	json_text(json, "class", leak->class);
	json_integer(json, "estimated_bytes", estimate_rounded(leak->bytes));
	json_integer(json, "estimated_objects", estimate_rounded(leak->objects));
	json_integer(json, "samples", leak->member_count);
	json_open(json, "age_ms", '{');
	json_integer(json, "youngest", leak->youngest / MILLISECOND);
	json_integer(json, "median", leak->median / MILLISECOND);
	json_integer(json, "oldest", leak->oldest / MILLISECOND);
	json_close(json, '}');
	struct frame_view frames[MAX_SAMPLED_FRAMES], none = { 0 };
	size_t depth = copy_stack(sampling, leak->stack, frames),
	       site = leaks_site_depth(sampling, leak->stack);
	json_frame(json, "site", !site || !depth ? &none : &frames[site - 1]);
	json_stack(json, "stack", frames, depth);
	json_boolean(json, "stack_truncated", sampling->stack_is_cut.items[leak->stack]);
	add_threads(json, sampling, leak);
	json_chain(json, leak->chain);
	json_close(json, '}');
}

static void render_json(const struct leaks *leaks, size_t top, struct buffer *to)
{
	static const char *const selections[] = { "all", "per_thread", "filter" };
	const struct sampling *sampling = &leaks->sampling;
	const struct dump_summary *summary = &leaks->summary;
	struct json json = { .text = *to };
	json_open(&json, NULL, '{');
	json_integer(&json, "schema", LEAKS_SCHEMA);
	json_text(&json, "command", "leaks");
	json_open(&json, "jvm", '{');
	json_integer(&json, "pid", (uint64_t)summary->jvm.pid);
	json_text(&json, "main_class", summary->jvm.main_class);
	json_text(&json, "jdk", summary->jvm.release);
	json_close(&json, '}');
	json_integer(&json, "time_ms", leaks->started / MILLISECOND);
	json_integer(&json, "duration_ms", sampling->duration / MILLISECOND);
	json_integer(&json, "interval", sampling->interval);
	json_text(&json, "thread_selection", selections[sampling->selection]);
	json_text(&json, "method", METHOD_NAMES[summary->decision.method]);
	json_decimal(&json, "pause_ms", (double)summary->pauses.total / MILLISECOND);
	json_open(&json, "samples", '{');
	json_integer(&json, "taken", sampling->taken);
	json_integer(&json, "uncollected", sampling->samples.count);
	json_integer(&json, "alive", leaks->survivors.count);
	json_close(&json, '}');
	json_integer(&json, "estimated_bytes", estimate_rounded(leaks->bytes));
	json_groups(&json, sampling->groups.items, sampling->groups.count);
	json_integer(&json, "leak_count", leaks->ranking.count);
	json_open(&json, "leaks", '[');
	for (size_t i = 0; i < leaks->ranking.count && (!top || i < top); i++)
		add_leak(&json, sampling, &leaks->ranking.items[i]);
	json_close(&json, ']');
	json_close(&json, '}');
	*to = json.text;
}

static struct error *collapse(const struct leaks *leaks, const struct leak *leak,
			      const struct survivor *survivor, struct names *lines, uint32_t *ret)
{
	struct frame_view frames[MAX_SAMPLED_FRAMES];
	struct buffer line = { 0 };
	if (leaks->sampling.stack_is_cut.items[survivor->stack])
		buffer_printf(&line, "(truncated);");
	for (size_t i = copy_stack(&leaks->sampling, survivor->stack, frames); i-- > 0;) {
		escape_name(&line, frames[i].class, ";");
		buffer_printf(&line, ".");
		escape_name(&line, frames[i].method, ";");
		buffer_printf(&line, ";");
	}
	escape_name(&line, leak->class, ";");
	struct error *error = buffer_check(&line);
	if (!error)
		error = names_intern(lines, buffer_text(&line), line.size, ret);
	buffer_deinit(&line);
	return error;
}

static struct error *render_collapsed(const struct leaks *leaks, size_t top, struct buffer *to)
{
	struct names lines = { 0 };
	double *bytes = calloc(leaks->survivors.count + 1, sizeof(*bytes));
	if (!bytes)
		return error_out_of_memory();
	struct error *error = NULL;
	for (size_t i = 0; i < leaks->ranking.count && (!top || i < top); i++) {
		const struct leak *leak = &leaks->ranking.items[i];
		for (uint32_t k = 0, line = 0; k < leak->member_count && !error; k++) {
			error = collapse(leaks, leak, &leak->members[k], &lines, &line);
			bytes[line] += leak->members[k].weight;
		}
	}
	for (uint32_t line = 1; line <= lines.all.count; line++)
		buffer_printf(to, "%s %llu\n", names_text(&lines, line),
			      (unsigned long long)estimate_rounded(bytes[line]));
	names_deinit(&lines);
	free(bytes);
	return error;
}

struct error *leaks_render(struct leaks *leaks, enum format format, size_t top, struct buffer *to)
{
	if (format == FORMAT_JFR)
		TRY(recording_write(leaks, top, to));
	else if (format == FORMAT_COLLAPSED)
		TRY(render_collapsed(leaks, top, to));
	else if (format == FORMAT_JSON)
		render_json(leaks, top, to);
	else
		render_text(leaks, top, to);
	return buffer_check(to);
}
