// Damages the saved index of the dump $FUZZ_DUMP as libFuzzer's input says. Its first byte chooses
// how well the damage is hidden, and each six after that are one change.
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/phrase.h"
#include "gzip/deflate.h"
#include "inspect/answer.h"

#define FILE_COUNT (2 * PART_COUNT)
#define CHANGE_SIZE 6

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum hiding {
	NOT_HIDDEN,
	AS_BY_THE_DISK, // which leaves the times of a file
	FORGED,		// with new checksums; then it need only open without a fault
	HIDING_COUNT
};

static struct heap_input input = { .name = "fuzz" };
static struct buffer right_answers, originals[FILE_COUNT];
static struct dirent **files; // each part's contents, and then its seal
static int directory;

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "not so: %s\n", what);
	abort();
}

static void give_up(struct error *error)
{
	require(!error, "the damage to so small an index shows when it is opened");
}

static const struct heap_options options = { .graph.workers = 1,
					     .index = { GIB, give_up },
					     .memory_limit = 256 * MIB };

static void answer_all(bool keeps, struct buffer *to)
{
	struct inspection inspection = { 0 };
	struct kept_index kept;
	require(!inspection_open(&inspection, &input, &options), "the dump opens");
	for (uint32_t node = 1; node < inspection.heap.graph.first_stack_node; node += 7) {
		struct answer answer;
		struct phrase address = phrase_address(graph_id(&inspection.heap.graph, node));
		require(!answer_find(&inspection, address.text, &answer), "there is an answer");
		json_answers(&inspection, &answer, 1, false, to);
		answer_deinit(&answer);
	}
	require(!keeps || !open_heap_keep(&inspection.heap, &kept), "the index is kept");
	inspection_close(&inspection);
}

static int is_listed(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

static void prepare(void)
{
	char path[PATH_MAX];
	const char *dump = getenv("FUZZ_DUMP");
	input.file = dump ? open(dump, O_RDONLY | O_CLOEXEC) : -1;
	require(!index_directory_open(true, path, &directory) && !index_directory_clear(directory),
		"there is a directory");
	answer_all(true, &right_answers);
	require(scandir(path, &files, is_listed, alphasort) == FILE_COUNT, "it has all parts");
	for (size_t i = 0; i < FILE_COUNT; i++) {
		int file = openat(directory, files[i]->d_name, O_RDONLY | O_CLOEXEC);
		size_t size = (size_t)lseek(file, 0, SEEK_END);
		require(pread(file, buffer_extend(&originals[i], size), size, 0) == (ssize_t)size,
			"a file can be read");
		close(file);
	}
}

static void change(struct buffer *copies, const uint8_t *how)
{
	struct buffer *copy = &copies[how[0] % FILE_COUNT];
	size_t offset = (how[1] | (size_t)how[2] << 8 | (size_t)how[3] << 16) % (copy->size + 1);
	if (!how[4])
		copy->size = offset;
	else if (offset < copy->size)
		copy->bytes[offset] = how[5];
}

static void write_file(size_t number, const struct buffer *bytes, struct file_identity *ret)
{
	unlinkat(directory, files[number]->d_name, 0);
	int file = openat(directory, files[number]->d_name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	require(write(file, bytes->bytes, bytes->size) == (ssize_t)bytes->size &&
			identity_of(file, ret),
		"a file can be written");
	close(file);
}

static void reseal(struct buffer *sealed, const struct buffer *contents,
		   const struct file_identity *identity, bool with_checksums)
{
	struct seal *seal = (struct seal *)sealed->bytes;
	if (sealed->size < sizeof(*seal))
		return;
	seal->contents = *identity;
	size_t count = min_u64(contents->size / CHECKED_PIECE,
			       (sealed->size - sizeof(*seal)) / sizeof(*seal->checksums));
	for (size_t i = 0; with_checksums && i < count; i++)
		seal->checksums[i] =
			deflate_crc32(contents->bytes + i * CHECKED_PIECE, CHECKED_PIECE);
	seal->checksum = deflate_crc32(&seal->origin, sealed->size - sizeof(seal->checksum));
}

static void restore_all(void)
{
	struct open_heap heap = { .allowance = { .memory = GIB, .certain = GIB } };
	heap.tree.graph = heap.ways.graph = heap.ids.graph = heap.referrers.graph = &heap.graph;
	void *parts[PART_COUNT] = { &heap.graph, &heap.tree, &heap.ways, &heap.ids,
				    &heap.referrers };
	saved_index_init(&heap.index, input.file, &options.index);
	graph_init(&heap.graph, &options.graph, &heap.allowance);
	require(!graph_open_file(&heap.graph, input.file, &heap.graph.file), "the dump opens");
	for (enum heap_part part = 0; part < PART_COUNT; part++)
		saved_index_restore(&heap.index, part, &heap.graph, parts[part]);
	open_heap_close(&heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!files)
		prepare();
	enum hiding hiding = size ? data[0] % HIDING_COUNT : NOT_HIDDEN;
	struct buffer copies[FILE_COUNT] = { 0 }, answers = { 0 };
	for (size_t i = 0; i < FILE_COUNT; i++)
		buffer_append(&copies[i], originals[i].bytes, originals[i].size);
	for (size_t at = 1; at + CHANGE_SIZE <= size; at += CHANGE_SIZE)
		change(copies, data + at);
	for (size_t i = 0; i < FILE_COUNT; i += 2) {
		struct file_identity identity;
		write_file(i, &copies[i], &identity);
		if (hiding != NOT_HIDDEN)
			reseal(&copies[i + 1], &copies[i], &identity, hiding == FORGED);
		write_file(i + 1, &copies[i + 1], &identity);
	}
	if (hiding == FORGED) {
		restore_all();
	} else {
		answer_all(false, &answers);
		require(strcmp(buffer_text(&answers), buffer_text(&right_answers)) == 0,
			"the answers are as without the index");
	}
	for (size_t i = 0; i < FILE_COUNT; i++)
		buffer_deinit(&copies[i]);
	buffer_deinit(&answers);
	return 0;
}
