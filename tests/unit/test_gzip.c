#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/text.h"
#include "gzip/member.h"
#include "gzip/reader.h"
#include "gzip/writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const size_t job_sizes[] = {
	10, 0, GZIP_BLOCK_SIZE, GZIP_BLOCK_SIZE + 1, 1, 0, 0, 70000, 5, 3 * MIB - 7, 900, 0
};

static struct error *produce(void *context, unsigned worker, uint64_t job, struct plain *to)
{
	(void)worker;
	if (context && job == *(uint64_t *)context)
		return error_create(EXIT_FAILED, NULL, "job failed");
	uint64_t seed = job;
	uint8_t *bytes = buffer_extend(&to->bytes, job_sizes[job]);
	for (size_t i = 0; i < job_sizes[job]; i++)
		bytes[i] = (uint8_t)(next_random(&seed) % (job % 2 ? 256 : 3));
	return NULL;
}

// Returns the writer's error, and what it wrote.
static struct error *write_jobs(struct gzip_options options, uint64_t *failing_job,
				struct buffer *ret)
{
	char path[] = "/tmp/heapdump-gzip-XXXXXX";
	close(mkstemp(path));
	struct output output;
	struct gzip_progress progress;
	struct gzip_source source = { produce, failing_job, COUNT_OF(job_sizes) };
	assert_succeeds(output_open(path, true, NULL, &output));
	struct error *error = gzip_write(&source, options, &output, &progress, NULL);
	assert_succeeds(output_commit(&output));
	output_close(&output);
	assert_int_equal(text_read_file(AT_FDCWD, path, ret), 0);
	unlink(path);
	return error;
}

static void inflate_members(const struct buffer *file, struct buffer *to)
{
	for (size_t at = 0; at < file->size;) {
		z_stream stream = { .next_in = file->bytes + at,
				    .avail_in = (uInt)(file->size - at),
				    .next_out = buffer_extend(to, GZIP_BLOCK_SIZE),
				    .avail_out = GZIP_BLOCK_SIZE };
		assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
		assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
		assert_true(stream.total_out > 0);
		to->size -= stream.avail_out;
		at += stream.total_in;
		inflateEnd(&stream);
	}
}

TEST(members_are_bounded_and_in_order_with_any_number_of_workers)
{
	struct plain expected = { 0 };
	struct buffer file = { 0 };
	for (uint64_t job = 0; job < COUNT_OF(job_sizes); job++)
		assert_succeeds(produce(NULL, 0, job, &expected));
	for (unsigned workers = 1; workers <= 9; workers += 4) {
		struct buffer plain = { 0 };
		assert_succeeds(
			write_jobs((struct gzip_options){ (int)workers, workers }, NULL, &file));
		assert_string_equal((char *)file.bytes + 10, "HPROF BLOCKSIZE=1048576");
		inflate_members(&file, &plain);
		assert_int_equal(plain.size, expected.bytes.size);
		assert_memory_equal(plain.bytes, expected.bytes.bytes, expected.bytes.size);
		buffer_deinit(&plain);
	}
	plain_deinit(&expected);
	buffer_deinit(&file);
}

TEST(nothing_is_written_past_a_failed_job)
{
	uint64_t failing_job = 2;
	struct buffer file = { 0 };
	struct error *error = write_jobs((struct gzip_options){ 0, 4 }, &failing_job, &file);
	assert_string_equal(error ? error->cause : "", "job failed");
	assert_true(file.size <= job_sizes[0]);
	error_free(error);
	buffer_deinit(&file);
}

TEST(a_reader_that_inflates_ahead_can_go_back_and_stop_anywhere)
{
	uint64_t seed = 1;
	struct packer packer;
	struct plain member = { 0 };
	struct buffer whole = { 0 }, packed = { 0 };
	struct packed_sizes sizes = { 0 };
	assert_succeeds(packer_init(&packer, 6, &sizes));
	for (int i = 0; i < 400; i++) {
		plain_clear(&member);
		// Some have what looks like the start of another.
		for (uint64_t left = 1 + next_random(&seed) % 600; left > 0; left--)
			buffer_append(&member.bytes,
				      &(uint64_t){ left % 250 ? next_random(&seed) : 0x088b1f }, 8);
		assert_succeeds(gzip_append_members(&packer, &member, false, &packed));
		buffer_append(&whole, member.bytes.bytes, member.bytes.size);
	}
	int file = memfd_create("members", 0);
	assert_int_equal(write(file, packed.bytes, packed.size), packed.size);
	for (unsigned round = 0; round < 24; round++) {
		struct gzip_reader *reader = gzip_reader_create(input_of_file(file), 1 + round % 4,
								round * 4 * MIB, NULL);
		for (size_t at = 0, count; at < whole.size / (1 + round % 3); at += count) {
			uint8_t bytes[20000];
			size_t size = 1 + next_random(&seed) % sizeof(bytes),
			       from = next_random(&seed) % 4 ? at : next_random(&seed) % (at + 1);
			assert_succeeds(
				input_read(gzip_reader_input(reader), from, bytes, size, &count));
			assert_int_equal(count, min_u64(size, whole.size - from));
			assert_memory_equal(bytes, whole.bytes + from, count);
		}
		assert_false(gzip_reader_is_cut(reader) || gzip_reader_tail_offset(reader));
		gzip_reader_free(reader);
	}
	close(file);
	packer_deinit(&packer);
	plain_deinit(&member);
	buffer_deinit(&whole);
	buffer_deinit(&packed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(members_are_bounded_and_in_order_with_any_number_of_workers),
		cmocka_unit_test(a_reader_that_inflates_ahead_can_go_back_and_stop_anywhere),
		cmocka_unit_test(nothing_is_written_past_a_failed_job),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
