// A bounded cache over memory that does not change. One thread uses one cache.
#pragma once

#include "base/cpu.h"
#include "base/numbers.h"
#include "os/memory/memory.h"

#define CACHE_PAGE_SIZE (4 * KIB)
#define CACHE_WINDOW_SIZE (64 * KIB)
#define CACHE_SLACK 64 // so many bytes after any view may be copied, though they mean nothing

struct cache_window {
	uint64_t start;
	uint32_t loaded_pages; // a bit for each
	uint32_t misses;
};

struct cache {
	const struct memory *memory;
	uint64_t window_mask;
	struct cache_window *windows;
	uint8_t *bytes;
	uint64_t bytes_read;
	bool is_sparse;	     // so it reads no page that was not asked for
	struct buffer spill; // for views that cross windows
	struct error *error; // why the last view failed
};

// `size` is rounded down to a power of two of windows.
MUST_CHECK struct error *cache_init(struct cache *cache, const struct memory *memory, size_t size);
void cache_deinit(struct cache *cache);

// Hands over the error of a view that returned NULL.
MUST_CHECK NEVER_NULL struct error *cache_take_error(struct cache *cache);
const uint8_t *cache_load(struct cache *cache, uint64_t address, size_t size);

static inline uint64_t cache_slot(const struct cache *cache, uint64_t address)
{
	// Folding in higher bits keeps equally aligned regions from evicting each other.
	uint64_t window = address / CACHE_WINDOW_SIZE;
	return (window + (window >> 7) + (window >> 14)) & cache->window_mask;
}

// The pages of a window that `size` bytes at `offset` touch.
static inline uint32_t cache_page_bits(uint64_t offset, size_t size)
{
	return (2U << (offset + size - 1) / CACHE_PAGE_SIZE) - (1U << offset / CACHE_PAGE_SIZE);
}

// The bytes at `address`, valid until the next view; NULL on failure. `size` is not 0.
static inline const uint8_t *cache_view(struct cache *cache, uint64_t address, size_t size)
{
	uint64_t slot = cache_slot(cache, address), offset = address % CACHE_WINDOW_SIZE;
	const struct cache_window *window = &cache->windows[slot];
	if (window->start != address - offset || offset + size > CACHE_WINDOW_SIZE ||
	    cache_page_bits(offset, size) & ~window->loaded_pages)
		return cache_load(cache, address, size);
	return cache->bytes + slot * CACHE_WINDOW_SIZE + offset;
}

// Into the CPU's cache, if the bytes are loaded. Inlined early, or GCC drops the call as idle.
INLINED void cache_prefetch(const struct cache *cache, uint64_t address)
{
	const uint8_t *bytes = cache->bytes + cache_slot(cache, address) * CACHE_WINDOW_SIZE +
			       address % CACHE_WINDOW_SIZE;
	__builtin_prefetch(bytes);
	__builtin_prefetch(bytes + 24); // a small object may reach into the next line
}

// The loaded bytes from `address` on, and in `*ret_size` how many; that may be 0. Loads nothing.
static inline const uint8_t *cache_glimpse(const struct cache *cache, uint64_t address,
					   size_t *ret_size)
{
	uint64_t slot = cache_slot(cache, address), offset = address % CACHE_WINDOW_SIZE;
	const struct cache_window *window = &cache->windows[slot];
	uint32_t page = (uint32_t)(offset / CACHE_PAGE_SIZE);
	uint64_t end =
		(page + (uint64_t)__builtin_ctz(~(window->loaded_pages >> page))) * CACHE_PAGE_SIZE;
	*ret_size = window->start == address - offset && end > offset ? end - offset : 0;
	return cache->bytes + slot * CACHE_WINDOW_SIZE + offset;
}
