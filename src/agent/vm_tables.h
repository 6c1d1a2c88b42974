// The JVM's flags and arguments, through the tables that HotSpot exports. JVM TI shows neither.
#pragma once

#include <stdbool.h>

// False in a JVM without such tables; the other functions then find nothing. The first call is
// not for several threads at once.
bool vm_tables_open(void);

// The address of a -XX flag's value, or NULL.
void *vm_flag(const char *name);
bool vm_flag_is_on(const char *name);

// "" for a flag that is absent or unset.
const char *vm_flag_text(const char *name);

// Wherever it came from: the command line, a file or the environment.
bool vm_has_argument(const char *argument);
