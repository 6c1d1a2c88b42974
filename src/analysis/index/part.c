#include "analysis/index/part.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gzip/deflate.h"

#define SEAL_ENDING ".seal"
#define LARGEST_SEAL (64 * MIB) // for 512 GiB

struct file_name {
	char text[STEM_LENGTH + 32];
};

static struct file_name name_of(struct part_place place, const char *ending)
{
	struct file_name name;
	snprintf(name.text, sizeof(name.text), "%s.%s%s", place.stem, place.name, ending);
	return name;
}

static int open_file(struct part_place place, const char *ending, int flags)
{
	return openat(place.directory, name_of(place, ending).text,
		      flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

static uint64_t seal_size(uint64_t contents_size)
{
	return sizeof(struct seal) + contents_size / CHECKED_PIECE * sizeof(uint32_t);
}

static uint64_t checksum_of(const struct seal *seal, uint64_t size)
{
	return deflate_crc32(&seal->origin, size - offsetof(struct seal, origin));
}

static struct error *reject(const char *why)
{
	return error_create(EXIT_FAILED, NULL, "%s", why);
}

static struct error *read_seal(struct saved_part *part, int file, const struct part_origin *origin)
{
	uint64_t size = (uint64_t)lseek(file, 0, SEEK_END);
	if (size < sizeof(struct seal) || size > LARGEST_SEAL)
		return reject("its seal is damaged");
	struct seal *seal = part->seal = malloc(size);
	if (!seal)
		return error_out_of_memory();
	if (pread(file, seal, size, 0) != (ssize_t)size ||
	    seal->checksum != checksum_of(seal, size))
		return reject("its seal is damaged");
	if (!identity_is_same(&seal->origin.program, &origin->program))
		return reject("another heapdump made it");
	if (!identity_is_same(&seal->origin.dump, &origin->dump) ||
	    seal->origin.graph != origin->graph)
		return reject("it is stale");
	if (seal_size(seal->contents.size) != size || seal->contents.size % CHECKED_PIECE)
		return reject("its seal is damaged");
	futimens(file, NULL); // which tells when it was last used
	return NULL;
}

static void abandon_damaged(void *context)
{
	struct saved_part *part = context;
	part_remove(part->place);
	part->abandon(error_create(EXIT_FAILED, "run it again, and the dump is read anew",
				   "the saved index is damaged, and has been removed"));
}

static struct error *map_contents(struct saved_part *part)
{
	const struct seal *seal = part->seal;
	struct stat status = { 0 };
	int file = open_file(part->place, "", O_RDONLY);
	struct error *error = fstat(file, &status) == 0 && identity_holds(file, &seal->contents)
				      ? NULL
				      : reject("it has changed since it was sealed");
	part->written = status.st_mtim;
	part->map = (struct checked_map){ file, seal->contents.size, seal->checksums,
					  abandon_damaged, part };
	if (!error)
		error = checked_map_open(&part->map);
	if (error && file >= 0)
		close(file);
	return error;
}

struct error *saved_part_read(struct saved_part *part, const struct part_origin *origin,
			      part_transfer *transfer, void *into)
{
	int file = open_file(part->place, SEAL_ENDING, O_RDONLY);
	if (file < 0)
		return reject("there is none");
	struct error *error = read_seal(part, file, origin);
	close(file);
	TRY(error);
	TRY(map_contents(part));
	struct transfer reading = { .map = &part->map, .loans = &part->lent };
	transfer(&reading, into);
	return transfer_finish(&reading);
}

void saved_part_release(struct saved_part *part)
{
	loans_return(&part->lent);
	if (part->map.bytes)
		close(part->map.file);
	checked_map_close(&part->map);
	free(part->seal);
	part->seal = NULL;
}

void saved_part_review(struct saved_part *part)
{
	struct stat status;
	if (part->map.bytes &&
	    (fstat(part->map.file, &status) != 0 || status.st_mtim.tv_sec != part->written.tv_sec ||
	     status.st_mtim.tv_nsec != part->written.tv_nsec))
		checked_map_distrust(&part->map);
}

uint64_t part_measure(part_transfer *transfer, void *from)
{
	struct transfer measuring = { 0 };
	transfer(&measuring, from);
	error_discard(transfer_finish(&measuring));
	return measuring.offset + seal_size(measuring.offset);
}

static struct error *unwritable(void)
{
	return error_from_errno(EXIT_FAILED, errno, "the index cannot be written");
}

// It is not synced. What a loss of power does to it shows in the checksums.
static struct error *write_contents(struct part_place place, part_transfer *transfer, void *from,
				    struct transfer *writing)
{
	int file = open_file(place, "", O_WRONLY | O_CREAT | O_EXCL);
	if (file < 0)
		return unwritable();
	struct error *error = output_open_spool(file, writing->output);
	if (!error) {
		writing->output->may_stay_dirty = true;
		transfer(writing, from);
		error = transfer_finish(writing);
		output_close(writing->output);
	}
	return close(file) != 0 && !error ? unwritable() : error;
}

static struct error *write_seal(struct part_place place, struct seal *seal, uint64_t size)
{
	int file = open_file(place, "", O_RDONLY);
	bool is_known = identity_of(file, &seal->contents);
	if (file >= 0)
		close(file);
	if (!is_known)
		return unwritable();
	seal->checksum = checksum_of(seal, size);
	file = open_file(place, SEAL_ENDING, O_WRONLY | O_CREAT | O_EXCL);
	if (file < 0)
		return unwritable();
	struct error *error = write(file, seal, size) == (ssize_t)size ? NULL : unwritable();
	close(file);
	return error;
}

struct error *part_write(struct part_place place, const struct part_origin *origin,
			 part_transfer *transfer, void *from, const struct cancel *cancel)
{
	struct output output;
	struct transfer writing = { .output = &output, .cancel = cancel };
	struct buffer seal = { 0 };
	struct error *error = write_contents(place, transfer, from, &writing);
	if (!error) {
		buffer_append(&seal, &(struct seal){ .origin = *origin }, sizeof(struct seal));
		buffer_append(&seal, writing.checksums.items,
			      writing.checksums.count * sizeof(uint32_t));
		error = buffer_check(&seal);
	}
	if (!error)
		error = write_seal(place, (struct seal *)seal.bytes, seal.size);
	if (error)
		part_remove(place);
	VECTOR_FREE(&writing.checksums);
	buffer_deinit(&seal);
	return error;
}

void part_remove(struct part_place place)
{
	unlinkat(place.directory, name_of(place, SEAL_ENDING).text, 0);
	unlinkat(place.directory, name_of(place, "").text, 0);
}
