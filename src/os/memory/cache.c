#include "os/memory/cache.h"

#include "base/containers/pages.h"

// A system call costs about as much as copying a few pages. So a window is read by the page at
// first, and whole once it has proved popular.
#define MISSES_BEFORE_WHOLE_WINDOW 2

struct error *cache_init(struct cache *cache, const struct memory *memory, size_t size)
{
	uint64_t count = 1;
	while (count * 2 * CACHE_WINDOW_SIZE <= size)
		count *= 2;
	// On AMD's CPUs the kernel copies several times more slowly to 16 bytes past a page's
	// start, which is where malloc puts a large block.
	*cache = (struct cache){ .memory = memory,
				 .window_mask = count - 1,
				 .windows = calloc(count, sizeof(*cache->windows)),
				 .bytes = aligned_alloc(CACHE_PAGE_SIZE, count * CACHE_WINDOW_SIZE +
										 CACHE_PAGE_SIZE) };
	pages_advise(cache->bytes, count * CACHE_WINDOW_SIZE);
	if (cache->windows && cache->bytes)
		return NULL;
	cache_deinit(cache);
	return error_out_of_memory();
}

void cache_deinit(struct cache *cache)
{
	free(cache->windows);
	free(cache->bytes);
	buffer_deinit(&cache->spill);
	error_free(cache->error);
	*cache = (struct cache){ 0 };
}

struct error *cache_take_error(struct cache *cache)
{
	struct error *error = cache->error;
	cache->error = NULL;
	return error ? error : error_out_of_memory();
}

static const uint8_t *fail(struct cache *cache, struct error *error)
{
	cache->error = error_first(cache->error, error);
	return NULL;
}

// From the first missing page to the last, as far as they can be read.
static void load_rest(struct cache *cache, struct cache_window *window, uint8_t *bytes)
{
	uint32_t missing = ~window->loaded_pages & cache_page_bits(0, CACHE_WINDOW_SIZE);
	uint64_t first = (uint64_t)__builtin_ctz(missing) * CACHE_PAGE_SIZE,
		 size = (uint64_t)(32 - __builtin_clz(missing)) * CACHE_PAGE_SIZE - first;
	ssize_t count =
		cache->memory->read(cache->memory, window->start + first, bytes + first, size);
	cache->bytes_read += size;
	if (count >= (ssize_t)CACHE_PAGE_SIZE)
		window->loaded_pages |=
			cache_page_bits(first, align_down((uint64_t)count, CACHE_PAGE_SIZE));
}

static const uint8_t *load_within_window(struct cache *cache, uint64_t address, size_t size)
{
	uint64_t slot = cache_slot(cache, address), offset = address % CACHE_WINDOW_SIZE;
	struct cache_window *window = &cache->windows[slot];
	uint8_t *bytes = cache->bytes + slot * CACHE_WINDOW_SIZE;
	if (window->start != address - offset)
		*window = (struct cache_window){ .start = address - offset };
	uint32_t wanted = cache_page_bits(offset, size);
	if (wanted & ~window->loaded_pages && window->misses++ == MISSES_BEFORE_WHOLE_WINDOW &&
	    !cache->is_sparse)
		load_rest(cache, window, bytes);
	if (wanted & ~window->loaded_pages) {
		uint64_t first = align_down(offset, CACHE_PAGE_SIZE),
			 end = align_up(offset + size, CACHE_PAGE_SIZE);
		cache->bytes_read += end - first;
		struct error *error = memory_read(cache->memory, window->start + first,
						  bytes + first, end - first);
		if (error)
			return fail(cache, error);
		window->loaded_pages |= wanted;
	}
	return bytes + offset;
}

const uint8_t *cache_load(struct cache *cache, uint64_t address, size_t size)
{
	if (address % CACHE_WINDOW_SIZE + size <= CACHE_WINDOW_SIZE)
		return load_within_window(cache, address, size);
	cache->spill.size = 0;
	while (cache->spill.size < size) {
		uint64_t at = address + cache->spill.size;
		size_t count = min_u64(size - cache->spill.size,
				       CACHE_WINDOW_SIZE - at % CACHE_WINDOW_SIZE);
		const uint8_t *piece = load_within_window(cache, at, count);
		if (!piece)
			return NULL;
		buffer_append(&cache->spill, piece, count);
		if (cache->spill.failed)
			break;
	}
	if (cache->spill.failed || !buffer_extend(&cache->spill, CACHE_SLACK))
		return fail(cache, error_out_of_memory());
	return cache->spill.bytes;
}
