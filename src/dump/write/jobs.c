#include "dump/write/jobs.h"

#include "gzip/member.h"
#include "hprof/format.h"

// A record is about this much longer than its object.
#define RECORD_OVERHEAD 16
#define JOB_SIZE (GZIP_BLOCK_SIZE / 2)
#define ARRAY_PIECE_SIZE (GZIP_BLOCK_SIZE - 64) // the first piece has headers too

// Each unmapped run costs the child one of its limited mappings.
#define SHORTEST_UNUSED_RUN (2 * MIB)
#define MOST_UNUSED_RUNS 4096
#define LONGEST_GAP (16 * MIB)

struct cutter {
	struct job_list *job_list;
	uint64_t run_start, run_size; // the objects gathered for the next job
	uint64_t used_until;
};

static struct error *note_use(struct cutter *cutter, uint64_t start, uint64_t end)
{
	struct address_range gap = { align_up(cutter->used_until, BLOCK_SIZE),
				     align_down(start, BLOCK_SIZE) };
	cutter->used_until = max_u64(cutter->used_until, end);
	if (gap.end < gap.start + SHORTEST_UNUSED_RUN ||
	    cutter->job_list->unused.count >= MOST_UNUSED_RUNS)
		return NULL;
	return VECTOR_PUSH(&cutter->job_list->unused, gap);
}

static struct error *end_run(struct cutter *cutter, uint64_t end)
{
	struct job job = { .kind = JOB_OBJECTS,
			   .start = cutter->run_start,
			   .end = end,
			   .needed_from = cutter->run_start };
	cutter->run_start = end;
	return cutter->run_size && job.start < end ? VECTOR_PUSH(&cutter->job_list->jobs, job)
						   : NULL;
}

static struct error *add_array(struct cutter *cutter, const struct large_array *array)
{
	const struct java_class *class = array->class;
	uint64_t elements = array->address + class->size;
	uint64_t end = elements + ((uint64_t)array->length << class->element_shift);
	uint64_t length = min_u64(array->length, hprof_max_array_length(class->element_type));
	uint64_t step = ARRAY_PIECE_SIZE / field_type_size(class->element_type);
	if (array->address < cutter->run_start)
		return error_misread("the heap is inconsistent: arrays overlap");
	TRY(end_run(cutter, array->address));
	TRY(note_use(cutter, array->address, end));
	cutter->job_list->cut_arrays += length < array->length;
	cutter->job_list->size += length * field_type_size(class->element_type);
	for (uint64_t index = 0; index < length; index += step)
		TRY(VECTOR_PUSH(
			&cutter->job_list->jobs,
			(struct job){ .kind = JOB_ARRAY,
				      .start = index,
				      .end = min_u64(index + step, length),
				      .array = array,
				      .needed_from = elements + (index << class->element_shift) }));
	cutter->run_start = end;
	return NULL;
}

static struct error *add_heap(struct cutter *cutter, const struct marks *marks)
{
	size_t array = 0;
	for (uint64_t block = 0; block < marks->block_count; block++) {
		uint64_t start = marks->heap->start + block * BLOCK_SIZE, end = start + BLOCK_SIZE;
		uint64_t size = marks->blocks[block].size;
		uint64_t weight = size + (uint64_t)marks->blocks[block].count * RECORD_OVERHEAD;
		if (!cutter->run_size)
			cutter->run_start = max_u64(cutter->run_start, start);
		cutter->run_size += weight;
		cutter->job_list->size += weight;
		// The last object may reach past the block, but by no more than all of them
		// measure.
		if (size)
			TRY(note_use(cutter, start, end + size));
		for (; array < marks->large_arrays.count &&
		       marks->large_arrays.items[array].address < end;
		     array++) {
			TRY(add_array(cutter, &marks->large_arrays.items[array]));
			cutter->run_size = weight;
		}
		// A job's bits are all searched, so it must not span the empty parts of a vast
		// heap.
		if (cutter->run_size >= JOB_SIZE || end > cutter->used_until + LONGEST_GAP ||
		    block + 1 == marks->block_count) {
			TRY(end_run(cutter, max_u64(end, cutter->run_start)));
			cutter->run_size = 0;
		}
	}
	uint64_t heap_end = marks->heap->start + marks->heap->size;
	return note_use(cutter, heap_end, heap_end);
}

struct error *job_list_build(const struct marks *marks, size_t prelude_size, struct job_list *ret)
{
	*ret = (struct job_list){ .size = prelude_size };
	uint64_t start = marks->heap->start;
	for (uint64_t at = 0; at < prelude_size; at += GZIP_BLOCK_SIZE)
		TRY(VECTOR_PUSH(&ret->jobs,
				(struct job){ .kind = JOB_PRELUDE,
					      .start = at,
					      .end = min_u64(at + GZIP_BLOCK_SIZE, prelude_size),
					      .needed_from = start }));
	struct cutter cutter = { .job_list = ret, .run_start = start, .used_until = start };
	TRY(add_heap(&cutter, marks));
	return VECTOR_PUSH(&ret->jobs, (struct job){ .kind = JOB_END, .needed_from = start });
}

void job_list_deinit(struct job_list *job_list)
{
	VECTOR_FREE(&job_list->jobs);
	VECTOR_FREE(&job_list->unused);
}
