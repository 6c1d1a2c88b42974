#include "cli/session.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/editor.h"
#include "cli/indexes.h"
#include "cli/messages.h"
#include "cli/options/choices.h"
#include "cli/progress.h"
#include "cli/signals.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct error *session_settle(struct options *options, bool has_other_questions, unsigned formats,
			     const char *stems[static 2])
{
	const char *verb = options->command->name;
	TRY(heaps_choose(options));
	const char *input = options->report.input;
	bool has_questions = *options->words || has_other_questions;
	if (!has_questions && input && strcmp(input, "-") == 0)
		return error_with_remedy(
			error_create(EXIT_USAGE, NULL, "there is nothing to %s", verb),
			"name a dump or a JVM with -p, and then %s", options->command->questions);
	if (!has_questions && options->dump.path && strcmp(options->dump.path, "-") != 0)
		return error_with_remedy(
			error_create(EXIT_USAGE, NULL,
				     "-o goes only with questions on the command line"),
			"name what to %s after the dump, or leave out -o", verb);
	TRY(choose_source(options, false));
	return choose_text(options, formats, stems[!input]);
}

static struct error *open_heap(struct session *session)
{
	const struct options *options = session->options;
	const char *verb = options->command->name;
	TRY(heaps_open(options, options->report.input,
		       (struct heap_needs){ .values = true, .whole_graph = true }, verb,
		       &session->reporting.cancel, &session->source));
	struct heap_options loading =
		heaps_claim_memory(options, &session->reporting.cancel, false);
	struct progress_line line = progress_start(options);
	progress_say(&line, "analysing");
	struct error *error =
		inspection_open(&session->inspection, &session->source.input, &loading);
	progress_erase(&line);
	if (error)
		return error_with_context(error, "cannot %s %s", verb, session->source.input.name);
	heaps_warn(&session->inspection.file);
	return NULL;
}

static void keep_index(struct session *session)
{
	struct kept_index kept = { 0 };
	if (session->options->report.input)
		inspection_keep(&session->inspection, &kept);
	indexes_announce(session->options, &kept);
}

struct error *session_run(const struct options *options,
			  struct error *(*work)(struct session *session), int *exit_status)
{
	struct session session = { options, .inspection = { .format = options->report.format,
							    .top = options->report.top } };
	signals_install();
	TRY(reporting_open(options, options->report.path, &session.reporting));
	session.reporting.result = "whole answer";
	struct error *error = open_heap(&session);
	bool is_open = !error;
	if (!error)
		error = work(&session);
	if (!error)
		error = reporting_emit(&session.reporting, &(struct buffer){ 0 });
	if (is_open)
		keep_index(&session); // also after a slip in the question
	if (!error)
		error = heaps_check_whole(&session.inspection.file, "view of");
	*exit_status = session.has_failed ? EXIT_FAILED : EXIT_DONE;
	inspection_close(&session.inspection);
	heaps_close(&session.source);
	reporting_close(&session.reporting);
	return error;
}

void session_refuse(struct session *session, const struct error *error)
{
	message_error(error);
	session->has_failed = true;
}

static struct error *write_part(void *context, const struct buffer *part)
{
	TRY(buffer_check(part));
	return reporting_write(context, part);
}

struct text_sink session_sink(struct session *session)
{
	return (struct text_sink){ write_part, &session->reporting };
}

// Any kind of line end reads as a newline.
static int read_character(void)
{
	int character = getchar();
	if (character != '\r')
		return character;
	if ((character = getchar()) != '\n')
		ungetc(character, stdin);
	return '\n';
}

bool session_read_line(size_t longest, struct buffer *to)
{
	int character;
	bool has_any = false;
	while (!signals_came() && (character = read_character()) != EOF) {
		has_any = true;
		if (to->size <= longest || character == '\n')
			buffer_append(to, &(uint8_t){ character ? (uint8_t)character : '?' }, 1);
		if (character == '\n')
			break;
	}
	return has_any && !signals_came();
}

// Such a word needs no semicolon.
static bool says(struct buffer *text, const char *word)
{
	const char *start = buffer_text(text) + strspn(buffer_text(text), " \t\r\n.");
	return text_starts_with(start, word) &&
	       !start[strlen(word) + strspn(start + strlen(word), " \t\r\n;")];
}

// False at the end of the input, where `to` may still have a question.
static bool read_question(const struct dialogue *dialogue, bool is_terminal, struct buffer *to)
{
	for (;;) {
		size_t line = to->size;
		if (!(is_terminal ? editor_read(to->size ? "   ...> " : dialogue->prompt, to)
				  : session_read_line(dialogue->longest, to)))
			return false;
		if (!dialogue->is_complete || to->failed || to->size > dialogue->longest ||
		    (strchr(buffer_text(to) + line, ';') &&
		     dialogue->is_complete(buffer_text(to))) ||
		    says(to, "") || says(to, "help") || says(to, "quit") || says(to, "exit"))
			return true;
	}
}

static struct error *take_question(struct session *session, const struct dialogue *dialogue,
				   struct buffer *text)
{
	TRY(buffer_check(text));
	if (text->size > 1 && (text->bytes[0] | text->bytes[1]) == 0xff &&
	    (text->bytes[0] & text->bytes[1]) == 0xfe)
		return error_create(EXIT_FAILED, "save it as UTF-8",
				    "standard input is in UTF-16, as PowerShell writes it");
	if (says(text, "help")) {
		for (const char *line = session->options->command->details; *line;
		     line = text_next_line(line))
			message_line("%.*s", (int)strcspn(line, "\n"), line);
		return NULL;
	}
	char *question = (char *)buffer_text(text);
	question = text_trim(question + (text_starts_with(question, BYTE_ORDER_MARK) ? 3 : 0));
	session->reporting.started = clock_now();
	return *question ? dialogue->answer(session, question) : NULL;
}

static bool goes_on_after_signal(bool is_terminal)
{
	return is_terminal && signals_take_interrupt() && !signals_came();
}

// On a terminal, Ctrl-C ends only the line or the question.
struct error *session_converse(struct session *session, const struct dialogue *dialogue)
{
	bool is_terminal = isatty(STDIN_FILENO), has_more = true;
	struct buffer text = { 0 };
	struct error *error = NULL;
	if (is_terminal)
		message_line("%s `help` tells more, and Ctrl-D ends.", dialogue->greeting);
	while (has_more && !error) {
		text.size = 0;
		if (is_terminal)
			fputs("\n", stderr);
		has_more = read_question(dialogue, is_terminal, &text);
		if (says(&text, "quit") || says(&text, "exit"))
			break;
		if (!signals_came())
			error = take_question(session, dialogue, &text);
		if (!signals_came() && is_terminal)
			keep_index(session); // since the window may simply be closed
		if (!signals_came())
			continue;
		has_more = goes_on_after_signal(is_terminal);
		if (has_more && error) {
			error_discard(error);
			error = NULL;
		}
	}
	buffer_deinit(&text);
	if (is_terminal) {
		fputs("\n", stderr);
		session->has_failed = false; // a slip of the finger is no failure of ours
	}
	return error_first(error, signals_check("further answer"));
}
