// The property sun.java.command: the main class or jar, then the program's arguments.
#pragma once

#include <stddef.h>

// A jar's path may have spaces, but with -jar it is the class path too.
static inline size_t main_class_length(const char *command, const char *class_path)
{
	size_t length = 0;
	while (class_path[length] && class_path[length] == command[length])
		length++;
	if (class_path[length])
		length = 0;
	while (command[length] && command[length] != ' ')
		length++;
	return length;
}
