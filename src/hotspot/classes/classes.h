// Every loaded class, with all that is needed to walk and to describe its objects.
#pragma once

#include "hotspot/classes/fields.h"
#include "hotspot/vm/vm.h"

#define MAX_CLASSES (4 * MIB)
#define MAX_INSTANCE_SIZE (4 * MIB)
#define MAX_STATICS UINT16_MAX
#define STACK_CHUNK_CLASS "jdk/internal/vm/StackChunk"

enum class_kind {
	KIND_INSTANCE,
	KIND_MIRROR, // java.lang.Class
	KIND_ARRAY,
};

// What the mirror or the VM holds for a class is among its statics, under a name in <brackets>.
struct static_field {
	uint32_t name;
	enum field_type type;
	uint64_t value; // a reference is a whole address
};

struct java_class {
	uint64_t mirror;
	enum class_kind kind;
	uint32_t size; // of an instance, or of an array's header
	enum field_type element_type;
	unsigned element_shift;
	u32_vector references;	      // the offsets of an instance's reference fields
	u32_vector hidden_references; // the same for injected fields
	u32_vector longs;    // the offsets of its long fields, which may be native addresses
	field_vector fields; // as Java sees them: its own, then each superclass's
	uint32_t own_field_count;
	uint32_t values_size; // of those fields, with references as whole addresses
	uint32_t name;
	bool listed;	  // the marking is to list its instances
	bool owns_stack;  // a virtual thread or a continuation
	bool size_varies; // from instance to instance
	bool sticky;	  // the boot loader's, so never unloaded
	uint64_t klass;
	const struct java_class *super;
	uint64_t loader, signers, protection_domain;
	VECTOR(struct static_field) statics;
	field_vector declared;
};

struct class_table {
	VECTOR(struct java_class) all;
	struct index_map by_klass, by_mirror;
	struct names names;
	u64_vector loader_roots; // what a loader's data holds that is no edge of any class
};

// Needs a still image. Call classes_deinit even after a failure.
void classes_deinit(struct class_table *table);

static inline const struct java_class *class_by_klass(const struct class_table *table,
						      uint64_t klass)
{
	uint32_t index;
	return index_map_get(&table->by_klass, klass, &index) ? &table->all.items[index] : NULL;
}

static inline const struct java_class *class_by_mirror(const struct class_table *table,
						       uint64_t mirror)
{
	uint32_t index;
	return index_map_get(&table->by_mirror, mirror, &index) ? &table->all.items[index] : NULL;
}

static inline uint32_t class_index(const struct class_table *table, const struct java_class *class)
{
	return (uint32_t)(class - table->all.items);
}

static inline const char *class_name(const struct class_table *table,
				     const struct java_class *class)
{
	return names_text(&table->names, class->name);
}

// A class of the boot loader, or NULL.
const struct java_class *class_by_name(const struct class_table *table, const char *name);

// An instance field, injected or not; NULL if it or `class` is absent.
const struct field *class_find_field(const struct class_table *table,
				     const struct java_class *class, const char *name);
