#include "analysis/load/digests.h"

static uint64_t hash_elements(struct hprof_reader *reader, const struct hprof_item *item)
{
	uint64_t hash = hash_mix((uint64_t)item->length << 8 | item->type);
	for (uint64_t at = item->body; at < item->end; at += HPROF_MAX_VIEW) {
		size_t size = min_u64(item->end - at, HPROF_MAX_VIEW), whole = align_down(size, 8);
		const uint8_t *bytes = hprof_view(reader, at, size);
		if (!bytes)
			return 0;
		uint64_t rest = 0;
		for (size_t i = 0; i < whole; i += 8)
			hash = hash_mix(hash ^ load_u64(bytes + i));
		for (size_t i = whole; i < size; i++)
			rest = rest << 8 | bytes[i];
		hash = hash_mix(hash ^ rest);
	}
	return hash;
}

uint64_t digest_of(struct hprof_reader *reader, const struct heap_class *class,
		   const struct hprof_item *item)
{
	if (item->tag == HPROF_PRIMITIVE_ARRAY)
		return hash_elements(reader, item);
	return class->coder_end ? hprof_number(reader, item->body + class->coder_end - 1, 1) : 0;
}
