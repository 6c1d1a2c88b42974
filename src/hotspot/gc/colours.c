#include "hotspot/gc/colours.h"

#include "hotspot/arch/colouring.h"
#include "hotspot/stacks/threads.h"

#define MAX_THREAD_SIZE (16 * KIB)

// In a ZStackWatermark, and in its iterator.
enum {
	WATERMARK_STATE = 8, // a colour, above a bit that says all frames have it
	WATERMARK_THREAD = 32,
	WATERMARK_ITERATOR = 40,
	WATERMARK_LOCK_OWNER = 48,
	ITERATOR_CALLER = 8,
};

// These come after a pthread_mutex_t, and are for one of 40 bytes.
enum {
	WATERMARK_OLDER = 0xb0,
	WATERMARK_LAST_OLDER = 0xe0,
	FORWARDING_END = 184,
};

// glibc's mutex is a word longer on aarch64. A ZForwarding has one too, and its size is described.
static uint64_t mutex_excess(const struct reader *reader)
{
	return vm_value(reader, VM_Z_FORWARDING_SIZE) == FORWARDING_END + WORD ? WORD : 0;
}

static bool has_colours(const struct reader *reader)
{
	return reader->moves && reader->moves->watermark_field;
}

static uint64_t checked(struct reader *reader, uint64_t colour, const char *what)
{
	return reader_expect(reader,
			     colour <= COLOUR_BITS && arch_colour_is_sound(vm_cpu(reader), colour),
			     what)
		       ? colour
		       : NO_COLOUR;
}

static bool is_watermark(const struct reader *reader, uint64_t address, uint64_t thread)
{
	uint8_t bytes[WATERMARK_LAST_OLDER + 2 * WORD];
	if (address % WORD || !memory_peek(reader->cache.memory, address, bytes, sizeof(bytes)))
		return false;
	uint64_t colour = load_u32(bytes + WATERMARK_STATE) >> 1;
	return load_u64(bytes + WATERMARK_THREAD) == thread && colour <= COLOUR_BITS &&
	       arch_colour_is_sound(vm_cpu(reader), colour) &&
	       load_u32(bytes + mutex_excess(reader) + WATERMARK_LAST_OLDER) < MAX_OLDER_COLOURS;
}

uint64_t colours_find_watermark(struct reader *reader)
{
	u64_vector threads = { 0 };
	threads_list(reader, &threads);
	uint64_t thread = threads.count ? threads.items[0] : 0;
	VECTOR_FREE(&threads);
	uint64_t size = min_u64(vm_value(reader, VM_Z_THREAD_SIZE), MAX_THREAD_SIZE);
	for (uint64_t field = WORD; field < size && !reader->error; field += WORD)
		if (is_watermark(reader, read_pointer(reader, thread + field), thread))
			return field;
	reader_reject(reader, "stack watermark");
	return 0;
}

bool colours_are_changing(struct reader *reader)
{
	uint64_t field = colours_find_watermark(reader);
	bool is_locked = false;
	u64_vector threads = { 0 };
	threads_list(reader, &threads);
	VECTOR_FOR_EACH (thread, &threads) {
		uint64_t watermark = read_pointer(reader, *thread + field);
		is_locked |= watermark && read_pointer(reader, watermark + WATERMARK_LOCK_OWNER);
	}
	VECTOR_FREE(&threads);
	return is_locked;
}

struct stack_colours colours_of_stack(struct reader *reader, uint64_t thread)
{
	struct stack_colours colours = { 0 };
	if (!has_colours(reader))
		return colours;
	uint64_t watermark = read_pointer(reader, thread + reader->moves->watermark_field);
	uint64_t shifted = watermark + mutex_excess(reader);
	uint64_t state = read_unsigned(reader, watermark + WATERMARK_STATE, 4),
		 last = read_unsigned(reader, shifted + WATERMARK_LAST_OLDER, 4);
	if (!reader_expect(reader,
			   read_pointer(reader, watermark + WATERMARK_THREAD) == thread &&
				   last < MAX_OLDER_COLOURS,
			   "stack watermark"))
		return colours;
	colours.newest = checked(reader, state >> 1, "stack watermark");
	if (state & 1)
		return colours;
	colours.newest_limit = read_pointer(
		reader, read_pointer(reader, watermark + WATERMARK_ITERATOR) + ITERATOR_CALLER);
	reader_expect(reader, colours.newest_limit, "stack watermark");
	for (uint64_t at = shifted + WATERMARK_OLDER; colours.older_count <= last; at += 2 * WORD) {
		colours.older[colours.older_count].colour = read_pointer(reader, at);
		colours.older[colours.older_count++].limit = read_pointer(reader, at + WORD);
	}
	return colours;
}

uint64_t colours_of_frame(struct reader *reader, const struct stack_colours *colours, uint64_t sp)
{
	if (!colours->newest_limit || sp <= colours->newest_limit)
		return colours->newest;
	for (unsigned i = colours->older_count; i-- > 0;)
		if (!colours->older[i].limit || sp <= colours->older[i].limit)
			return checked(reader, colours->older[i].colour, "stack watermark");
	reader_reject(reader, "stack watermark");
	return NO_COLOUR;
}

uint64_t colours_of_code(struct reader *reader, const struct blob *blob)
{
	if (!has_colours(reader))
		return NO_COLOUR;
	uint64_t end = blob->code + read_field(reader, blob->address, VM_Z_FRAME_COMPLETE);
	return checked(reader, arch_read_code_colour(reader, blob->code, end), "entry barrier");
}

uint64_t colours_of_chunk(struct reader *reader, uint64_t stack_end)
{
	return has_colours(reader) ? checked(reader, read_pointer(reader, stack_end), "stack chunk")
				   : NO_COLOUR;
}
