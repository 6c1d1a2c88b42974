// Maps a file so that each part of it is compared with its checksum when it is first read. A
// question touches a thousandth of an index, and to check all of it would take seconds.
//
// Unchecked pages allow no access, and a handler of SIGSEGV checks them. So give no address in the
// map to a system call.
#pragma once

#include "base/error.h"
#include "base/numbers.h"

#define CHECKED_PIECE (32 * KIB) // has one checksum

struct checked_map {
	// Set by the caller, who keeps them. The size is a multiple of CHECKED_PIECE.
	int file;
	uint64_t size;
	const uint32_t *checksums;
	// No error can be passed to code that merely reads an array. So this must not return.
	void (*on_damage)(void *context);
	void *context;

	uint8_t *bytes;	  // NULL while it is closed
	uint64_t granule; // is checked at once
	struct checked_map *next;
};

// These are for one thread, while no other reads any map. An open map must stay where it is.
MUST_CHECK struct error *checked_map_open(struct checked_map *map);
void checked_map_close(struct checked_map *map);

// Checks these bytes now. If they are damaged it gives false, and does nothing else.
bool checked_map_admit(struct checked_map *map, uint64_t offset, uint64_t size);

// Has all checked anew.
void checked_map_distrust(struct checked_map *map);
