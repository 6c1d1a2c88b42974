#include "native/residence.h"

#include <unistd.h>

#include "base/numbers.h"
#include "os/memory/pagemap.h"

#define MAX_ADDRESSES (1024 * GIB) // outside the heap
#define PAGES_PER_LOOK 512	   // the kernel locks the address space for no longer
#define CORE_PAGE_SIZE (4 * KIB)
#define READ_SIZE (64 * KIB)
#define ZEROS_SHARE 50 // one part in so many is worth a search
#define LEAST_ZEROS (4 * MIB)

// The first that ends after `address`; it may be past the last.
static const struct area *area_from(const struct residence *residence, uint64_t address)
{
	const struct area *last = residence->last_found;
	if (last && address - last->start < last->end - last->start)
		return last;
	size_t low = 0;
	for (size_t high = residence->areas.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (address >= residence->areas.items[middle].end)
			low = middle + 1;
		else
			high = middle;
	}
	return residence->areas.items + low;
}

static bool overlaps(const struct residence *residence, const struct area *area,
		     struct address_range range)
{
	return area != residence->areas.items + residence->areas.count && area->start < range.end &&
	       range.start < range.end;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `area` is a name being declared.
#define FOR_EACH_AREA(area, residence, range) \
	for (const struct area *area = area_from(residence, (range).start); \
	     overlaps(residence, area, range); area++)
// NOLINTEND(bugprone-macro-parentheses)

static uint64_t bit_of(const struct residence *residence, const struct area *area, uint64_t address)
{
	return area->first_bit + ((address - area->start) >> residence->page_shift);
}

// Of the pages that `range` touches in `area`.
static struct address_range bits_of(const struct residence *residence, const struct area *area,
				    struct address_range range)
{
	return (struct address_range){ bit_of(residence, area, max_u64(range.start, area->start)),
				       bit_of(residence, area, min_u64(range.end, area->end) - 1) +
					       1 };
}

// Of the word that has `bit`, that bit and the later ones before `end`.
static uint64_t mask_from(uint64_t bit, uint64_t end)
{
	uint64_t mask = UINT64_MAX << bit % 64;
	return end - align_down(bit, 64) < 64 ? mask & ~(UINT64_MAX << end % 64) : mask;
}

const struct area *residence_area(struct residence *residence, uint64_t address)
{
	struct address_range byte = { address, address + 1 };
	const struct area *area = area_from(residence, address);
	return overlaps(residence, area, byte) ? residence->last_found = area : NULL;
}

// The first of `bits` that is as wanted, or their end.
static uint64_t find_bit(const struct residence *residence, struct address_range bits,
			 bool only_unclaimed, bool wanted)
{
	for (uint64_t bit = bits.start; bit < bits.end; bit = align_down(bit, 64) + 64) {
		uint64_t word = bitmap_word(&residence->resident, bit / 64) &
				~(only_unclaimed ? bitmap_word(&residence->claimed, bit / 64) : 0);
		word = (wanted ? word : ~word) & mask_from(bit, bits.end);
		if (word)
			return align_down(bit, 64) + (uint64_t)__builtin_ctzll(word);
	}
	return bits.end;
}

struct address_range residence_next_run(struct residence *residence, struct address_range within,
					bool only_unclaimed)
{
	FOR_EACH_AREA (area, residence, within) {
		struct address_range bits = bits_of(residence, area, within);
		bits.start = find_bit(residence, bits, only_unclaimed, true);
		if (bits.start == bits.end)
			continue;
		bits.end = find_bit(residence, bits, only_unclaimed, false);
		residence->last_found = area;
		uint64_t origin = area->start - (area->first_bit << residence->page_shift);
		return (struct address_range){
			max_u64(within.start, origin + (bits.start << residence->page_shift)),
			min_u64(within.end, origin + (bits.end << residence->page_shift))
		};
	}
	return (struct address_range){ within.end, within.end };
}

static uint64_t size_of_runs(struct residence *residence, struct address_range range,
			     bool only_unclaimed)
{
	uint64_t size = 0;
	while (range.start < range.end) {
		struct address_range run = residence_next_run(residence, range, only_unclaimed);
		size += run.end - run.start;
		range.start = run.end;
	}
	return size;
}

uint64_t residence_size(struct residence *residence, struct address_range range)
{
	return size_of_runs(residence, range, false);
}

uint64_t residence_claim(struct residence *residence, struct address_range range)
{
	range = (struct address_range){ align_down(range.start, residence->page_size),
					align_up(range.end, residence->page_size) };
	uint64_t size = size_of_runs(residence, range, true);
	FOR_EACH_AREA (area, residence, range) {
		struct address_range bits = bits_of(residence, area, range);
		for (uint64_t bit = bits.start; bit < bits.end; bit = align_down(bit, 64) + 64)
			residence->claimed.words[bit / 64] |= mask_from(bit, bits.end);
	}
	return size;
}

bool residence_is_unclaimed(struct residence *residence, struct address_range range)
{
	FOR_EACH_AREA (area, residence, range) {
		struct address_range bits = bits_of(residence, area, range);
		if (area->is_of_file)
			return false;
		for (uint64_t bit = bits.start; bit < bits.end; bit = align_down(bit, 64) + 64)
			if (bitmap_word(&residence->claimed, bit / 64) & mask_from(bit, bits.end))
				return false;
	}
	return range.start < range.end;
}

static ssize_t read_resident(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	struct residence *residence = (struct residence *)memory->source;
	struct address_range wanted = { address, address + size };
	uint64_t filled = 0;
	FOR_EACH_AREA (area, residence, wanted) {
		struct address_range rest = { max_u64(address, area->start),
					      min_u64(wanted.end, area->end) };
		while (rest.start < rest.end) {
			struct address_range run =
				area->is_of_file ? rest
						 : residence_next_run(residence, rest, false);
			uint64_t at = run.start - address;
			memset((uint8_t *)to + filled, 0, at - filled);
			ssize_t count =
				residence->image->read(residence->image, run.start,
						       (uint8_t *)to + at, run.end - run.start);
			if (count < 0)
				return count;
			filled = at + (uint64_t)count;
			rest.start = run.end;
		}
	}
	memset((uint8_t *)to + filled, 0, size - filled);
	return (ssize_t)size;
}

// Leaves out the heap, and what is out of order, as in a damaged core.
static struct error *add_area(struct residence *residence, struct address_range range,
			      struct address_range heap, bool is_of_file)
{
	const struct address_range parts[] = { { range.start, min_u64(range.end, heap.start) },
					       { max_u64(range.start, heap.end), range.end } };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const struct area *last =
			residence->areas.count ? &residence->areas.items[residence->areas.count - 1]
					       : &(struct area){ 0 };
		struct area area = { align_down(parts[i].start, residence->page_size),
				     align_down(parts[i].end, residence->page_size),
				     bit_of(residence, last, last->end), is_of_file };
		if (area.start >= area.end || area.start < last->end || area.end > INT64_MAX)
			continue;
		if (bit_of(residence, &area, area.end) > MAX_ADDRESSES >> residence->page_shift)
			return error_create(EXIT_FAILED, NULL,
					    "more than 1 TiB are mapped outside the heap");
		TRY(VECTOR_PUSH(&residence->areas, area));
	}
	return NULL;
}

static void begin(struct residence *residence, uint64_t page_size)
{
	residence->page_size = page_size;
	residence->page_shift = (unsigned)__builtin_ctzll(page_size);
	residence->memory = (struct memory){
		.read = read_resident, .file = -1, .pid = residence->image->pid, .source = residence
	};
}

static struct error *make_bitmaps(struct residence *residence)
{
	if (!residence->areas.count)
		return error_misread("nothing is mapped outside the heap");
	const struct area *last = &residence->areas.items[residence->areas.count - 1];
	TRY(bitmap_init(&residence->resident, bit_of(residence, last, last->end)));
	return bitmap_init(&residence->claimed, bit_of(residence, last, last->end));
}

// `area` is NULL for a part of the heap.
static struct error *look_up_pages(struct residence *residence, struct address_range range,
				   const struct area *area)
{
	uint64_t entries[PAGES_PER_LOOK], page = residence->page_size;
	for (uint64_t at = range.start; at < range.end; at += PAGES_PER_LOOK * page) {
		size_t count = min_u64(PAGES_PER_LOOK, (range.end - at) / page);
		TRY(cancel_poll(residence->cancel));
		pagemap_read(residence->pagemap, at, entries, count);
		for (size_t i = 0; i < count; i++) {
			if (!(entries[i] & (PAGE_PRESENT | PAGE_SWAPPED)) ||
			    entries[i] & (PAGE_OF_FILE | PAGE_GUARD))
				continue;
			if (residence->zero_frame && entries[i] & PAGE_PRESENT &&
			    (entries[i] & PAGE_FRAME) == residence->zero_frame)
				continue;
			if (area)
				bitmap_set_alone(&residence->resident,
						 bit_of(residence, area, at) + i);
			else
				residence->heap_size += page;
		}
	}
	return NULL;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
	return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

// Until `*excess` is used up. A page that the process has to itself is real.
static struct error *forget_zeros_in(struct residence *residence, const struct area *area,
				     uint8_t *bytes, uint64_t *excess)
{
	uint64_t page = residence->page_size, entries[READ_SIZE / CORE_PAGE_SIZE] = { 0 };
	for (struct address_range rest = { area->start, area->end }; *excess;) {
		struct address_range run = residence_next_run(residence, rest, false);
		size_t size = min_u64(run.end - run.start, max_u64(READ_SIZE, page));
		if (!size)
			break;
		TRY(cancel_poll(residence->cancel));
		TRY(memory_read(&residence->memory, run.start, bytes, size));
		pagemap_read(residence->pagemap, run.start, entries, size / page);
		for (size_t at = 0; at < size && *excess; at += page) {
			if (entries[at / page] & PAGE_EXCLUSIVE || !is_all_zero(bytes + at, page))
				continue;
			bitmap_clear(&residence->resident, bit_of(residence, area, run.start + at));
			*excess = subtract_or_zero(*excess, page);
		}
		rest.start = run.start + size;
	}
	return NULL;
}

static struct error *forget_zeros(struct residence *residence, uint64_t excess)
{
	uint8_t *bytes = malloc(max_u64(READ_SIZE, residence->page_size));
	struct error *error = bytes ? NULL : error_out_of_memory();
	// In a fork no page is its own, and so code that was touched in advance would go first.
	VECTOR_FOR_EACH (area, &residence->areas)
		if (!error && !area->is_of_code)
			error = forget_zeros_in(residence, area, bytes, &excess);
	free(bytes);
	return error;
}

static bool is_private(const struct mapping *mapping)
{
	return mapping->readable && !mapping->shared && strncmp(mapping->path, "[v", 2) != 0;
}

static struct error *look_up_all(struct residence *residence, const struct maps *maps,
				 struct address_range heap)
{
	VECTOR_FOR_EACH (area, &residence->areas)
		TRY(look_up_pages(residence, (struct address_range){ area->start, area->end },
				  area));
	VECTOR_FOR_EACH (mapping, &maps->all)
		if (is_private(mapping))
			TRY(look_up_pages(
				residence,
				(struct address_range){ max_u64(mapping->start, heap.start),
							min_u64(mapping->end, heap.end) },
				NULL));
	return NULL;
}

static struct error *reconcile(struct residence *residence, uint64_t expected)
{
	uint64_t found = residence->heap_size +
			 residence_size(residence, (struct address_range){ 0, INT64_MAX });
	if (found < expected / 4 * 3)
		return error_create(EXIT_FAILED, NULL, "the kernel's pagemap lacks many pages");
	// A page that was only read is the kernel's shared page of zeros, yet looks resident.
	// Only root can tell it by its frame.
	uint64_t excess = subtract_or_zero(found, expected);
	return excess > max_u64(LEAST_ZEROS, expected / ZEROS_SHARE)
		       ? forget_zeros(residence, excess)
		       : NULL;
}

struct error *residence_of_process(uint64_t private_size, const struct maps *maps,
				   struct address_range heap, struct residence *ret)
{
	begin(ret, (uint64_t)getpagesize());
	ret->zero_frame = pagemap_zero_frame();
	VECTOR_FOR_EACH (mapping, &maps->all) {
		size_t first = ret->areas.count;
		if (is_private(mapping))
			TRY(add_area(ret, (struct address_range){ mapping->start, mapping->end },
				     heap, *mapping->path == '/'));
		for (size_t i = first; i < ret->areas.count; i++)
			ret->areas.items[i].is_of_code = mapping->executable;
	}
	TRY(make_bitmaps(ret));
	if (!private_size)
		return error_create(EXIT_FAILED, NULL, "the kernel does not tell what is resident");
	TRY(look_up_all(ret, maps, heap));
	return reconcile(ret, private_size);
}

// The files' mappings that the core leaves out are areas too, so that they can be read.
static struct error *add_core_areas(const struct core *core, struct address_range heap,
				    struct residence *residence)
{
	const struct mapping *file = core->files.all.items, *end = file + core->files.all.count;
	VECTOR_FOR_EACH (segment, &core->segments) {
		for (; file != end && file->start <= segment->start; file++)
			TRY(add_area(residence, (struct address_range){ file->start, file->end },
				     heap, true));
		TRY(add_area(residence,
			     (struct address_range){ segment->start,
						     segment->start + segment->stored_size },
			     heap, false));
	}
	return NULL;
}

struct error *residence_of_core(const struct core *core, struct address_range heap,
				struct residence *ret)
{
	begin(ret, CORE_PAGE_SIZE);
	TRY(add_core_areas(core, heap, ret));
	TRY(make_bitmaps(ret));
	VECTOR_FOR_EACH (area, &ret->areas)
		for (uint64_t at = area->start; at < area->end && core_stores(core, at);
		     at += CORE_PAGE_SIZE)
			bitmap_set_alone(&ret->resident, bit_of(ret, area, at));
	return forget_zeros(ret, UINT64_MAX);
}

void residence_deinit(struct residence *residence)
{
	VECTOR_FREE(&residence->areas);
	residence->last_found = NULL;
	bitmap_deinit(&residence->resident);
	bitmap_deinit(&residence->claimed);
}
