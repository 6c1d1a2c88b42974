#include "hotspot/gc/zgc_references.h"

#include "hotspot/arch/colouring.h"

#define VIEW_BITS 4
#define IN_OLD_FIELD_TO_OLD 0x30 // both bits of the remembered set

// An entry has a bit that says it is used, the new offset, and the object's index in its page.
#define NEW_OFFSET_BITS 45

// Thomas Wang's public-domain hash of 32 bits, by which ZGC places the entries.
static uint32_t scatter(uint32_t key)
{
	key = (key << 15) - key - 1;
	key ^= key >> 12;
	key *= 5;
	key ^= key >> 4;
	key *= 2057;
	return key ^ key >> 16;
}

// An object without an entry has not moved yet.
static uint64_t forward(struct reader *reader, enum generation generation, uint64_t address)
{
	const struct moves *moves = reader->moves;
	uint32_t number = moves_at(moves, generation, address);
	if (!number)
		return address;
	const struct forwarding *forwarding = &moves->forwardings.items[number - 1];
	uint64_t index = (address - forwarding->page) >> forwarding->alignment_shift;
	uint64_t place = scatter((uint32_t)index), last = forwarding->entry_count - 1;
	for (uint64_t tried = 0; reader_expect(reader, tried <= last, "forwarding table");
	     tried++) {
		uint64_t at = (place + tried) & last,
			 entry = forwarding->copy
					 ? forwarding->copy[at]
					 : read_pointer(reader, forwarding->entries + at * WORD);
		if (!(entry & 1))
			break;
		if (entry >> (NEW_OFFSET_BITS + 1) == index)
			return moves->heap_start +
			       (entry >> 1 & (((uint64_t)1 << NEW_OFFSET_BITS) - 1));
	}
	return address;
}

uint64_t zgc_resolve_viewed(struct reader *reader, uint64_t reference, uint64_t colour)
{
	(void)colour;
	const struct moves *moves = reader->moves;
	if (reference <= moves->offset_bits || reference >> VIEW_BITS > moves->offset_bits)
		return reference; // it is none, as whoever uses it will find
	uint64_t address = moves->heap_start + (reference & moves->offset_bits);
	return reference & moves->stale_bits ? forward(reader, YOUNG, address) : address;
}

// The generation that has moved objects since the reference was last mended.
static enum generation find_mover(const struct reader *reader, uint64_t address, uint64_t colour)
{
	const struct moves *moves = reader->moves;
	uint64_t epoch = arch_colour_epoch(vm_cpu(reader), colour);
	if (epoch & moves->good_bits[OLD])
		return YOUNG;
	if (epoch & moves->good_bits[YOUNG] ||
	    (colour & IN_OLD_FIELD_TO_OLD) == IN_OLD_FIELD_TO_OLD)
		return OLD;
	return moves_at(moves, YOUNG, address) ? YOUNG : OLD;
}

uint64_t zgc_resolve_coloured(struct reader *reader, uint64_t reference, uint64_t colour)
{
	const struct moves *moves = reader->moves;
	uint64_t address = reference;
	if (reference - moves->heap_start > moves->offset_bits) {
		colour = reference & COLOUR_BITS;
		if (reference == colour)
			return 0;
		if (!arch_colour_is_sound(vm_cpu(reader), colour))
			return reference;
		address = arch_uncolour(vm_cpu(reader), reference);
	}
	return colour & moves->stale_bits
		       ? forward(reader, find_mover(reader, address, colour), address)
		       : address;
}
