// The VM does not describe these ranges. But it keeps each as a start beside a size or an end, in a
// small structure a few pointers away from libjvm's variables. A range that holds classes is
// Metaspace, and the others are the collector's.
#include "native/reservations.h"

#include "native/arenas.h"
#include "native/stacks.h"

#define NODE_SIZE 128		  // at most, of a node in the list of Metaspace
#define SMALL_STRUCTURE 512	  // is searched for pointers
#define LARGE_STRUCTURE (4 * KIB) // at most, of one that a variable points to
#define RECORD_WORDS 4
#define SMALLEST_PAGE (4 * KIB)
#define HIGHEST_ADDRESS ((uint64_t)1 << 56)
#define DEEPEST 3
#define MAX_STRUCTURES (64 * KIB)
#define MAX_RANGES (64 * KIB)
#define LEAST_RESERVATION (64 * KIB)
#define MOST_RESERVATION (1024 * GIB)
#define SMALLEST_CARD 128
#define LARGEST_CARD 1024

struct structure {
	uint64_t address;
	uint16_t depth;
	uint16_t metaspace_words; // a bit for each at which the last node had its range
	bool is_heap;
};

struct search {
	struct survey *survey;
	bool is_shenandoah;
	u64_vector metadata; // sorted addresses in Metaspace
	VECTOR(struct structure) queue;
	struct index_map seen;
	range_vector metaspace, tables;
	uint64_t piece[LARGE_STRUCTURE / WORD];
};

static void list_metadata(struct search *search)
{
	struct reader *reader = &search->survey->reader;
	VECTOR_FOR_EACH (class, &search->survey->classes->all) {
		reader_fail(reader, VECTOR_PUSH(&search->metadata, class->klass));
		if (class->kind != KIND_ARRAY)
			reader_fail(reader,
				    VECTOR_PUSH(&search->metadata,
						read_field(reader, class->klass, VM_KLASS_POOL)));
	}
	VECTOR_SORT(&search->metadata, compare_u64);
}

static int compare_to_address(const void *range, const void *address)
{
	const struct address_range *bounds = range;
	uint64_t at = *(const uint64_t *)address;
	return (bounds->start > at) - (bounds->end <= at);
}

static bool holds_metadata(const struct search *search, struct address_range range)
{
	return search->metadata.count &&
	       bsearch(&range, search->metadata.items, search->metadata.count, sizeof(uint64_t),
		       compare_to_address);
}

static bool is_reservation(struct search *search, uint64_t start, uint64_t size)
{
	struct residence *residence = &search->survey->residence;
	return size - LEAST_RESERVATION < MOST_RESERVATION &&
	       start - LEAST_RESERVATION < HIGHEST_ADDRESS &&
	       (start | size) % residence->page_size == 0 &&
	       search->tables.count + search->metaspace.count < MAX_RANGES &&
	       residence_is_unclaimed(residence, (struct address_range){ start, start + size });
}

static void add_table(struct search *search, uint64_t start, uint64_t size)
{
	if (is_reservation(search, start, size))
		reader_fail(&search->survey->reader,
			    VECTOR_PUSH(&search->tables,
					(struct address_range){ start, start + size }));
}

static void enqueue(struct search *search, struct structure structure)
{
	struct survey *survey = search->survey;
	if (structure.address % WORD || structure.address - LEAST_RESERVATION > HIGHEST_ADDRESS ||
	    search->queue.count >= MAX_STRUCTURES)
		return;
	const struct area *area = residence_area(&survey->residence, structure.address);
	if (!area || area->is_of_file || index_map_has(&search->seen, structure.address) ||
	    survey_is_in_code(survey, structure.address) ||
	    libraries_find(&survey->libraries, structure.address))
		return;
	reader_fail(&survey->reader, index_map_put(&search->seen, structure.address, 0));
	reader_fail(&survey->reader, VECTOR_PUSH(&search->queue, structure));
}

static bool is_card_table_size(const struct survey *survey, uint64_t size)
{
	for (uint64_t card = SMALLEST_CARD; card <= LARGEST_CARD; card *= 2)
		if (size - survey->vm->heap.size / card <= survey->residence.page_size)
			return true;
	return false;
}

// Two addresses side by side are often a coincidence. But HotSpot's records of a reservation go on
// with the start again, or soon with a size of pages.
static bool is_confirmed(const struct survey *survey, const uint64_t words[static RECORD_WORDS])
{
	uint64_t page = words[3];
	return words[2] == words[0] || (words[2] <= GIB && page >= survey->residence.page_size &&
					page <= GIB && !(page & (page - 1)));
}

// True if the words begin with a range of Metaspace. A card table has its size first, and
// Shenandoah counts its tables in words.
static bool take_range(struct search *search, const uint64_t words[static RECORD_WORDS],
		       bool is_heap, bool is_metaspace)
{
	struct survey *survey = search->survey;
	uint64_t start = words[0], size = words[1] > start ? words[1] - start : words[1];
	if (!words[0] || !words[1] || (words[0] % SMALLEST_PAGE && words[1] % SMALLEST_PAGE))
		return false;
	if (is_card_table_size(survey, words[0]))
		add_table(search, words[1], align_up(words[0], survey->residence.page_size));
	if (is_heap && search->is_shenandoah)
		add_table(search, start, words[1] * WORD);
	if (!is_confirmed(survey, words) || !is_reservation(search, start, size))
		return false;
	struct address_range range = { start, start + size };
	is_metaspace |= holds_metadata(search, range);
	reader_fail(&survey->reader,
		    VECTOR_PUSH(is_metaspace ? &search->metaspace : &search->tables, range));
	return is_metaspace;
}

// The nodes of Metaspace form a list of any length, and some hold no class.
static void visit(struct search *search, struct structure structure)
{
	size_t size = structure.depth <= 1 ? LARGE_STRUCTURE : SMALL_STRUCTURE;
	const uint8_t *bytes = read_bytes(&search->survey->reader, structure.address, size);
	if (!bytes)
		return;
	const uint64_t *words = memcpy(search->piece, bytes, size);
	unsigned found = 0;
	for (size_t i = 0; i + RECORD_WORDS <= size / WORD; i++) {
		unsigned bit = i < NODE_SIZE / WORD ? 1U << i : 0;
		found |= take_range(search, &words[i], structure.is_heap,
				    structure.metaspace_words & bit)
				 ? bit
				 : 0;
	}
	size_t count = (!structure.depth ? size : SMALL_STRUCTURE) / WORD;
	for (size_t i = 0; i < count && structure.depth < DEEPEST; i++)
		enqueue(search, (struct structure){ words[i], structure.depth + 1 });
	for (int i = 0; found && i < __builtin_ctz(found); i++)
		enqueue(search, (struct structure){ words[i], DEEPEST, (uint16_t)found });
}

static void claim_metaspace(struct search *search)
{
	range_vector *joined = &search->survey->metaspace;
	VECTOR_SORT(&search->metaspace, compare_u64);
	VECTOR_FOR_EACH (range, &search->metaspace) {
		struct address_range *last =
			joined->count ? &joined->items[joined->count - 1] : NULL;
		survey_claim(search->survey, *range, MEMORY_CLASSES);
		if (last && range->start <= last->end)
			last->end = max_u64(last->end, range->end);
		else
			reader_fail(&search->survey->reader, VECTOR_PUSH(joined, *range));
	}
}

// A thread has its stack's top beside its size, which looks like the range above that stack.
static void claim_tables(struct search *search)
{
	struct survey *survey = search->survey;
	VECTOR_FOR_EACH (range, &search->tables) {
		uint64_t stack = stacks_size_below(survey, range->start);
		if ((!stack || stack - (range->end - range->start) > LEAST_RESERVATION) &&
		    !arenas_mapped_size(survey, range->start))
			survey_claim(survey, *range, MEMORY_COLLECTOR);
	}
}

void reservations_claim(struct survey *survey)
{
	struct search search = { .survey = survey,
				 .is_shenandoah = strcmp(survey->vm->identity.collector,
							 "Shenandoah") == 0 };
	struct reader *reader = &survey->reader;
	const struct library *libjvm = &survey->vm->libjvm;
	list_metadata(&search);
	enqueue(&search, (struct structure){ read_static(reader, VM_HEAP), .is_heap = true });
	// In pieces that overlap, so that no record is parted.
	for (uint64_t at = libjvm->data_start; at < libjvm->data_end && !reader->error;
	     at += LARGE_STRUCTURE - RECORD_WORDS * WORD)
		visit(&search, (struct structure){ at });
	// Round by round in address order, which reads far less.
	for (size_t done = 0, end; (end = search.queue.count) > done && !reader->error;) {
		qsort(search.queue.items + done, end - done, sizeof(*search.queue.items),
		      compare_u64);
		for (; done < end; done++)
			visit(&search, search.queue.items[done]);
	}
	claim_metaspace(&search);
	claim_tables(&search);
	VECTOR_FREE(&search.metadata);
	VECTOR_FREE(&search.queue);
	VECTOR_FREE(&search.tables);
	VECTOR_FREE(&search.metaspace);
	index_map_deinit(&search.seen);
}
