#include "dump/mark/milestones.h"

#define PART_SIZE (16 * KIB)
#define SEARCHED_SIZE KIB // of each part
#define LANES 64
#define LONGEST_STRETCH 16384 // steps; garbage may lead in a circle
#define ROUNDS_PER_POLL 256

struct milestone {
	uint64_t address, next; // 0 for none
};

struct lane {
	struct milestone *from;
	uint64_t at;
	uint32_t steps;
};

// NULL unless there is a milestone at that address, which is in the heap.
static struct milestone *find_at(const struct milestones *milestones, uint64_t address)
{
	struct milestone *item = &milestones->items[(address - milestones->start) / PART_SIZE];
	return item->address == address ? item : NULL;
}

static const uint8_t *view_instance(const struct heap *heap, struct cache *cache,
				    const struct java_class *class, uint64_t address)
{
	if (!heap_holds(heap, address))
		return NULL;
	const uint8_t *bytes = cache_view(cache, address, class->size);
	if (!bytes)
		error_free(cache_take_error(cache));
	return bytes && heap_load_klass(heap, bytes) == class->klass ? bytes : NULL;
}

static uint64_t read_link(const struct heap *heap, struct cache *cache,
			  const struct java_class *class, uint32_t link, uint64_t address)
{
	const uint8_t *bytes = view_instance(heap, cache, class, address);
	uint64_t next = bytes ? heap_load_reference(heap, bytes + link) : 0;
	return heap_holds(heap, next) ? next : 0;
}

uint64_t milestones_follow(const struct heap *heap, struct cache *cache,
			   const struct java_class *class, uint32_t link, uint64_t address)
{
	uint64_t next = read_link(heap, cache, class, link, address);
	return view_instance(heap, cache, class, next) ? next : 0;
}

// Gives the number of parts that have one.
static uint64_t choose(struct milestones *milestones, const struct heap *heap, struct cache *cache)
{
	uint64_t chosen = 0;
	for (uint64_t part = 0; part < milestones->count; part++) {
		uint64_t start = heap->start + part * PART_SIZE;
		size_t size;
		const uint8_t *bytes = cache_glimpse(cache, start, &size);
		size = min_u64(min_u64(size, SEARCHED_SIZE), heap->start + heap->size - start);
		for (size_t at = 0; at + heap->length_offset <= size;
		     at += (size_t)1 << heap->alignment_shift)
			if (heap_load_klass(heap, bytes + at) == milestones->class->klass) {
				milestones->items[part].address = start + at;
				chosen++;
				break;
			}
	}
	return chosen;
}

// False when its stretch has ended.
static bool step(const struct milestones *milestones, const struct heap *heap, struct cache *cache,
		 struct lane *lane)
{
	lane->at = read_link(heap, cache, milestones->class, milestones->link, lane->at);
	if (!lane->at || ++lane->steps == LONGEST_STRETCH)
		return false;
	if (!find_at(milestones, lane->at))
		return true;
	lane->from->next = lane->at;
	return false;
}

static struct error *walk(struct milestones *milestones, const struct heap *heap,
			  struct cache *cache, uint64_t most_steps, const struct cancel *cancel)
{
	struct milestone *unwalked = milestones->items, *end = unwalked + milestones->count;
	struct lane lanes[LANES];
	size_t busy = 0;
	for (uint64_t round = 0;
	     round < most_steps / LANES + LONGEST_STRETCH && (busy || unwalked < end); round++) {
		for (; busy < LANES && unwalked < end; unwalked++)
			if (unwalked->address)
				lanes[busy++] = (struct lane){ unwalked, unwalked->address, 0 };
		for (size_t i = 0; i < busy; i++)
			cache_prefetch(cache, lanes[i].at);
		for (size_t i = 0; i < busy; i++)
			if (!step(milestones, heap, cache, &lanes[i]))
				lanes[i] = lanes[--busy];
		if (round % ROUNDS_PER_POLL == 0)
			TRY(cancel_poll(cancel));
	}
	return NULL;
}

struct error *milestones_find(struct milestones *milestones, const struct heap *heap,
			      struct cache *cache, const struct java_class *class, uint32_t link,
			      const struct cancel *cancel)
{
	milestones_deinit(milestones);
	milestones->count = divide_up(heap->size, PART_SIZE);
	milestones->items = calloc(milestones->count, sizeof(*milestones->items));
	if (!milestones->items) // the list is marked without them
		return NULL;
	milestones->class = class;
	milestones->link = link;
	milestones->start = heap->start;
	// Stretches that run into each other take more steps than there can be nodes.
	uint64_t most_steps = 4 * choose(milestones, heap, cache) * PART_SIZE / class->size;
	return walk(milestones, heap, cache, most_steps, cancel);
}

void milestones_deinit(struct milestones *milestones)
{
	free(milestones->items);
	*milestones = (struct milestones){ 0 };
}

static uint64_t take_next(struct milestone *item)
{
	uint64_t next = item ? item->next : 0;
	if (next)
		item->next = 0;
	return next;
}

void milestones_pass(struct milestones *milestones, uint64_t address)
{
	if (!milestones->ahead)
		milestones->ahead = take_next(find_at(milestones, address));
}

uint64_t milestones_next(struct milestones *milestones)
{
	uint64_t address = milestones->ahead;
	if (address)
		milestones->ahead = take_next(find_at(milestones, address));
	return address;
}
