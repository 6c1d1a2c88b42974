// Gives each resident page of an image one kind.
#pragma once

#include "native/survey.h"

// The survey has its residence and its libraries. What it does not get to counts as the rest.
void split_by_kind(struct survey *survey, struct address_range first_stack);
