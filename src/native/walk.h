// Goes through glibc's chunks, to tell what is in use from what is free.
#pragma once

#include "native/arenas.h"

// Fills the survey's blocks. What lies past a damaged chunk, or past the time allowed, stays
// unread.
void walk_arenas(struct survey *survey, struct arenas *arenas);
