// The address ranges that the JVM has reserved for Metaspace and for its collector's tables.
#pragma once

#include "native/survey.h"

// All else that is known exactly must be claimed first.
void reservations_claim(struct survey *survey);
