// Tells whether a file is still the one that it was, without reading all of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_identity {
	uint64_t device, inode, size;
	uint64_t changed; // its ctime, which no program can set back
	// Checksums, for images and remote file systems whose numbers and times say little.
	uint32_t start, end;
};

// False if it cannot be read, or if it has no name and so will not be seen again.
bool identity_of(int file, struct file_identity *ret);

bool identity_is_same(const struct file_identity *one, const struct file_identity *other);
bool identity_holds(int file, const struct file_identity *identity);

// A write within the same tick of the file system's clock would not show. This waits for the next.
void identity_let_age(const struct file_identity *identity);
