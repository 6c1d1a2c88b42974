#include "hotspot/roots/storages.h"

#define MAX_STORAGES 64
enum {
	STORAGE_NAME = 0,
	STORAGE_BLOCKS = 8
};
enum {
	BLOCKS_CAPACITY = 0,
	BLOCKS_COUNT = 8,
	BLOCKS_DATA = 24
};
enum {
	BLOCK_SLOTS = 64,
	BLOCK_IN_USE = 512,
	BLOCK_OWNER = 520
};

void storage_visit(struct reader *reader, uint64_t storage, struct slot_visitor visitor)
{
	uint64_t blocks = read_pointer(reader, storage + STORAGE_BLOCKS);
	uint64_t count = read_pointer(reader, blocks + BLOCKS_COUNT);
	bool sound = count <= read_pointer(reader, blocks + BLOCKS_CAPACITY) &&
		     count <= MAX_HANDLE_BLOCKS;
	for (uint64_t i = 0; reader_expect(reader, sound, "global handle storage") && i < count;
	     i++) {
		uint64_t block = read_pointer(reader, blocks + BLOCKS_DATA + i * WORD);
		sound = read_pointer(reader, block + BLOCK_OWNER) == storage;
		uint64_t in_use = sound ? read_pointer(reader, block + BLOCK_IN_USE) : 0;
		for (; in_use; in_use &= in_use - 1)
			slots_visit(reader, block + (uint64_t)__builtin_ctzll(in_use) * WORD, 1,
				    visitor);
	}
}

static bool peek_storage(struct reader *reader, uint64_t slot, char name[static 48])
{
	uint64_t storage, fields[2], blocks[2];
	if (!memory_peek(reader->cache.memory, slot, &storage, WORD) ||
	    !memory_peek(reader->cache.memory, storage, fields, sizeof(fields)) ||
	    !memory_peek(reader->cache.memory, fields[STORAGE_NAME / WORD], name, 48) ||
	    !memory_peek(reader->cache.memory, fields[STORAGE_BLOCKS / WORD], blocks,
			 sizeof(blocks)))
		return false;
	name[47] = 0;
	uint64_t capacity = blocks[BLOCKS_CAPACITY / WORD];
	return name[0] >= 'A' && name[0] <= 'Z' && capacity > 0 &&
	       capacity <= 2 * MAX_HANDLE_BLOCKS && blocks[BLOCKS_COUNT / WORD] <= capacity;
}

// The set is an array with the strong storages first. It is the only run of storage pointers
// in which both JNI's and "VM Global" precede a weak one.
static bool read_set_around(struct reader *reader, uint64_t jni_slot, u64_vector *to)
{
	char name[48];
	uint64_t slot = jni_slot;
	while (jni_slot - slot < MAX_STORAGES * WORD && peek_storage(reader, slot - WORD, name) &&
	       !strstr(name, "Weak"))
		slot -= WORD;
	size_t old_count = to->count, weak_count = 0;
	bool has_vm_global = false;
	for (unsigned i = 0; i < MAX_STORAGES && peek_storage(reader, slot, name);
	     i++, slot += WORD) {
		if (strstr(name, "Weak")) {
			weak_count++;
		} else if (weak_count) {
			break;
		} else if (slot != jni_slot) {
			has_vm_global |= strcmp(name, "VM Global") == 0;
			reader_fail(reader, VECTOR_PUSH(to, read_pointer(reader, slot)));
		}
	}
	if (has_vm_global && weak_count > 1)
		return true;
	to->count = old_count;
	return false;
}

// OopStorageSet has a symbol only in .symtab, which a libjvm may lack. So look for its content.
void storages_find_strong(struct reader *reader, const struct library *libjvm, u64_vector *to)
{
	uint64_t jni = read_static(reader, VM_JNI_GLOBALS);
	for (uint64_t slot = libjvm->data_start; slot < libjvm->data_end && !reader->error;
	     slot += WORD)
		if (read_pointer(reader, slot) == jni && read_set_around(reader, slot, to))
			return;
	reader_reject(reader, "set of global handle storages");
}
