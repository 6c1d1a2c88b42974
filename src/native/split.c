#include "native/split.h"

#include "base/text.h"
#include "hotspot/code/code.h"
#include "native/reservations.h"
#include "native/stacks.h"
#include "native/walk.h"

#define LEAST_MALLOC MIB // of a JVM that uses glibc's

static void claim_described(struct survey *survey)
{
	struct reader *reader = &survey->reader;
	const struct heap *heap = &survey->vm->heap;
	struct code_cache code;
	code_cache_read(reader, &code);
	for (const struct code_heap *at = code.heaps; at < code.heaps + code.heap_count; at++) {
		uint64_t segments = (at->end - at->start) >> at->segment_shift;
		struct address_range range = { at->start, at->end };
		survey_claim(survey, range, MEMORY_CODE);
		reader_fail(reader, VECTOR_PUSH(&survey->code, range));
		survey_claim(survey,
			     (struct address_range){ at->segment_map, at->segment_map + segments },
			     MEMORY_CODE);
	}
	survey_claim(survey, (struct address_range){ heap->archive_start, heap->archive_end },
		     MEMORY_CLASSES);
}

static void claim_libraries(struct survey *survey)
{
	VECTOR_FOR_EACH (library, &survey->libraries)
		survey_claim(survey, library->data, MEMORY_LIBRARIES);
	VECTOR_FOR_EACH (area, &survey->residence.areas)
		if (area->is_of_file)
			survey_claim(survey, (struct address_range){ area->start, area->end },
				     MEMORY_LIBRARIES);
}

void split_by_kind(struct survey *survey, struct address_range first_stack)
{
	struct account *account = survey->account;
	struct arenas arenas = { 0 };
	claim_described(survey);
	claim_libraries(survey);
	stacks_claim_of_java(survey);
	survey_claim(survey, first_stack, MEMORY_STACKS);
	arenas_claim(survey, &arenas);
	const char *other = libraries_allocator(&survey->libraries);
	bool is_glibc = arenas.heaps.count &&
			(!other || account->resident[MEMORY_MALLOC_UNREAD] >= LEAST_MALLOC);
	reservations_claim(survey);
	if (is_glibc)
		arenas_claim_mapped(survey, &arenas);
	stacks_claim_others(survey);
	walk_arenas(survey, &arenas);
	arenas_deinit(&arenas);
	TEXT_COPY(account->allocator, is_glibc ? "glibc" : other ? other : "");
	account->gap = is_glibc ? GAP_NONE : GAP_ALLOCATOR;
	// After a fault, or under another allocator, malloc cannot be told from the rest.
	bool is_whole = is_glibc && !account->figures[MALLOC_FAULTS] && !survey->reader.error;
	survey_claim(survey, (struct address_range){ 0, INT64_MAX / 2 },
		     is_whole ? MEMORY_REST : MEMORY_MALLOC_UNREAD);
}
