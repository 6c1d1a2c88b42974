// What an answer consists of.
#pragma once

#include "view/holders.h"
#include "view/values.h"

struct field_view {
	const char *name;
	struct value_view value;
};

struct referrer_view {
	const char *step; // as in a chain
	struct value_view holder;
	bool is_strong;
};

#define MAX_OTHER_WAYS 3

// The ways to an object part at a junction, which is the object itself or one on its chain.
struct other_ways {
	struct object_view junction;
	size_t count;
	struct chain_view *chains; // to the junction
	bool tells_freed;	   // since the question ends at a field
	bool is_freed;		   // by clearing that
};

#define LOCAL_TEXTS 4

struct local_view {
	uint32_t depth;
	struct value_view value;
	size_t text_count;
	struct field_view texts[LOCAL_TEXTS]; // its first fields that have a text
};

struct thread_answer {
	struct thread_view thread;
	VECTOR(struct local_view) locals; // by depth
	size_t thread_local_total;
	VECTOR(struct field_view) thread_locals; // each named by what holds its ThreadLocal
};

struct object_answer {
	uint64_t shallow, retained_count;
	bool is_array, is_container;
	uint32_t length;
	VECTOR(struct value_view) elements; // the first of a primitive array
	struct value_view as_text;	    // of bytes or chars; else it has no literal
	struct entries_view entries;
	size_t content_total;
	VECTOR(struct class_view) contents;
	uint64_t referrer_total;
	VECTOR(struct referrer_view) referrers;
	size_t root_total, root_count;
	struct chain_view *roots; // without steps
	struct chain_view *chain; // NULL unless it is strongly reachable
	uint64_t dominated_total;
	VECTOR(struct value_view) dominated;
	struct other_ways ways;
	size_t frame_count;
	struct frame_view *frames; // of an exception; they may have only their classes
};

// The instances of the classes that extend or implement it.
struct subtypes_answer {
	bool are_unknown;  // it may be an interface, and the dump does not note them
	bool are_included; // in the class's own figures
	uint64_t count;
	size_t class_total;
	VECTOR(struct class_view) classes;
};

struct class_answer {
	const char *name;
	struct subtypes_answer subtypes;
	struct amount all, strong;
	uint64_t retained;
	VECTOR(struct value_view) largest;
	size_t holder_total, holder_count;
	struct holder_view *holders;
};

struct answer {
	struct names texts;
	const char *question;
	struct error *error; // then it has nothing else
	size_t copies;	     // of the class that the question names, in different loaders
	bool is_class;
	struct value_view value;	  // of a class, its own object
	VECTOR(struct field_view) fields; // of a class, its statics
	struct object_answer object;	  // if the value is one, and it is no class
	struct class_answer class;
	size_t thread_total; // that match, if the question is for threads
	VECTOR(struct thread_answer) threads;
};
