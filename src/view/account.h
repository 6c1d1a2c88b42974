// The account of a JVM's memory, for people and for programs.
#pragma once

#include "base/json.h"
#include "model/account.h"
#include "view/document.h"

extern const char *const MEMORY_KIND_WORDS[MEMORY_KIND_COUNT], *const CHARGE_WORDS[CHARGE_COUNT];

// Spells the names of fields as Java does, and makes all texts valid UTF-8.
MUST_CHECK struct error *account_respell(struct account *account);

// What a limit counts: the kernel can drop mapped files, and does not count swap.
uint64_t account_charged(const struct account *account);

// "resident", or what a core has in its place.
const char *account_adjective(const struct account *account);

// These add words to the current line.
void write_memory_kind(struct document *document, const struct account *account,
		       enum memory_kind kind);
void write_block_group(struct document *document, const struct block_group *group);
void write_forgotten_blocks(struct document *document, const struct block_group *group); // a plural
void write_owner_gap(struct document *document, const struct account *account);

// A table of the kinds, the largest first, with malloc's larger groups and the cgroup's other
// charges.
void write_split(struct document *document, const struct account *account);
void write_split_line(struct document *document, const struct account *account);
void write_split_picture(const struct account *account, struct buffer *to); // in HTML

void json_account(struct json *json, const char *key, const struct account *account);
void json_block_group(struct json *json, const struct block_group *group); // into the open object
