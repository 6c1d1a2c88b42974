#include "analysis/index/checked_map.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gzip/deflate.h"

#define MOST_GRANULES \
	12000 // each may become a mapping, and five maps share the 65,530 of a process

static struct checked_map *open_maps;
static struct sigaction former_on_segv, former_on_bus;

static bool admit_granule(const struct checked_map *map, uint64_t start)
{
	uint64_t end = min_u64(start + map->granule, map->size);
	for (uint64_t at = start; at < end; at += CHECKED_PIECE) {
		uint8_t piece[CHECKED_PIECE];
		if (pread(map->file, piece, sizeof(piece), (off_t)at) != (ssize_t)sizeof(piece) ||
		    deflate_crc32(piece, sizeof(piece)) != map->checksums[at / CHECKED_PIECE])
			return false;
	}
	return mprotect(map->bytes + start, end - start, PROT_READ) == 0;
}

bool checked_map_admit(struct checked_map *map, uint64_t offset, uint64_t size)
{
	for (uint64_t at = align_down(offset, map->granule); at < offset + size; at += map->granule)
		if (!admit_granule(map, at))
			return false;
	return true;
}

// The first thread reports it, and the process ends.
static void give_up(const struct checked_map *map)
{
	static atomic_flag is_reported = ATOMIC_FLAG_INIT;
	while (atomic_flag_test_and_set(&is_reported))
		pause();
	map->on_damage(map->context);
}

// Counts the times that all was forbidden again, after which a fault may well repeat.
static uint64_t generation;

static void handle_fault(int number, siginfo_t *fault, void *registers)
{
	(void)registers;
	static _Thread_local uint64_t last_fault;
	int errnum = errno;
	const struct checked_map *map = fault->si_code > 0 ? open_maps : NULL;
	while (map && (uintptr_t)fault->si_addr - (uintptr_t)map->bytes >= map->size)
		map = map->next;
	// One that repeats is a write, and so our own mistake.
	uint64_t this_fault = (uintptr_t)fault->si_addr + (generation << 48);
	if (!map || (number == SIGSEGV && this_fault == last_fault)) {
		sigaction(number, number == SIGSEGV ? &former_on_segv : &former_on_bus, NULL);
		if (fault->si_code <= 0)
			raise(number); // it was sent, and so will not come again by itself
		return;
	}
	last_fault = this_fault;
	uint64_t offset = (uintptr_t)fault->si_addr - (uintptr_t)map->bytes;
	if (number == SIGBUS || !admit_granule(map, align_down(offset, map->granule)))
		give_up(map);
	errno = errnum;
}

static void handle_faults(void)
{
	struct sigaction action = { .sa_sigaction = handle_fault,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	sigaction(SIGSEGV, &action, &former_on_segv);
	sigaction(SIGBUS, &action, &former_on_bus);
	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGSEGV);
	sigaddset(&action.sa_mask, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

struct error *checked_map_open(struct checked_map *map)
{
	void *bytes = mmap(NULL, map->size, PROT_NONE, MAP_SHARED, map->file, 0);
	if (bytes == MAP_FAILED)
		return error_from_errno(EXIT_FAILED, errno, "it cannot be mapped");
	map->bytes = bytes;
	map->granule = max_u64(CHECKED_PIECE, (uint64_t)getpagesize());
	while (map->size / map->granule >= MOST_GRANULES)
		map->granule *= 2;
	if (!open_maps)
		handle_faults();
	map->next = open_maps;
	open_maps = map;
	generation++;
	return NULL;
}

void checked_map_close(struct checked_map *map)
{
	if (!map->bytes)
		return;
	struct checked_map **link = &open_maps;
	while (*link != map)
		link = &(*link)->next;
	*link = map->next;
	munmap(map->bytes, map->size);
	map->bytes = NULL;
	if (open_maps)
		return;
	sigaction(SIGSEGV, &former_on_segv, NULL);
	sigaction(SIGBUS, &former_on_bus, NULL);
}

void checked_map_distrust(struct checked_map *map)
{
	generation++;
	mprotect(map->bytes, map->size, PROT_NONE);
}
