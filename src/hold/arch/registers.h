// A stopped thread's sets of registers, such as NT_PRSTATUS.
#pragma once

#include <elf.h>
#include <sys/types.h>

#include "base/error.h"
#include "hotspot/arch/cpu.h"

MUST_CHECK struct error *registers_get(pid_t thread, unsigned set, void *to, size_t size);
MUST_CHECK struct error *registers_put(pid_t thread, unsigned set, const void *from, size_t size);

// Those that tell where its frames and references are.
bool registers_read(pid_t thread, struct thread_registers *ret);
