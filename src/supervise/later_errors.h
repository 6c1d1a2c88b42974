// Which of a JVM's errors after its first are worth a dump.
#pragma once

#include "supervise/roster.h"

#define MAX_DUMPS_OF_A_KIND 3 // of one JVM: for errors, and again for thresholds

// `member` has the JVM's latest error, and no dump under way. `had_room` says whether the heap has
// recovered since that.
bool is_new_error(const struct member *member, const struct call *call,
		  const struct oom_event *event, bool had_room);
