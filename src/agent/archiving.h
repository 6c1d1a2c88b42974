// Whether the JVM may write a CDS archive or an AOT cache. HotSpot does not start then, if it has
// a JVM TI agent.
#pragma once

#include <stdbool.h>

// The flag that asks for it, or NULL.
const char *archiving_flag(void);

// The JVM runs no program, and its heap goes into the archive.
bool archiving_is_all_it_does(void);
