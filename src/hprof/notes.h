// HPROF does not say how large objects were in the heap, what a class implements, or who owns
// native memory. We say it in strings that no record uses, which other readers ignore.
// docs/dumps.md has their format.
#pragma once

#include "base/containers/buffer.h"

#define NOTES_MAX_LENGTH 65000 // some readers keep a string's length in 16 bits

enum note_topic {
	NOTES_ON_SIZES,
	NOTES_ON_TYPES,
	NOTES_ON_OWNERS,
};

enum note_kind {
	// On sizes.
	NOTE_ALIGNMENT = 'A',
	NOTE_REFERENCE = 'R',
	NOTE_CLASS = 'C', // an instance of the class with this id, or the header of such an array
	NOTE_OBJECT = 'O',
	// On types.
	NOTE_IMPLEMENTS = 'I', // the value is the interface's id
	NOTE_ABSTRACT = 'X',   // a class or an interface
	// On the owners of native memory. Values are resident sizes.
	NOTE_GROUP = 'G', // the id is an index in the account; its owners follow
	NOTE_OWNER = 'N',
	NOTE_STACK = 'S', // of the thread with this id
};

struct note {
	enum note_kind kind;
	uint64_t id, value;
};

struct notes {
	struct buffer *to;
	uint64_t last_string_id;
	enum note_topic topic;
	struct buffer text;
};

// Appends what is left of the topic before.
void notes_begin(struct notes *notes, enum note_topic topic);
void notes_put(struct notes *notes, enum note_kind kind, uint64_t id, uint64_t value);

// Appends what is left, and frees `notes`.
void notes_finish(struct notes *notes);

// If `text` is a string on that topic, visits its notes up to the first malformed one.
bool notes_parse(enum note_topic topic, const uint8_t *text, size_t length,
		 void (*visit)(void *context, struct note note), void *context);
