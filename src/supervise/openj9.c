#include "supervise/openj9.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"

static bool is_openj9(const char *launcher)
{
	static const char *const homes_of_libjvm[] = { "lib/j9vm", "lib/amd64/j9vm",
						       "lib/aarch64/j9vm", "jre/lib/amd64/j9vm",
						       "jre/lib/aarch64/j9vm" };
	char real[PATH_MAX], path[PATH_MAX + 32];
	if (!realpath(launcher, real))
		return false;
	*strrchr(real, '/') = 0;
	for (size_t i = 0; i < COUNT_OF(homes_of_libjvm); i++) {
		snprintf(path, sizeof(path), "%s/../%s", real, homes_of_libjvm[i]);
		if (access(path, F_OK) == 0)
			return true;
	}
	return false;
}

static bool is_first_on_path(void)
{
	for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
		char launcher[PATH_MAX];
		size_t length = strcspn(rest, ":");
		snprintf(launcher, sizeof(launcher), "%.*s/java", (int)length, rest);
		if (access(launcher, X_OK) == 0)
			return is_openj9(launcher);
		rest += length;
	}
	return false;
}

bool openj9_is_in_reach(char **command)
{
	for (char **word = command; *word; word++)
		if ((word == command || text_ends_with(*word, "/java")) && strchr(*word, '/') &&
		    is_openj9(*word))
			return true;
	const char *home = getenv("JAVA_HOME");
	char launcher[PATH_MAX];
	snprintf(launcher, sizeof(launcher), "%s/bin/java", home ? home : "");
	return (home && is_openj9(launcher)) || is_first_on_path();
}
