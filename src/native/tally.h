// Adds up the blocks by owner and by group.
#pragma once

#include "native/owners.h"

// Gives the account its largest groups. Of the owners, only the Java objects in those stay, in the
// order of the account's groups, whose indexes they then have. Failures go to the reader.
void tally_groups(struct owners_table *owners);
