#include "view/heap_file.h"

#include <stdio.h>
#include <time.h>

#include "base/phrase.h"

struct heap_file heap_file_of(const struct heap_input *input, const struct graph *graph)
{
	return (struct heap_file){ .name = input->name,
				   .time = graph->time,
				   .truncated = graph->truncated,
				   .has_tail = graph->has_tail,
				   .exact_sizes = graph->exact_sizes,
				   .heap_count = graph->heap_count,
				   .part_count = input->part_count,
				   .size = graph->file.size };
}

bool heap_file_warning(const struct heap_file *file, size_t number, char ret[static WARNING_SIZE])
{
	*ret = 0;
	if (file->has_tail && !number--)
		snprintf(ret, WARNING_SIZE,
			 "other bytes follow the end of the dump, and were passed over");
	else if (file->heap_count > 1 && !number--)
		snprintf(ret, WARNING_SIZE,
			 "the file holds %u heaps, and this report is on the last",
			 file->heap_count);
	else if (file->part_count && !number)
		snprintf(ret, WARNING_SIZE,
			 "the JVM did not finish this dump; it was read with the %u part%s that "
			 "lay beside it",
			 file->part_count, plural(file->part_count));
	return *ret;
}

void write_file_name(struct document *document, const struct heap_file *file)
{
	char when[32];
	struct tm parts;
	document_name(document, file->name);
	if (gmtime_r(&(time_t){ (time_t)(file->time / 1000) }, &parts) &&
	    strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S UTC", &parts))
		document_words(document, ", %s", when);
}

void write_file_faults(struct document *document, const struct heap_file *file)
{
	char warning[WARNING_SIZE];
	if (file->truncated) {
		document_line(document, 0);
		document_words(document,
			       "PARTIAL: the dump is truncated at offset %llu, so objects and "
			       "roots are missing",
			       (unsigned long long)file->size);
	}
	for (size_t i = 0; heap_file_warning(file, i, warning); i++) {
		document_line(document, 0);
		document_words(document, "warning: %s", warning);
	}
}

void json_heap_file(struct json *json, const struct heap_file *file)
{
	char warning[WARNING_SIZE];
	json_text(json, "source", file->name);
	json_unsigned(json, "time_ms", file->time);
	if (json_open_if(json, "truncated", file->truncated)) {
		json_unsigned(json, "offset", file->size);
		json_close(json, '}');
	}
	json_text(json, "sizes", file->exact_sizes ? "exact" : "estimated");
	json_open(json, "warnings", '[');
	for (size_t i = 0; heap_file_warning(file, i, warning); i++)
		json_text(json, NULL, warning);
	json_close(json, ']');
}
