// heapdump inspect DUMP WHAT...
#include "cli/commands.h"

#include "base/text.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "inspect/answer.h"

static struct error *write_text(struct session *session, struct buffer *text)
{
	struct text_sink sink = session_sink(session);
	struct error *error = sink.write(sink.context, text);
	buffer_deinit(text);
	return error;
}

static struct error *answer_all(struct session *session, char **questions, size_t count,
				bool is_one_line)
{
	struct inspection *inspection = &session->inspection;
	struct answer *answers = calloc(count, sizeof(*answers));
	struct buffer text = { 0 };
	if (!answers)
		return error_out_of_memory();
	struct error *error = NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = answer_find(inspection, text_trim(questions[i]), &answers[i]);
	for (size_t i = 0; i < count && !error && inspection->format == FORMAT_TEXT; i++)
		write_answer(inspection, &answers[i], &text);
	if (!error && inspection->format == FORMAT_JSON)
		json_answers(inspection, answers, count, is_one_line, &text);
	error = error ? error_with_context(error, "cannot inspect %s", inspection->file.name)
		      : write_text(session, &text);
	for (size_t i = 0; i < count; i++) {
		if (answers[i].error && !error) {
			answers[i].error = error_with_context(
				answers[i].error, "cannot inspect %.200s", answers[i].question);
			session_refuse(session, answers[i].error);
		}
		answer_deinit(&answers[i]);
	}
	free(answers);
	return error;
}

static struct error *answer_line(struct session *session, char *question)
{
	return answer_all(session, &question, 1, true);
}

// Each --thread is a question, before the others.
static struct error *answer_command_line(struct session *session)
{
	const struct options *options = session->options;
	struct buffer threads = { 0 };
	VECTOR(char *) questions = { 0 };
	for (const char *glob = options->leaks.settings.globs; *glob; glob += strlen(glob) + 1)
		buffer_printf(&threads, THREAD_QUESTION "%s%c", glob, 0);
	struct error *error = buffer_check(&threads);
	for (size_t at = 0; at < threads.size && !error;
	     at += strlen((char *)threads.bytes + at) + 1)
		error = VECTOR_PUSH(&questions, (char *)threads.bytes + at);
	for (char **word = options->words; *word && !error; word++)
		error = VECTOR_PUSH(&questions, *word);
	if (!error && questions.count)
		error = answer_all(session, questions.items, questions.count, false);
	VECTOR_FREE(&questions);
	buffer_deinit(&threads);
	return error;
}

static struct error *inspect(struct session *session)
{
	static const struct dialogue dialogue = {
		"Type an address, a class, or a path such as com.example.Shop.sessions.",
		"inspect> ", MAX_QUESTION_LENGTH, .answer = answer_line
	};
	const struct options *options = session->options;
	struct inspection *inspection = &session->inspection;
	struct error *error;
	if (options->is_raw) {
		error = inspection_write_raw(inspection, text_trim(*options->words),
					     session_sink(session));
		return error ? error_with_context(error, "cannot write %.200s", *options->words)
			     : NULL;
	}
	struct progress_line line = progress_start(options);
	progress_say(&line, "analysing");
	error = inspection_find_ways(inspection);
	progress_erase(&line);
	if (error)
		return error_with_context(error, "cannot inspect %s", inspection->file.name);
	struct buffer title = { 0 };
	if (inspection->format == FORMAT_TEXT)
		write_inspection_title(inspection, &title);
	TRY(write_text(session, &title));
	return *options->words || options->leaks.glob_count ? answer_command_line(session)
							    : session_converse(session, &dialogue);
}

static struct error *run(const struct options *options, int *exit_status)
{
	return session_run(options, inspect, exit_status);
}

static struct error *settle(struct options *options)
{
	TRY(session_settle(options, options->leaks.glob_count,
			   1U << FORMAT_TEXT | 1U << FORMAT_JSON,
			   (const char *[]){ "inspect-%t", "inspect-%p-%t" }));
	if (options->is_raw && (!*options->words || options->words[1] ||
				options->leaks.glob_count || options->report.format_name))
		return error_create(EXIT_USAGE, "name one string or array after the dump",
				    "--raw takes one question, and no --thread or --format");
	return NULL;
}

const struct command INSPECT_COMMAND = {
	.name = "inspect",
	.usage = "inspect [--format NAME] [--top N] DUMP | -p PID [WHAT...]",
	.purpose = "Show an object, a collection or a class of a dump, with values.",
	.details = "WHAT is an address from a report, a class, or a path such as\n"
		   "com.example.Shop.sessions, '0x9c438120.table[3]' or 'Shop.users[\"ann\"].cart'.\n"
		   "'thread GLOB' shows threads. Without a WHAT, it keeps the heap open and reads\n"
		   "one from each line of standard input.",
	.questions = "an address, a class or a path",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_CORE, FLAG_SYSROOT, FLAG_OUTPUT, FLAG_FORCE, FLAG_JOBS,
		FLAG_METHOD, FLAG_SAME_SECCOMP, FLAG_TIMEOUT, FLAG_FORMAT, FLAG_TOP, FLAG_THREAD, FLAG_RAW,
		FLAG_NO_INDEX, FLAG_QUIET, FLAG_NONE },
	.help_of = {
		[FLAG_OUTPUT] = TEXT_OUTPUT_HELP,
		[FLAG_FORMAT] = "text or json (default: by the ending of -o, or text)",
		[FLAG_THREAD] = "show the stacks and locals of threads of such a name",
		[FLAG_TOP] = "list N entries, classes, referrers and holders",
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
