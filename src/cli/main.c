#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/signals.h"
#include "gzip/deflate.h"

// Were standard error closed, the JVM's memory could take its number and get our messages.
static void occupy_standard_descriptors(void)
{
	for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
		if (fcntl(file, F_GETFD) < 0 && open("/", O_RDONLY | O_CLOEXEC) != file)
			_exit(EXIT_FAILED);
}

static struct error *run(int count, char **arguments, int *exit_status)
{
	struct options options;
	TRY(options_parse(count, arguments, &options));
	if (options.command == COMMAND_HELP)
		options_print_help();
	else if (options.command == COMMAND_VERSION)
		printf("heapdump %s (%s)\n", HEAPDUMP_VERSION, DEFLATE_LIBRARY);
	else if (options.command == COMMAND_RUN)
		return command_run(&options, exit_status);
	else if (options.command == COMMAND_CHECK)
		TRY(command_check(&options, exit_status));
	else if (options.command == COMMAND_REPORT)
		TRY(command_report(&options));
	else if (options.command == COMMAND_LEAKS)
		TRY(command_leaks(&options));
	else
		TRY(command_dump(&options));
	if (fflush(stdout) != 0)
		return error_from_errno(EXIT_OUTPUT, errno, "cannot write standard output");
	return NULL;
}

int main(int count, char **arguments)
{
	occupy_standard_descriptors();
	int exit_status = EXIT_DONE;
	struct error *error = run(count, arguments, &exit_status);
	if (!error)
		return exit_status;
	message_error(error);
	enum exit_status status = error->status;
	error_free(error);
	signals_deliver();
	return (int)status;
}
