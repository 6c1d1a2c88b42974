// Whose code a class is, by its name as Java spells it.
#pragma once

#include "base/containers/buffer.h"

bool is_of_jdk(const char *class);

// Not of the JDK, nor of a library that is commonly between an application and the JDK. A heap can
// tell more: see analysis/load/origins.h.
bool is_of_application(const char *class);

// Of a name in either spelling.
bool is_lambda(const char *class);

// Appends a dot and a field to its class, as their programmer writes them: Scala puts a dollar sign
// after the name of an object, and its class's name before that of a private field.
void append_member(struct buffer *class, const char *field);
