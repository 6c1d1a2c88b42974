// heapdump query DUMP SQL
#include "cli/commands.h"

#include "base/phrase.h"
#include "cli/messages.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "query/query.h"

static struct error *run_sql(struct session *session, const char *sql)
{
	struct query_request request = { .sql = sql,
					 .format = session->inspection.format,
					 .sink = session_sink(session) };
	struct error *error = strlen(sql) < MAX_STATEMENT_SIZE
				      ? query_run(&session->inspection, &request)
				      : error_create(EXIT_FAILED, "end each with a semicolon",
						     "a statement may have %s",
						     phrase_size(MAX_STATEMENT_SIZE).text);
	return error ? error_with_context(error, "the query failed") : NULL;
}

static struct error *answer(struct session *session, char *sql)
{
	struct error *error = run_sql(session, sql);
	if (!error || error->status == EXIT_OUTPUT || signals_came())
		return error;
	session_refuse(session, error);
	error_free(error);
	return NULL;
}

static struct error *query(struct session *session)
{
	static const struct dialogue dialogue = { "Type a SELECT, and end it with a semicolon.",
						  "query> ", MAX_STATEMENT_SIZE, query_is_complete,
						  answer };
	if (session->inspection.is_redacted)
		message_line("heapdump: warning: the dump is redacted, so its values are NULL");
	return *session->options->words ? run_sql(session, *session->options->words)
					: session_converse(session, &dialogue);
}

static struct error *run(const struct options *options, int *exit_status)
{
	return session_run(options, query, exit_status);
}

static struct error *settle(struct options *options)
{
	TRY(query_check_build());
	TRY(session_settle(options, false, 1U << FORMAT_TEXT | 1U << FORMAT_JSON | 1U << FORMAT_CSV,
			   (const char *[]){ "query-%t", "query-%p-%t" }));
	if (*options->words && options->words[1])
		return error_create(EXIT_USAGE, "put the statement in quotes",
				    "the SQL must be one argument");
	return NULL;
}

const struct command QUERY_COMMAND = {
	.name = "query",
	.usage = "query [--format NAME] DUMP | -p PID [SQL]",
	.purpose = "Ask about the objects of a dump in SQL.",
	.details = QUERY_SCHEMA_HELP "Without SQL, it keeps the heap open and reads standard input.",
	.questions = "a SELECT",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_CORE, FLAG_SYSROOT, FLAG_OUTPUT, FLAG_FORCE,
		FLAG_JOBS, FLAG_METHOD, FLAG_SAME_SECCOMP, FLAG_TIMEOUT, FLAG_FORMAT, FLAG_NO_INDEX,
		FLAG_QUIET, FLAG_NONE },
	.help_of = {
		[FLAG_OUTPUT] = TEXT_OUTPUT_HELP,
		[FLAG_FORMAT] = "text, json or csv (default: by the ending of -o)",
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
