// The one interface to the target's memory. Reads are safe from any thread.
#pragma once

#include "os/proc/process.h"

struct memory {
	// Reads until `size` or the first unreadable byte. Returns the count, or -1 once the
	// target is gone.
	ssize_t (*read)(const struct memory *memory, uint64_t address, void *to, size_t size);
	int file;
	pid_t pid;	    // for messages
	const void *source; // for what is more than a file
};

MUST_CHECK struct error *memory_open(const struct process *process, struct memory *ret);
MUST_CHECK struct error *memory_open_writable(const struct process *process, pid_t traced,
					      struct memory *ret);

// For another of its files that is read by offset.
MUST_CHECK struct error *memory_open_named(const struct process *process, const char *name,
					   struct memory *ret);
void memory_close(struct memory *memory);

// A file's bytes as memory, padded with zeros to a whole page. The caller keeps `file`, so the
// result is not to be closed.
struct memory memory_of_file(int file);

// For a guess, where failing is an answer and not an error.
static inline bool memory_peek(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	return memory->read(memory, address, to, size) == (ssize_t)size;
}

// All or nothing.
MUST_CHECK struct error *memory_read(const struct memory *memory, uint64_t address, void *to,
				     size_t size);
MUST_CHECK struct error *memory_write(const struct memory *memory, uint64_t address,
				      const void *from, size_t size);
