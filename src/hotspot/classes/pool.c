#include "hotspot/classes/pool.h"

#include "hotspot/code/bytecodes.h"

// JVMS 4.4.
enum {
	CONSTANT_INTEGER = 3,
	CONSTANT_FLOAT = 4,
	CONSTANT_DYNAMIC = 17
};
#define CONSTANT_DYNAMIC_IN_ERROR 106

static uint64_t pool_slot(struct reader *reader, uint64_t pool, uint64_t index)
{
	reader_expect(reader, index < read_field(reader, pool, VM_POOL_LENGTH), "constant pool");
	return read_pointer(reader, pool + vm_value(reader, VM_POOL_SIZE) + index * WORD);
}

uint64_t pool_symbol(struct reader *reader, uint64_t pool, uint64_t index)
{
	return pool_slot(reader, pool, index) & ~(uint64_t)1; // older VMs tag some
}

uint64_t pool_resolved_references(struct reader *reader, uint64_t pool)
{
	if (vm_has(reader, VM_POOL_REFERENCES))
		return read_handle_field(reader, pool, VM_POOL_REFERENCES);
	uint64_t cache = read_field(reader, pool, VM_POOL_CACHE);
	return cache ? read_handle_field(reader, cache, VM_CACHE_REFERENCES) : 0;
}

bool pool_holds_reference(struct reader *reader, uint64_t pool, uint64_t index)
{
	uint64_t tags = read_field(reader, pool, VM_POOL_TAGS) + vm_value(reader, VM_U1_ARRAY_DATA);
	uint64_t tag = read_unsigned(reader, tags + index, 1);
	// The load of a dynamic constant that is an object has been rewritten to another opcode.
	return tag != CONSTANT_INTEGER && tag != CONSTANT_FLOAT && tag != CONSTANT_DYNAMIC &&
	       tag != CONSTANT_DYNAMIC_IN_ERROR;
}

// The operand indexes the pool's cache, in the CPU's byte order.
static uint64_t original_index(struct reader *reader, uint64_t pool, uint8_t opcode,
			       uint64_t instruction)
{
	// Newer VMs have an array for each kind of entry.
	static const struct entry_array {
		enum vm_entry array, size, index;
	} sites = { .array = VM_CACHE_SITES, .size = VM_SITE_SIZE, .index = VM_SITE_INDEX },
	  fields = { .array = VM_CACHE_FIELDS,
		     .size = VM_CACHED_FIELD_SIZE,
		     .index = VM_CACHED_FIELD_INDEX },
	  methods = { .array = VM_CACHE_METHODS,
		      .size = VM_CACHED_METHOD_SIZE,
		      .index = VM_CACHED_METHOD_INDEX };
	const struct entry_array *kind = opcode_invokes(opcode) ? &methods : &fields;
	uint64_t operand = read_unsigned(reader, instruction + 1, 2),
		 cache = read_field(reader, pool, VM_POOL_CACHE);
	if (opcode == OP_INVOKEDYNAMIC) {
		int64_t site = read_s32(reader, instruction + 1);
		operand = (uint64_t)(site < 0 ? ~site : site);
		kind = &sites;
	}
	if (vm_has(reader, kind->array))
		return read_field(reader,
				  read_field(reader, cache, kind->array) +
					  vm_value(reader, VM_POINTER_ARRAY_DATA) +
					  operand * vm_value(reader, kind->size),
				  kind->index);
	uint64_t entry = cache + vm_value(reader, VM_CACHE_SIZE) +
			 operand * vm_value(reader, VM_CACHE_ENTRY_SIZE);
	return (uint16_t)read_field(reader, entry, VM_CACHE_ENTRY_INDICES);
}

struct member pool_member(struct reader *reader, uint64_t pool, uint8_t opcode,
			  uint64_t instruction)
{
	// Both kinds of slot hold two 16-bit indexes.
	uint64_t member =
		pool_slot(reader, pool, original_index(reader, pool, opcode, instruction));
	uint64_t name_and_type = pool_slot(reader, pool, (uint16_t)(member >> 16));
	return (struct member){ pool_symbol(reader, pool, (uint16_t)name_and_type),
				pool_symbol(reader, pool, (uint16_t)(name_and_type >> 16)) };
}
