#include "cli/incidents.h"

#include <stdio.h>

#include "cli/messages.h"
#include "cli/summary.h"

static void describe_crossing(struct buffer *to, const struct crossing *crossing)
{
	if (crossing->kind == METRIC_HEAP)
		buffer_printf(to, "crossed --at-heap: %s", phrase_size(crossing->level.used).text);
	else
		buffer_printf(to, "%s --at-memory: %s",
			      crossing->is_early ? "is growing fast towards" : "crossed",
			      phrase_size(crossing->level.used).text);
	if (crossing->level.limit)
		buffer_printf(to, " of %s", phrase_size(crossing->level.limit).text);
}

static void describe_ending(struct buffer *to, const struct ending *ending)
{
	if (ending->kind == ENDING_OUT_OF_MEMORY)
		buffer_printf(to, "was killed by the kernel for lack of memory");
	else if (ending->kind == ENDING_SIGNALLED)
		buffer_printf(to, "was ended by signal %d (%s)", ending->number,
			      strsignal(ending->number));
	else if (ending->kind == ENDING_EXITED && ending->number >= 0)
		buffer_printf(to, "exited with status %d", ending->number);
	else
		buffer_printf(to, ending->kind == ENDING_EXITED ? "has exited" : "has ended");
}

static void describe(struct buffer *to, const struct dump_summary *summary)
{
	if (summary->event.happened)
		buffer_printf(to, "ran out of memory: %s", summary_oom_message(summary));
	else if (summary->crossing.happened)
		describe_crossing(to, &summary->crossing);
	else
		describe_ending(to, &summary->ending);
}

const char *incident_class(const struct vm_identity *jvm)
{
	return *jvm->main_class ? jvm->main_class : "no main class";
}

static struct phrase phrase_known(uint64_t size, const char *otherwise)
{
	struct phrase phrase = phrase_size(size);
	if (!size)
		snprintf(phrase.text, sizeof(phrase.text), "%s", otherwise);
	return phrase;
}

static void print_kill(const struct options *options, const struct ending *ending)
{
	message_line("  last     heap %s, resident %s, limit %s",
		     phrase_known(ending->heap_used, "unknown").text,
		     phrase_known(ending->resident, "unknown").text,
		     phrase_known(ending->limit, "none that we can see").text);
	const struct rough_split *split = &ending->split;
	if (split->own)
		message_line("  charged  the JVM %s, other processes %s, tmpfs %s, the kernel %s",
			     phrase_size(split->own).text,
			     phrase_size(split->charges[CHARGE_PROCESSES]).text,
			     phrase_size(split->charges[CHARGE_TMPFS]).text,
			     phrase_size(split->charges[CHARGE_KERNEL]).text);
	if (!threshold_is_on(options->thresholds.at[METRIC_MEMORY]))
		message_line("  remedy   --at-memory %s would have dumped it before that",
			     ending->limit ? "90%" : "SIZE");
}

void incident_print(const struct options *options, const struct dump_summary *summary)
{
	const struct vm_identity *jvm = &summary->jvm;
	struct buffer what = { 0 };
	describe(&what, summary);
	message_line("heapdump: JVM %d (%s, JDK %s) %s", jvm->pid, incident_class(jvm),
		     *jvm->release ? jvm->release : "unknown", buffer_text(&what));
	buffer_deinit(&what);
	if (summary->done) {
		message_line("  file     %s", summary->file);
		summary_print(summary, options->quiet);
	} else if (summary->status != EXIT_DONE) {
		message_line("  no dump  %s", summary->cause);
	}
	if (!summary->done && *summary->remedy)
		message_line("  remedy   %s", summary->remedy);
	if (summary->ending.kind == ENDING_OUT_OF_MEMORY)
		print_kill(options, &summary->ending);
	else if (summary->event.happened && summary->ending.kind == ENDING_SIGNALLED)
		message_line("  killed   as --kill asks");
}

void incident_announce(const struct dump_summary *summary)
{
	const struct vm_identity *jvm = &summary->jvm;
	struct buffer what = { 0 };
	describe(&what, summary);
	if (summary->done)
		message_line("heapdump: wrote %s, since JVM %d (%s) %s", summary->file, jvm->pid,
			     incident_class(jvm), buffer_text(&what));
	else
		message_line("heapdump: %sJVM %d (%s) %s",
			     summary->status ? "no dump, though " : "", jvm->pid,
			     incident_class(jvm), buffer_text(&what));
	buffer_deinit(&what);
}
