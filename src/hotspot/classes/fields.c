#include "hotspot/classes/fields.h"

#include "hotspot/classes/pool.h"

#define ACC_STATIC 0x0008
#define MAX_FIELDS (65535 + 64) // the class file's limit, and the injected ones

// A field in the VM's words.
struct raw_field {
	uint32_t access, name, descriptor, offset;
	bool injected;
};

static uint64_t field_symbol(struct reader *reader, uint64_t pool, bool injected, uint32_t index)
{
	if (injected)
		return read_pointer(reader, vm_value(reader, VM_VM_SYMBOLS) + index * WORD);
	return pool_symbol(reader, pool, index);
}

static void add_field(struct reader *reader, struct names *names, uint64_t pool,
		      struct raw_field raw, field_vector *to)
{
	uint64_t descriptor = field_symbol(reader, pool, raw.injected, raw.descriptor);
	char letter = (char)read_unsigned(reader, descriptor + vm_value(reader, VM_SYMBOL_BODY), 1);
	enum field_type type = TYPE_REFERENCE;
	if (!reader_expect(reader, field_type_from_descriptor(letter, &type), "table of fields"))
		return;
	struct field field = {
		.name = read_symbol(reader, names,
				    field_symbol(reader, pool, raw.injected, raw.name)),
		.offset = raw.offset,
		.type = type,
		.is_static = raw.access & ACC_STATIC,
		.injected = raw.injected,
	};
	reader_fail(reader, VECTOR_PUSH(to, field));
}

static void read_array(struct reader *reader, struct names *names, uint64_t klass, field_vector *to)
{
	enum {
		ACCESS,
		NAME,
		DESCRIPTOR,
		INITIAL_VALUE,
		OFFSET_LOW,
		OFFSET_HIGH,
		SLOTS
	};
	uint64_t pool = read_field(reader, klass, VM_KLASS_POOL);
	uint64_t array = read_field(reader, klass, VM_KLASS_FIELD_ARRAY);
	uint64_t length = read_field(reader, array, VM_ARRAY_LENGTH);
	uint64_t data = array + vm_value(reader, VM_U2_ARRAY_DATA);
	reader_expect(reader, length <= (uint64_t)MAX_FIELDS * (SLOTS + 1), "table of fields");
	for (uint64_t at = 0; at + SLOTS <= length; at += SLOTS) {
		uint16_t slots[SLOTS];
		const uint8_t *bytes = read_bytes(reader, data + at * 2, sizeof(slots));
		if (!bytes)
			return;
		memcpy(slots, bytes, sizeof(slots));
		// Generic signatures take one slot each, after all the fields.
		if (slots[ACCESS] & vm_value(reader, VM_FIELD_GENERIC))
			length--;
		uint32_t tagged_offset = (uint32_t)slots[OFFSET_HIGH] << 16 | slots[OFFSET_LOW];
		struct raw_field raw = {
			.access = slots[ACCESS],
			.name = slots[NAME],
			.descriptor = slots[DESCRIPTOR],
			.offset = tagged_offset >> (vm_value(reader, VM_FIELD_TAG_BITS) & 31),
			.injected = slots[ACCESS] & vm_value(reader, VM_FIELD_INJECTED)
		};
		add_field(reader, names, pool, raw, to);
	}
}

static void read_stream(struct reader *reader, struct names *names, uint64_t klass,
			field_vector *to)
{
	enum {
		INJECTED = 1 << 1,
		FLAGS_WITH_A_VALUE = 1 << 0 | 1 << 2 | 1 << 4
	};
	uint64_t pool = read_field(reader, klass, VM_KLASS_POOL);
	uint64_t at = read_field(reader, klass, VM_KLASS_FIELD_STREAM) +
		      vm_value(reader, VM_U1_ARRAY_DATA);
	uint64_t count = read_packed(reader, &at);
	count += read_packed(reader, &at); // the injected ones
	for (; count > 0 && reader_expect(reader, count <= MAX_FIELDS, "table of fields");
	     count--) {
		struct raw_field raw;
		raw.name = read_packed(reader, &at);
		raw.descriptor = read_packed(reader, &at);
		raw.offset = read_packed(reader, &at);
		raw.access = read_packed(reader, &at);
		uint32_t flags = read_packed(reader, &at);
		raw.injected = flags & INJECTED;
		for (int left = __builtin_popcount(flags & FLAGS_WITH_A_VALUE); left > 0; left--)
			read_packed(reader, &at);
		add_field(reader, names, pool, raw, to);
	}
}

void fields_read(struct reader *reader, struct names *names, uint64_t klass, field_vector *to)
{
	if (vm_has(reader, VM_KLASS_FIELD_STREAM))
		read_stream(reader, names, klass, to);
	else
		read_array(reader, names, klass, to);
}
