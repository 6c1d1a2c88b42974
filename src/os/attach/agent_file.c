#include "os/attach/agent_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/names.h"
#include "base/numbers.h"
#include "os/proc/paths.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+@-"
#define MAX_PARENT_LENGTH 60 // a socket's path must fit below it

extern const uint8_t agent_image[], agent_image_end[];

static size_t image_size(void)
{
	return (uintptr_t)agent_image_end - (uintptr_t)agent_image;
}

static bool is_ours_alone(int file)
{
	struct stat status;
	return fstat(file, &status) == 0 && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// Mapping it as code also finds out about a noexec mount.
static bool is_usable(int directory, const char *name)
{
	int file = reopen_regular_file(openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
	if (file < 0)
		return false;
	void *mapped =
		is_ours_alone(file) && lseek(file, 0, SEEK_END) == (off_t)image_size()
			? mmap(NULL, image_size(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0)
			: MAP_FAILED;
	bool usable = mapped != MAP_FAILED && memcmp(mapped, agent_image, image_size()) == 0;
	if (mapped != MAP_FAILED)
		munmap(mapped, image_size());
	futimens(file, NULL); // cleaners of temporary files go by age
	close(file);
	return usable;
}

static void write_agent(int directory, const char *name)
{
	char temporary[48];
	snprintf(temporary, sizeof(temporary), ".agent-%d-%" PRIx64, getpid(), clock_now());
	int file = openat(directory, temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0700);
	if (file < 0)
		return;
	// JVMs of other users may inherit our options too.
	bool written = write(file, agent_image, image_size()) == (ssize_t)image_size() &&
		       fchmod(file, 0755) == 0;
	if (close(file) != 0 || !written || renameat(directory, temporary, directory, name) != 0)
		unlinkat(directory, temporary, 0);
}

static bool install_below(const struct process *process, const char *parent_path,
			  struct agent_file *ret)
{
	if (*parent_path != '/' || strlen(parent_path) > MAX_PARENT_LENGTH ||
	    parent_path[strspn(parent_path, PLAIN_CHARACTERS)])
		return false;
	char own_name[24], name[32];
	snprintf(own_name, sizeof(own_name), "heapdump-%u", geteuid());
	snprintf(name, sizeof(name), "libagent-%016" PRIx64 ".so",
		 hash_bytes(agent_image, image_size()));
	snprintf(ret->directory, sizeof(ret->directory), "%.*s/%s", MAX_PARENT_LENGTH, parent_path,
		 own_name);
	snprintf(ret->path, sizeof(ret->path), "%s/%s", ret->directory, name);

	int parent = process_open_path(process, parent_path);
	if (parent < 0)
		return false;
	mkdirat(parent, own_name, 0700);
	int directory = openat(parent, own_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	close(parent);
	if (directory < 0)
		return false;
	bool ours = is_ours_alone(directory) && fchmod(directory, 0755) == 0;
	if (ours && !is_usable(directory, name))
		write_agent(directory, name);
	bool installed = ours && is_usable(directory, name);
	close(directory);
	return installed;
}

struct error *agent_file_install(const struct process *process, struct agent_file *ret)
{
	char cache[AGENT_PATH_SIZE] = "";
	const char *home = getenv("HOME");
	if (home)
		snprintf(cache, sizeof(cache), "%s/.cache", home);
	if (install_below(process, "/var/tmp", ret) || install_below(process, "/tmp", ret))
		return NULL;
	mkdir(cache, 0700);
	if (install_below(process, cache, ret))
		return NULL;
	return error_create(EXIT_FAILED, "make one of them writable, and mount it without noexec",
			    "cannot install the agent in /var/tmp, /tmp or ~/.cache");
}
