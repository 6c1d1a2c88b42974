// The symbols that this file shows to dlsym.
#pragma once

#include <stdint.h>

// From now on, dlsym finds no symbol for the function at this address.
void exports_withdraw(uintptr_t function);
