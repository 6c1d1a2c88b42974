// heapdump mcp DIRECTORY...
#include "cli/commands.h"

#include "base/clock.h"
#include "cli/indexes.h"
#include "cli/options/choices.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "mcp/server.h"

// No other message is read meanwhile, so a query that never ends would end the service.
#define DEFAULT_TIMEOUT (300 * SECOND)

static struct error *serve(struct server *server, struct reporting *reporting)
{
	struct buffer message = { 0 }, answer = { 0 };
	struct error *error = NULL;
	while (!error && session_read_line(MAX_MESSAGE_SIZE, &message)) {
		const char *text = buffer_text(&message);
		reporting->started = clock_now();
		error = buffer_check(&message);
		if (!error && text[strspn(text, " \t\r\n")])
			error = server_answer(server, &message, &answer);
		if (!error)
			error = reporting_write(reporting, &answer);
		message.size = answer.size = 0;
		struct kept_index kept;
		server_keep_index(server, &kept);
		indexes_announce(reporting->options, &kept);
	}
	buffer_deinit(&message);
	buffer_deinit(&answer);
	return error_first(error, signals_check("further answer"));
}

static struct error *run(const struct options *options, int *exit_status)
{
	*exit_status = EXIT_DONE;
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, NULL, &reporting));
	reporting.result = "whole answer";
	struct server_options wanted = { options->words, options->report.with_values,
					 options->dump.workers, &reporting.cancel,
					 indexes_options(options) };
	struct server *server;
	struct error *error = server_open(&wanted, &server);
	if (!error)
		error = serve(server, &reporting);
	server_close(server);
	reporting_close(&reporting);
	return error;
}

static struct error *settle(struct options *options)
{
	if (!*options->words)
		return error_create(EXIT_USAGE, "name the directories that have dumps",
				    "there is nothing to serve");
	if (!options->dump.timeout)
		options->dump.timeout = DEFAULT_TIMEOUT;
	TRY(indexes_choose(options));
	return choose_source(options, false);
}

const struct command MCP_COMMAND = {
	.name = "mcp",
	.usage = "mcp [--values] DIRECTORY...",
	.purpose = "Serve those directories' dumps to a coding agent.",
	.details = "It speaks the Model Context Protocol on standard input and output. It reads\n"
		   "nothing outside the directories, and touches no JVM.",
	.flags = (const enum flag[]){ FLAG_VALUES, FLAG_JOBS, FLAG_TIMEOUT, FLAG_NO_INDEX, FLAG_NONE },
	.help_of = {
		[FLAG_VALUES] = "show the agent strings and numbers from the heaps",
		[FLAG_TIMEOUT] = "give up a call after TIME (default: 5min)",
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
