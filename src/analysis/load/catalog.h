// All that an HPROF file says besides its objects: names, classes, stack traces, roots and sizes.
#pragma once

#include "base/containers/names.h"
#include "base/range.h"
#include "hprof/read.h"
#include "model/account.h"
#include "model/facts.h"

#define MAX_NAME_LENGTH 1024
#define MAX_CATALOG_CLASSES (4 * MIB)
#define NO_THREAD UINT32_MAX

// Java's levels of reachability, the strongest first.
enum strength {
	STRONG,
	SOFT,
	WEAK,
	FINAL,
	PHANTOM,
	UNREACHABLE,
	STRENGTH_COUNT
};

// Between chains of equal length, the earlier kind wins.
enum root_kind {
	ROOT_APPLICATION_CLASS,
	ROOT_STICKY_CLASS,
	ROOT_THREAD,
	ROOT_JAVA_FRAME,
	ROOT_JNI_LOCAL,
	ROOT_NATIVE_STACK,
	ROOT_THREAD_BLOCK,
	ROOT_JNI_GLOBAL,
	ROOT_MONITOR,
	ROOT_VM_INTERNAL,
	ROOT_MISSING, // what held it was cut off
	ROOT_KIND_COUNT
};

enum heap_class_kind {
	CLASS_UNUSED, // no object of the class has been seen
	CLASS_OF_INSTANCES,
	CLASS_OF_ARRAYS,
	CLASS_OF_STACKS, // the locals of one thread; no object
};

enum role {
	ROLE_PLAIN,
	ROLE_CONTAINER, // of java.util, or of a library of collections
	ROLE_PART,	// an array of objects, or a node of a collection
};

struct class_field {
	uint32_t name;
	enum field_type type;
};

// A reference that a class has, such as a static field.
struct class_link {
	uint32_t name;
	uint64_t id;
};

// The links that every class begins with.
enum {
	LINK_SUPER,
	LINK_LOADER,
	LINK_SIGNERS,
	LINK_DOMAIN,
	LINK_FIRST_STATIC
};

// A reference field, and where an instance record has it.
struct class_slot {
	uint32_t name, offset;
};

struct heap_class {
	uint32_t edge;		// its node, unless that is a root and so needs no edges
	enum strength strength; // of the first slot, which is the referent unless this is STRONG
	enum heap_class_kind kind;
	bool is_thread; // then a last slot leads to its stack
	enum role role;
	bool is_of_application;
	uint32_t own_slots; // the first so many are not inherited from a container
	enum field_type element_type;
	uint32_t values_size, primitives_size;
	uint32_t coder_end;		     // of a String, the offset after that field; else 0
	uint32_t padding_to_4, padding_to_8; // were each superclass's primitives rounded up
	uint64_t least_gap; // from an object, less its primitive elements, to the next
	VECTOR(struct class_slot) slots;

	uint64_t id;
	uint64_t record; // the offset of its tables of fields
	uint32_t node, name;
	uint32_t size; // of an instance or of an array's header; 0 until it is known
	uint32_t static_primitives_size;
	bool is_abstract; // or an interface; only our notes tell
	VECTOR(struct class_field) fields;
	VECTOR(struct class_link) links; // empty until its record has been read
};

struct heap_frame {
	uint32_t class_name, method, file;
	int32_t line;
};

struct heap_root {
	uint64_t id;
	enum root_kind kind;
	uint32_t node;
	uint32_t thread;   // its serial in the file, or NO_THREAD
	uint32_t detail;   // of a thread its trace's serial, of a local its depth
	bool under_thread; // its thread's stack holds it
	uint64_t handle;   // of a JNI global
};

struct sized_object {
	uint64_t node; // 0 until the graph is linked
	uint64_t id, size;
};

#define GROUP_OF_STACKS UINT32_MAX

// An object that owns native memory, or a thread.
struct native_owner {
	uint64_t id, resident;
	uint32_t node;	// 0 until the graph is linked
	uint32_t group; // an index in the account, or GROUP_OF_STACKS
};

struct implementation {
	uint32_t class, interface; // indexes of classes
};

struct catalog {
	struct names names;
	uint64_t bytes_used; // roughly
	VECTOR(struct heap_class) classes;
	VECTOR(struct heap_frame) frames;
	u32_vector trace_frames;
	range_vector traces; // in `trace_frames`
	VECTOR(struct heap_root) roots;
	struct index_map name_by_id, class_by_id, class_by_serial, frame_by_id, trace_by_serial;
	u32_vector static_primitive_names; // which no class lists
	uint64_t slots_laid_out;

	// From our own notes; 0 in the JDK's files.
	struct jvm_facts facts;
	uint32_t alignment, reference_size;
	VECTOR(struct sized_object) sized_objects;
	bool has_type_notes;
	VECTOR(struct implementation) implementations;
	struct account account;
	VECTOR(struct native_owner) native_owners;
	uint32_t noted_group; // of the owners that follow
};

// Takes in any item but an object. Failures go to the reader.
void catalog_add(struct catalog *catalog, struct hprof_reader *reader,
		 const struct hprof_item *item);
void catalog_deinit(struct catalog *catalog);

// These give the index of a class, which they add if it is new; or fail the reader.
uint32_t catalog_class_by_id(struct catalog *catalog, struct hprof_reader *reader, uint64_t id);
uint32_t catalog_class_by_name(struct catalog *catalog, struct hprof_reader *reader,
			       const char *name);

// Forgets what a failed catalog_lay_out has left.
void heap_class_reset(struct heap_class *class, enum heap_class_kind kind);

// Prepares a class for instances. False if the record of it or of a superclass is missing.
bool catalog_lay_out(struct catalog *catalog, struct hprof_reader *reader, uint32_t index);

// The frames of a trace, as indexes of `frames`. Gives their count.
size_t catalog_trace(const struct catalog *catalog, uint32_t serial, const uint32_t **ret);

// Whether the thread of this root ran out of memory.
bool catalog_has_failed(const struct catalog *catalog, const struct heap_root *root);

static inline const char *catalog_text(const struct catalog *catalog, uint32_t name)
{
	return names_text(&catalog->names, name);
}

// Serial numbers may be 0, which is no key.
static inline uint64_t serial_key(uint64_t serial)
{
	return serial + 1;
}
