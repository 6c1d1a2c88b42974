// HPROF does not say how large objects were in the heap. We say it in strings that no record
// uses, which other readers ignore. docs/dumps.md has their format.
#pragma once

#include "base/buffer.h"

#define SIZE_NOTES_MAX_LENGTH 65000 // some readers keep a string's length in 16 bits

enum size_note_kind {
	NOTE_ALIGNMENT = 'A',
	NOTE_REFERENCE = 'R',
	NOTE_CLASS = 'C', // an instance of the class with this id, or the header of such an array
	NOTE_OBJECT = 'O',
};

struct size_note {
	enum size_note_kind kind;
	uint64_t id, size;
};

struct size_notes {
	struct buffer *to;
	uint64_t last_string_id;
	struct buffer text;
};

void size_notes_put(struct size_notes *notes, struct size_note note);

// Appends what is left, and frees `notes`.
void size_notes_finish(struct size_notes *notes);

// If `text` is such a string, visits its notes up to the first malformed one.
bool size_notes_parse(const uint8_t *text, size_t length,
		      void (*visit)(void *context, struct size_note note), void *context);
