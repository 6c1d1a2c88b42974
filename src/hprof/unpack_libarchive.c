#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "gzip/reader.h"
#include "hprof/file.h"
#include "hprof/foreign.h"
#include "hprof/unpack.h"
#include "output/spool.h"

#define BLOCK (64 * KIB)
#define MAX_LAYERS 3
#define MAX_MEMBERS 100000
#define ROOM_CHECK_INTERVAL (16 * MIB)

struct search {
	const struct cancel *cancel;
	int dump; // -1 until one is found
	struct buffer *member;
	uint64_t members_seen;
	// Each is a spool with a layer still to take off.
	struct layer {
		int file;
		unsigned depth;
	} pending[MAX_LAYERS * 4];
	size_t pending_count;
};

// NULL when memory is short. `*ret_status` is that of reading the first header.
static struct archive *open_archive(int file, struct archive_entry **ret_entry, int *ret_status)
{
	struct archive *archive = archive_read_new();
	if (!archive)
		return NULL;
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_zip(archive);
	archive_read_support_format_tar(archive);
	archive_read_support_format_raw(archive);
	*ret_status = lseek(file, 0, SEEK_SET) == 0 ? archive_read_open_fd(archive, file, BLOCK)
						    : ARCHIVE_FATAL;
	if (*ret_status == ARCHIVE_OK)
		*ret_status = archive_read_next_header(archive, ret_entry);
	return archive;
}

static bool is_raw(struct archive *archive)
{
	return archive_format(archive) == ARCHIVE_FORMAT_RAW;
}

// The last filter is the file itself. What is wrong with a mere gzip file, our reader says better.
static bool has_layer(struct archive *archive, int status)
{
	int filters = archive_filter_count(archive);
	if (status == ARCHIVE_EOF)
		return false;
	if (archive_format(archive) && !is_raw(archive))
		return true;
	return filters > 2 ||
	       (filters == 2 && archive_filter_code(archive, 0) != ARCHIVE_FILTER_GZIP);
}

bool unpack_can_try(int file)
{
	struct archive_entry *entry;
	int status;
	struct archive *archive = open_archive(file, &entry, &status);
	bool can = archive && has_layer(archive, status);
	archive_read_free(archive);
	return can;
}

static struct error *unreadable(struct archive *archive)
{
	const char *cause = archive_error_string(archive);
	return error_create(EXIT_FAILED, "copy it again, or unpack it yourself",
			    "it cannot be unpacked: %s",
			    cause && *cause ? cause : "it ends too soon");
}

static bool may_hold_dump(const char *name, const uint8_t *bytes, size_t size)
{
	return foreign_begins_as_hprof(bytes, size) || strstr(name, ".hprof") ||
	       strstr(name, ".tar") || text_ends_with(name, ".tgz") || gzip_has_magic(bytes, size);
}

// Sets `*ret` to a spool, or to -1 if the member is of no interest.
static struct error *extract(struct search *search, struct archive *archive, const char *name,
			     int *ret)
{
	uint8_t bytes[BLOCK];
	la_ssize_t count = archive_read_data(archive, bytes, sizeof(bytes));
	*ret = -1;
	if (count < 0)
		return unreadable(archive);
	if (!count || (!is_raw(archive) && !may_hold_dump(name, bytes, (size_t)count)))
		return NULL;
	struct output output;
	TRY(spool_create(ret));
	struct error *error = output_open_spool(*ret, &output);
	for (uint64_t checked = 0; count > 0 && !error;) {
		error = output_write(&output, bytes, (size_t)count, search->cancel);
		if (!error && output.size >= checked + ROOM_CHECK_INTERVAL) {
			checked = output.size;
			error = spool_has_room(*ret, ROOM_CHECK_INTERVAL)
					? cancel_poll(search->cancel)
					: error_create(EXIT_OUTPUT, "set TMPDIR to a larger disk",
						       "there is no room to unpack it");
		}
		count = archive_read_data(archive, bytes, sizeof(bytes));
	}
	output_close(&output);
	return error || !count ? error : unreadable(archive);
}

// Takes `file`. `name` is empty for what was only compressed.
static struct error *keep(struct search *search, int file, const char *name, unsigned depth)
{
	if (!hprof_file_is_dump(file)) {
		if (depth < MAX_LAYERS && search->pending_count < COUNT_OF(search->pending) &&
		    unpack_can_try(file))
			search->pending[search->pending_count++] = (struct layer){ file, depth };
		else
			close(file);
		return NULL;
	}
	if (search->dump >= 0) {
		close(file);
		return error_create(EXIT_FAILED, "unpack it, and name one of them",
				    "it holds several dumps, such as %s and %s",
				    search->member->size ? buffer_text(search->member) : "one",
				    *name ? name : "another");
	}
	search->dump = file;
	buffer_printf(search->member, "%s", name);
	return NULL;
}

static struct error *search_members(struct search *search, struct archive *archive,
				    struct archive_entry *entry, int status, unsigned depth)
{
	// A warning is about a name that the locale cannot spell.
	for (; status == ARCHIVE_OK || status == ARCHIVE_WARN;
	     status = archive_read_next_header(archive, &entry)) {
		TRY(cancel_poll(search->cancel));
		if (++search->members_seen > MAX_MEMBERS)
			return error_create(EXIT_FAILED, "unpack the dump yourself",
					    "it has more than 100,000 members");
		const char *name = is_raw(archive) ? NULL : archive_entry_pathname(entry);
		int file;
		struct error *error = extract(search, archive, name ? name : "", &file);
		if (error && file >= 0)
			close(file);
		TRY(error);
		if (file >= 0)
			TRY(keep(search, file, name ? name : "", depth));
	}
	return status == ARCHIVE_EOF ? NULL : unreadable(archive);
}

static struct error *search_layer(struct search *search, struct layer layer)
{
	struct archive_entry *entry = NULL;
	int status;
	struct archive *archive = open_archive(layer.file, &entry, &status);
	struct error *error =
		archive ? search_members(search, archive, entry, status, layer.depth + 1)
			: error_out_of_memory();
	archive_read_free(archive);
	return error;
}

struct error *unpack_dump(int *file, const struct cancel *cancel, struct buffer *member)
{
	if (!unpack_can_try(*file))
		return NULL;
	struct search search = { .cancel = cancel, .dump = -1, .member = member };
	struct error *error = search_layer(&search, (struct layer){ .file = *file });
	while (search.pending_count) {
		struct layer layer = search.pending[--search.pending_count];
		error = error ? error : search_layer(&search, layer);
		close(layer.file);
	}
	if (search.dump < 0)
		return error ? error
			     : error_create(EXIT_FAILED,
					    "check that the dump was written and packed",
					    "it can be unpacked, but holds no HPROF heap dump");
	close(*file);
	*file = search.dump;
	return error;
}
