// Feeds libFuzzer's input to the whole of `heapdump report`, from the file to every format.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/numbers.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = file_holding(data, size);
	struct report_options options = {
		.workers = 1,
		.memory_limit = 256 * MIB,
		.format = formats[size % COUNT_OF(formats)], // they list different amounts
	};
	struct report report;
	struct error *error = report_build(fd, "fuzz", &options, &report);
	if (error)
		require_inert(error->cause, strlen(error->cause));
	else
		render_all(&report);
	error_free(error);
	report_deinit(&report);
	close(fd);
	return 0;
}
