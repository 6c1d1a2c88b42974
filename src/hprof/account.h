// The account of a JVM's memory, as one string in its dump. docs/dumps.md has the format.
#pragma once

#include "base/containers/buffer.h"
#include "model/account.h"

// These serve in JSON too.
extern const char *const MEMORY_KIND_KEYS[MEMORY_KIND_COUNT],
	*const CHARGE_KEYS[CHARGE_COUNT],
		*const ACCOUNT_FIGURE_KEYS[ACCOUNT_FIGURE_COUNT],
			*const GROUP_KIND_KEYS[GROUP_KIND_COUNT],
				*const ACCOUNT_SOURCE_KEYS[ACCOUNT_SOURCE_COUNT],
					*const OWNER_GAP_KEYS[OWNER_GAP_COUNT];

// Unless it has no source.
void account_put(struct buffer *to, const struct account *account);

// False if `text` is no such string. Lines that it does not know are passed over.
bool account_parse(const uint8_t *text, size_t length, struct account *ret);
