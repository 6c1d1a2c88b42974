// Feeds libFuzzer's input to `report`, `diff`, `inspect` and `query`, from the file to every
// format.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/containers/buffer.h"
#include "base/numbers.h"
#include "base/phrase.h"
#include "diff/diff.h"
#include "inspect/answer.h"
#include "query/query.h"
#include "report/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const enum format formats[] = { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML };

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "not so: %s\n", what);
	abort();
}

static int file_holding(const uint8_t *data, size_t size)
{
	int fd = memfd_create("fuzz", MFD_CLOEXEC);
	require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size, "the input is in a file");
	return fd;
}

// Whatever the dump calls things, a terminal or a CI runner must find nothing to obey.
static void require_inert(const char *text, size_t size)
{
	static const char *const commands[] = { "##[", "##vso[", "##teamcity[" };
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		require(!memmem(text, size, commands[i], strlen(commands[i])),
			"there is no command");

	bool line_is_blank = true;
	for (size_t i = 0; i < size; i++) {
		uint8_t byte = (uint8_t)text[i], next = i + 1 < size ? (uint8_t)text[i + 1] : 0;
		bool c0 = (byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f;
		bool c1 = byte == 0xc2 && next >= 0x80 && next < 0xa0;
		require(!c0 && !c1, "there is no control character");
		require(!(line_is_blank && byte == ':' && next == ':'), "no line is a command");
		line_is_blank = byte == '\n' || (line_is_blank && (byte == ' ' || byte == '\t'));
	}
}

static void render_all(const struct report *report)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct buffer output = { 0 };
		require(!report_render(report, formats[i], &output), "a report can be rendered");
		require_inert((const char *)output.bytes, output.size);
		buffer_deinit(&output);
	}
}

static bool succeeds(struct error *error)
{
	if (!error)
		return true;
	require_inert(error->cause, strlen(error->cause));
	error_free(error);
	return false;
}

static void try_diff(const struct heap_input *input, const struct report_options *options)
{
	struct diff diff;
	struct buffer output = { 0 };
	diff_init(&diff, &(struct diff_options){ options->loading, options->format });
	// Against an empty heap, everything has grown.
	if (succeeds(diff_survey(&diff, NEW_SIDE, input)) &&
	    succeeds(diff_read(&diff, NEW_SIDE, input))) {
		diff.files[OLD_SIDE] = diff.files[NEW_SIDE];
		require(!diff_render(&diff, &output), "a comparison can be rendered");
		require_inert((const char *)output.bytes, output.size);
	}
	buffer_deinit(&output);
	diff_deinit(&diff);
}

static void try_diff_with_itself(const struct heap_input *input,
				 const struct report_options *options)
{
	struct diff diff;
	diff_init(&diff, &(struct diff_options){ options->loading, options->format });
	if (succeeds(diff_survey(&diff, NEW_SIDE, input)) &&
	    succeeds(diff_read(&diff, OLD_SIDE, input)) &&
	    succeeds(diff_read(&diff, NEW_SIDE, input)))
		require(!diff.grown.total && !diff.shrunk.total, "a heap equals itself");
	diff_deinit(&diff);
}

static void ask(struct inspection *inspection, const char *question)
{
	struct answer answer;
	struct buffer output = { 0 };
	if (succeeds(answer_find(inspection, question, &answer))) {
		write_answer(inspection, &answer, &output);
		json_answers(inspection, &answer, 1, false, &output);
		require_inert((const char *)output.bytes, output.size);
	}
	buffer_deinit(&output);
	answer_deinit(&answer);
}

static struct error *check_part(void *context, const struct buffer *part)
{
	// The lines of CSV end with a control character.
	if (*(const enum format *)context != FORMAT_CSV)
		require_inert((const char *)part->bytes, part->size);
	return NULL;
}

static void try_query(struct inspection *inspection, enum format format)
{
	static const char *const statements[] = {
		"SELECT *, _size, _value, _chain FROM objects LIMIT 40",
		"SELECT e.* FROM objects o, entries(o._id) e LIMIT 200",
		"SELECT * FROM Thread; SELECT * FROM refs LIMIT 200; SELECT * FROM classes",
		"SELECT * FROM threads t JOIN frames f ON f.thread = t.id; SELECT * FROM locals",
	};
	for (size_t i = 0; i < COUNT_OF(statements); i++)
		succeeds(query_run(inspection,
				   &(struct query_request){
					   statements[i], format, 200, { check_part, &format } }));
}

static void try_inspect(const struct heap_input *input, const struct report_options *options)
{
	struct inspection inspection = { 0 };
	const struct graph *graph = &inspection.heap.graph;
	if (succeeds(inspection_open(&inspection, input, &options->loading))) {
		try_query(&inspection, options->format == FORMAT_HTML	? FORMAT_CSV
				       : options->format == FORMAT_JSON ? FORMAT_JSON
									: FORMAT_TEXT);
		ask(&inspection, "thread *");
		ask(&inspection, "String");
		ask(&inspection, "Main.cache[0]");
		for (uint32_t node = 1; node < min_u64(graph->first_stack_node, 40); node++)
			ask(&inspection, phrase_address(graph_id(graph, node)).text);
	}
	inspection_close(&inspection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct heap_input input = { .file = file_holding(data, size), .name = "fuzz" };
	struct report_options options = {
		.loading = { .graph.workers = 1, .memory_limit = 256 * MIB },
		.format = formats[size % COUNT_OF(formats)], // they list different amounts
		.with_waste = true,
		.with_values = true,
	};
	struct report report;
	bool is_dump = succeeds(report_build(&input, &options, &report));
	if (is_dump)
		render_all(&report);
	report_deinit(&report);
	if (is_dump) {
		try_diff(&input, &options);
		try_diff_with_itself(&input, &options);
		try_inspect(&input, &options);
	}
	close(input.file);
	return 0;
}
