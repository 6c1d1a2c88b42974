// Loads the libraries that it is given, says "ready", and waits for the end of its input.
// Like a JVM it catches signals, but any of them ends it, with the signal's number as the status.
#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, _exit);
	for (int i = 1; i < count; i++)
		if (!dlopen(arguments[i], RTLD_NOW))
			errx(126, "%s", dlerror());
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}
