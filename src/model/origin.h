// Whose code a class is, by its name as Java spells it.
#pragma once

#include <stdbool.h>

bool is_of_jdk(const char *class);

// Not of the JDK, nor of a library that is commonly between an application and the JDK.
bool is_of_application(const char *class);
