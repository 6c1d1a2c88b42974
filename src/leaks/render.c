// The leaks as JSON and as collapsed stacks.
#include "base/clock.h"
#include "base/escape.h"
#include "diff/native.h"
#include "leaks/ranking.h"
#include "leaks/recording.h"
#include "leaks/text.h"
#include "view/chain_words.h"

#define LEAKS_SCHEMA 1

static void add_threads(struct json *json, const struct sampling *sampling, const struct leak *leak)
{
	json_open(json, "threads", '[');
	VECTOR_FOR_EACH (share, &leak->threads) {
		const struct sampled_thread *thread = &sampling->threads.items[share->thread];
		json_open(json, NULL, '{');
		json_text(json, "name", thread->name);
		json_unsigned(json, "id", thread->id);
		json_unsigned_or_null(json, "group", thread->group);
		json_unsigned(json, "samples", share->samples);
		json_unsigned(json, "estimated_bytes", estimate_rounded(share->bytes));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_leak(struct json *json, const struct sampling *sampling, const struct leak *leak)
{
	json_open(json, NULL, '{');
	json_text(json, "class", leak->class);
	json_unsigned(json, "estimated_bytes", estimate_rounded(leak->bytes));
	json_unsigned(json, "estimated_objects", estimate_rounded(leak->objects));
	json_unsigned(json, "samples", leak->member_count);
	json_open(json, "age_ms", '{');
	json_unsigned(json, "youngest", leak->youngest / MILLISECOND);
	json_unsigned(json, "median", leak->median / MILLISECOND);
	json_unsigned(json, "oldest", leak->oldest / MILLISECOND);
	json_close(json, '}');
	struct frame_view frames[MAX_SAMPLED_FRAMES], none = { 0 };
	size_t depth = sampling_copy_stack(sampling, leak->stack, frames),
	       site = leaks_site_depth(sampling, leak->stack);
	json_frame(json, "site", !site || !depth ? &none : &frames[site - 1]);
	json_stack(json, "stack", frames, depth);
	json_flag(json, "stack_truncated", sampling->stack_is_cut.items[leak->stack]);
	add_threads(json, sampling, leak);
	json_chain(json, leak->chain);
	json_close(json, '}');
}

static void add_measured(struct json *json, const struct leaks *leaks, const struct amount *amounts)
{
	if (!json_open_if(json, "measured", leaks_are_measured(leaks)))
		return;
	json_amounts(json, amounts);
	json_close(json, '}');
}

static void add_baseline(struct json *json, const struct leaks *leaks)
{
	const struct baseline *baseline = &leaks->baseline;
	if (json_open_if(json, "first_snapshot", baseline->method != METHOD_AUTO)) {
		json_text(json, "method", METHOD_NAMES[baseline->method]);
		json_decimal(json, "pause_ms", (double)baseline->pauses.total / MILLISECOND);
		json_close(json, '}');
	}
	add_measured(json, leaks, leaks->diff.holdings.all);
	json_unsigned_if(json, "measured_ms", leaks_are_measured(leaks),
			 leaks->running_time / MILLISECOND);
	json_native_changes(json, leaks->diff.accounts);
	json_text(json, "why_unmeasured", baseline->why_none);
}

static void add_growth(struct json *json, const struct leaks *leaks, const struct growth *growth)
{
	static const char *const trends[] = {
		[TREND_UNMEASURED] = "unknown", [TREND_GROWING] = "growing",
		[TREND_TURNOVER] = "turnover",	[TREND_SLIGHT] = "unknown",
		[TREND_STOPPED] = "stopped",	[TREND_RECENT] = "unknown",
		[TREND_APPEARED] = "unknown"
	};
	json_open(json, NULL, '{');
	json_text(json, "owner", growth->chain->owner);
	json_text(json, "trend", trends[growth->trend]);
	json_unsigned(json, "bytes_per_minute", estimate_rounded(growth->bytes_per_minute));
	add_measured(json, leaks, growth->amounts);
	json_unsigned(json, "estimated_bytes", estimate_rounded(growth->bytes.value));
	json_unsigned(json, "least_bytes", estimate_rounded(growth->bytes.low));
	json_unsigned(json, "most_bytes", estimate_rounded(growth->bytes.high));
	json_unsigned(json, "samples", growth->samples);
	struct frame_view frames[MAX_SAMPLED_FRAMES], none = { 0 };
	size_t depth =
		growth->samples ? sampling_copy_stack(&leaks->sampling, growth->stack, frames) : 0;
	json_frame(json, "caller", growth->caller < depth ? &frames[growth->caller] : &none);
	json_open(json, "leaks", '[');
	VECTOR_FOR_EACH (part, &growth->parts)
		json_unsigned(json, NULL, part->leak);
	json_close(json, ']');
	json_chain(json, growth->chain);
	json_close(json, '}');
}

static void render_json(const struct leaks *leaks, size_t top, struct buffer *to)
{
	static const char *const selections[] = { "all", "per_thread", "filter" };
	const struct sampling *sampling = &leaks->sampling;
	const struct dump_summary *summary = &leaks->summary;
	struct json json = { .text = *to };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", LEAKS_SCHEMA);
	json_text(&json, "command", "leaks");
	json_open(&json, "jvm", '{');
	json_unsigned(&json, "pid", (uint64_t)summary->jvm.pid);
	json_text(&json, "main_class", summary->jvm.main_class);
	json_text(&json, "jdk", summary->jvm.release);
	json_close(&json, '}');
	json_unsigned(&json, "time_ms", leaks->started / MILLISECOND);
	json_unsigned(&json, "duration_ms", sampling->duration / MILLISECOND);
	json_unsigned(&json, "interval", sampling->interval);
	json_text(&json, "thread_selection", selections[sampling->selection]);
	json_text(&json, "method", METHOD_NAMES[summary->decision.method]);
	json_decimal(&json, "pause_ms", (double)summary->pauses.total / MILLISECOND);
	add_baseline(&json, leaks);
	json_open(&json, "samples", '{');
	json_unsigned(&json, "taken", sampling->taken);
	json_unsigned(&json, "uncollected", sampling->samples.count);
	json_unsigned(&json, "alive", leaks->survivors.count);
	json_close(&json, '}');
	json_unsigned(&json, "estimated_bytes", estimate_rounded(leaks->bytes));
	json_groups(&json, sampling->groups.items, sampling->groups.count);
	json_unsigned(&json, "holder_count", leaks->growths.count);
	json_open(&json, "holders", '[');
	for (size_t i = 0; i < leaks->growths.count && (!top || i < top); i++)
		add_growth(&json, leaks, &leaks->growths.items[i]);
	json_close(&json, ']');
	json_unsigned(&json, "leak_count", leaks->ranking.count);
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
	for (size_t i = sampling_copy_stack(&leaks->sampling, survivor->stack, frames); i-- > 0;) {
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
		leaks_write_text(leaks, top, to);
	return buffer_check(to);
}
