// OpenJ9 cannot be dumped, but it must still start, and it needs other options for that.
#pragma once

#include <stdbool.h>

// Whether the command names its java, or would find it through JAVA_HOME or PATH.
bool openj9_is_in_reach(char **command);
