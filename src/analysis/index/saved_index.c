#include "analysis/index/saved_index.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/index/contents.h"
#include "base/log.h"
#include "base/phrase.h"

static const struct {
	const char *name;
	part_transfer *transfer;
} KINDS[PART_COUNT] = {
	[PART_GRAPH] = { "graph", transfer_graph },
	[PART_TREE] = { "tree", transfer_tree },
	[PART_WAYS] = { "ways", transfer_ways },
	[PART_IDS] = { "ids", transfer_ids },
	[PART_REFERRERS] = { "referrers", transfer_referrers },
};

// Two builds of one version may differ in any layout or rule.
static bool identify_program(struct file_identity *ret)
{
	int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return false;
	bool is_known = identity_of(file, ret);
	close(file);
	return is_known;
}

void saved_index_init(struct saved_index *index, int dump, const struct index_options *options)
{
	*index = (struct saved_index){ .dump = dump };
	struct file_identity *identity = &index->origin.dump;
	if (!options->limit || !identity_of(dump, identity) ||
	    !identify_program(&index->origin.program))
		return;
	index->limit = options->limit;
	// So the index of a file that has changed is replaced.
	snprintf(index->stem, sizeof(index->stem), "%016" PRIx64,
		 hash_mix(hash_mix(identity->device) ^ identity->inode));
	for (enum heap_part part = 0; part < PART_COUNT; part++)
		index->parts[part] =
			(struct saved_part){ .place = { -1, index->stem, KINDS[part].name },
					     .abandon = options->abandon };
}

static struct part_origin origin_of(const struct saved_index *index, enum heap_part part,
				    const struct graph *graph)
{
	struct part_origin origin = index->origin;
	origin.graph = part == PART_GRAPH ? 0 : graph->seed;
	return origin;
}

bool saved_index_restore(struct saved_index *index, enum heap_part part, const struct graph *graph,
			 void *into)
{
	struct saved_part *saved = &index->parts[part];
	char path[PATH_MAX];
	if (!index->limit)
		return false;
	error_discard(index_directory_open(false, path, &saved->place.directory));
	if (saved->place.directory < 0)
		return false;
	struct part_origin origin = origin_of(index, part, graph);
	struct error *error = saved_part_read(saved, &origin, KINDS[part].transfer, into);
	if (error)
		log_note("the saved %s is not used: %s", KINDS[part].name, error->cause);
	else
		log_note("the saved %s is used", KINDS[part].name);
	index->is_saved[part] |= !error;
	error_free(error);
	return !error;
}

void saved_index_release(struct saved_index *index, enum heap_part part)
{
	struct saved_part *saved = &index->parts[part];
	saved_part_release(saved);
	if (index->limit && saved->place.directory >= 0)
		close(saved->place.directory);
	saved->place.directory = -1;
}

void saved_index_review(struct saved_index *index)
{
	for (enum heap_part part = 0; part < PART_COUNT; part++)
		saved_part_review(&index->parts[part]);
}

static struct error *write_part(const struct saved_index *index, int directory, enum heap_part part,
				void *const parts[static PART_COUNT], struct kept_index *kept)
{
	const struct graph *graph = parts[PART_GRAPH];
	struct part_place place = { directory, index->stem, KINDS[part].name };
	part_remove(place);
	// The others have belonged to the graph before.
	for (enum heap_part other = PART_TREE; part == PART_GRAPH && other < PART_COUNT; other++)
		part_remove((struct part_place){ directory, index->stem, KINDS[other].name });
	struct part_origin origin = origin_of(index, part, graph);
	uint64_t size = part_measure(KINDS[part].transfer, parts[part]);
	TRY(index_directory_make_room(directory, index->stem, size, index->limit));
	TRY(part_write(place, &origin, KINDS[part].transfer, parts[part], graph->crew.cancel));
	log_note("saved the %s, of %s", KINDS[part].name, phrase_size(size).text);
	kept->is_new |= part == PART_GRAPH;
	kept->size += size;
	return NULL;
}

static struct error *open_to_write(const struct saved_index *index, const struct graph *graph,
				   char path[static PATH_MAX], int *ret)
{
	if (!identity_holds(index->dump, &index->origin.dump))
		return error_create(EXIT_FAILED, NULL, "the dump has changed");
	TRY(index_directory_open(true, path, ret));
	return index_directory_lock(*ret, graph->crew.cancel);
}

struct error *saved_index_keep(struct saved_index *index, void *const parts[static PART_COUNT],
			       struct kept_index *kept)
{
	const struct graph *graph = parts[PART_GRAPH];
	int directory = -1;
	struct error *error = NULL;
	for (enum heap_part part = 0;
	     graph && index->limit && !index->is_refused && part < PART_COUNT; part++) {
		if (!parts[part] || index->is_saved[part])
			continue;
		if (directory < 0)
			error = open_to_write(index, graph, kept->directory, &directory);
		if (!error)
			error = write_part(index, directory, part, parts, kept);
		index->is_saved[part] = !error;
		index->is_refused = error != NULL;
	}
	if (directory >= 0)
		close(directory);
	return error;
}
