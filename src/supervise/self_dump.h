// A JVM that we cannot read cannot be attached to in its hook either. So while it starts, we have
// it turn on -XX:+HeapDumpOnOutOfMemoryError, into a directory of ours.
#pragma once

#include "dump/dump.h"

// Serves the hello on `connection`, and closes that. If the JVM is to dump itself, sets `path`
// and keeps the directory until the JVM ends or `lifeline` closes.
void self_dump_arrange(const struct dump_options *options, int connection, int lifeline,
		       char path[static PATH_MAX]);
