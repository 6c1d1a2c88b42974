// Gives each owner the blocks that its own lead to.
#pragma once

#include "native/owners.h"

// After the marking. Each block that is in use then has an owner. Failures go to the reader.
void closure_find(struct owners_table *owners);
