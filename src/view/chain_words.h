// Chains and stack frames, in a document or in JSON.
#pragma once

#include "base/json.h"
#include "view/document.h"
#include "view/threads.h"

// For programs, and for people; by enum root_kind.
extern const char *const ROOT_KEYS[ROOT_KIND_COUNT], *const ROOT_WORDS[ROOT_KIND_COUNT];

void write_frame(struct document *document, const struct frame_view *frame);

// The innermost frame of the application, or else of a library; or NULL.
const struct frame_view *frames_find_place(const struct frame_view *frames, size_t count);

// A line for each of the first `limit` frames; and for the first that is not the JDK's, and the
// first of the application. `count` of the stack's `depth` frames are known.
void write_stack(struct document *document, unsigned indent, const struct frame_view *frames,
		 size_t count, size_t depth, size_t limit);

// Its class, and the size of a collection.
void write_object(struct document *document, const struct object_view *object);

// The first may be NULL. If it is not the owner, that is a library's field further on.
void write_owner_fields(struct document *document, const char *application_field,
			const char *owner);

// A few words for what holds the chain's object: a field, or else the root.
void write_owner(struct document *document, const struct chain_view *chain);

// The root ends the current line. The steps follow, on `limit` lines if those have room for
// the statics, the loaders and the last application class.
void write_chain(struct document *document, unsigned indent, const struct chain_view *chain,
		 size_t limit);

void json_address(struct json *json, const char *key, uint64_t id);
void json_elements(struct json *json, const struct object_view *object);
void json_frame(struct json *json, const char *key, const struct frame_view *frame);
void json_stack(struct json *json, const char *key, const struct frame_view *frames, size_t count);
// Adds its fields to the open object, all but its group.
void json_thread(struct json *json, const struct thread_view *thread);
void json_contents(struct json *json, const struct class_view *classes, size_t count);
void json_root(struct json *json, const char *key, const struct chain_view *chain);
void json_chain(struct json *json, const struct chain_view *chain); // which may be NULL

void json_groups(struct json *json, const struct group_view *groups, size_t count);
