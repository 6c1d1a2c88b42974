// For a build without libedit.
#include "cli/editor.h"

#include <stdio.h>

bool editor_read(const char *prompt, struct buffer *to)
{
	char line[BUFSIZ]; // more than a terminal takes
	fputs(prompt, stderr);
	clearerr(stdin);
	if (!fgets(line, sizeof(line), stdin))
		return false;
	buffer_printf(to, "%s", line);
	return true;
}
