#include "unit.h"

#include "dump/write/jobs.h"
#include "hprof/format.h"

static const struct java_class long_array = {
	.kind = KIND_ARRAY, .size = 16, .element_type = TYPE_LONG, .element_shift = 3
};

struct sample {
	struct heap heap;
	struct marks marks;
	VECTOR(struct address_range) small;
};

static void sample_init(struct sample *sample, uint64_t size)
{
	*sample = (struct sample){ .heap = { .start = 4 * GIB, .size = size } };
	sample->marks.heap = &sample->heap;
	sample->marks.block_count = divide_up(size, BLOCK_SIZE);
	sample->marks.blocks = calloc(sample->marks.block_count, sizeof(struct block_totals));
}

static void sample_deinit(struct sample *sample)
{
	marks_deinit(&sample->marks);
	VECTOR_FREE(&sample->small);
}

// Small objects and large arrays, with gaps of every size.
static void scatter(struct sample *sample, uint64_t seed)
{
	uint64_t at = sample->heap.start;
	for (;;) {
		uint64_t kind = next_random(&seed) % 16, random = next_random(&seed);
		uint64_t size = kind < 2 ? LARGE_ARRAY_SIZE + random % (kind ? MIB : 9 * KIB)
					 : 16 + random % (kind == 2 ? 8 * MIB : 100 * KIB);
		size = align_up(size, 8);
		if (at + size > sample->heap.start + sample->heap.size)
			return;
		if (kind < 2) {
			struct large_array array = { at, &long_array, (uint32_t)(size - 16) / 8 };
			assert_succeeds(VECTOR_PUSH(&sample->marks.large_arrays, array));
		} else if (kind > 2) {
			assert_succeeds(VECTOR_PUSH(&sample->small,
						    (struct address_range){ at, at + size }));
			sample->marks.blocks[(at - sample->heap.start) / BLOCK_SIZE].size +=
				(uint32_t)size;
		}
		at += size;
	}
}

static void assert_kept(const struct job_list *job_list, const struct job *job,
			struct address_range read)
{
	VECTOR_FOR_EACH (unused, &job_list->unused)
		assert_true(unused->end <= read.start || unused->start >= read.end);
	for (; job >= job_list->jobs.items; job--)
		assert_true(job->needed_from <= read.start);
}

static void assert_covers(const struct job_list *job_list, const struct sample *sample)
{
	uint64_t small_count = 0, elements = 0;
	VECTOR_FOR_EACH (job, &job_list->jobs) {
		VECTOR_FOR_EACH (object, &sample->small) {
			if (job->kind != JOB_OBJECTS || object->start < job->start ||
			    object->start >= job->end)
				continue;
			assert_ptr_equal(object, sample->small.items + small_count++);
			assert_kept(job_list, job, *object);
		}
		VECTOR_FOR_EACH (array, &sample->marks.large_arrays)
			assert_false(job->kind == JOB_OBJECTS && array->address >= job->start &&
				     array->address < job->end);
		if (job->kind == JOB_ARRAY) {
			uint64_t first = job->array->address + 16;
			assert_kept(job_list, job,
				    (struct address_range){ first + 8 * job->start,
							    first + 8 * job->end });
			elements += job->end - job->start;
		}
	}
	VECTOR_FOR_EACH (array, &sample->marks.large_arrays)
		elements -= array->length;
	assert_int_equal(small_count, sample->small.count);
	assert_int_equal(elements, 0);
}

TEST(every_object_is_in_one_job_and_is_not_given_back_before_it)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct sample sample;
		struct job_list job_list;
		sample_init(&sample, 40 * MIB + seed * 4 * KIB);
		scatter(&sample, seed);
		assert_succeeds(job_list_build(&sample.marks, 100, &job_list));
		assert_covers(&job_list, &sample);
		job_list_deinit(&job_list);
		sample_deinit(&sample);
	}
}

TEST(an_array_is_cut_only_past_the_formats_limit)
{
	const uint32_t longest = 536870909; // (2^32 - 1 - 18) / 8
	for (uint32_t extra = 0; extra < 2; extra++) {
		struct sample sample;
		struct job_list job_list;
		sample_init(&sample, 5 * GIB);
		struct large_array array = { sample.heap.start, &long_array, longest + extra };
		assert_succeeds(VECTOR_PUSH(&sample.marks.large_arrays, array));
		assert_succeeds(job_list_build(&sample.marks, 100, &job_list));
		assert_int_equal(job_list.cut_arrays, extra);
		assert_int_equal(job_list.jobs.items[job_list.jobs.count - 2].end, longest);
		job_list_deinit(&job_list);
		sample_deinit(&sample);
	}
}

TEST(no_job_spans_the_empty_part_of_a_vast_heap)
{
	struct sample sample;
	struct job_list job_list;
	sample_init(&sample, 200 * GIB);
	sample.marks.blocks[0].size = sample.marks.blocks[sample.marks.block_count - 1].size = 16;
	assert_succeeds(job_list_build(&sample.marks, 100, &job_list));
	uint64_t searched = 0;
	VECTOR_FOR_EACH (job, &job_list.jobs)
		searched += job->kind == JOB_OBJECTS ? job->end - job->start : 0;
	assert_in_range(searched, 2 * BLOCK_SIZE, 32 * MIB);
	job_list_deinit(&job_list);
	sample_deinit(&sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_object_is_in_one_job_and_is_not_given_back_before_it),
		cmocka_unit_test(an_array_is_cut_only_past_the_formats_limit),
		cmocka_unit_test(no_job_spans_the_empty_part_of_a_vast_heap),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
