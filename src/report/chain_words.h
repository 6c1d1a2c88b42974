// Chains and stack frames, in a document or in JSON.
#pragma once

#include "base/json.h"
#include "report/document.h"
#include "report/threads.h"

// For programs, and for people; by enum root_kind.
extern const char *const ROOT_KEYS[ROOT_KIND_COUNT], *const ROOT_WORDS[ROOT_KIND_COUNT];

void write_frame(struct document *document, const struct frame_view *frame);

// A line for each of the first `limit` frames, of the `depth` that the stack had.
void write_stack(struct document *document, unsigned indent, const struct frame_view *frames,
		 size_t limit, size_t depth);

// The root ends the current line. The steps follow, on at most `limit` lines.
void write_chain(struct document *document, unsigned indent, const struct chain_view *chain,
		 size_t limit);

void json_address(struct json *json, const char *key, uint64_t id);
void json_frame(struct json *json, const char *key, const struct frame_view *frame);
void json_stack(struct json *json, const char *key, const struct frame_view *frames, size_t count);
void json_chain(struct json *json, const struct chain_view *chain);

void json_groups(struct json *json, const struct group_view *groups, size_t count);
