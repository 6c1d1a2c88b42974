// Constant pools, as the VM keeps them.
#pragma once

#include "hotspot/vm/reader.h"

// The address of the Symbol at `index`.
uint64_t pool_symbol(struct reader *reader, uint64_t pool, uint64_t index);

// The array of the pool's resolved strings and call sites, or 0.
uint64_t pool_resolved_references(struct reader *reader, uint64_t pool);

// Whether the constant that a plain `ldc` loads is an object.
bool pool_holds_reference(struct reader *reader, uint64_t pool, uint64_t index);

// Addresses of Symbols.
struct member {
	uint64_t name, descriptor;
};

// The field or method named by the rewritten instruction at `instruction`, whose opcode in the
// class file was `opcode`.
struct member pool_member(struct reader *reader, uint64_t pool, uint8_t opcode,
			  uint64_t instruction);
