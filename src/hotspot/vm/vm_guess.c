#include "hotspot/vm/vm_guess.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "hotspot/gc/pausing.h"
#include "hotspot/gc/zgc.h"
#include "os/proc/paths.h"

#define COMPRESSED_HEAP_END (32 * GIB)
#define Z_SPREAD 16 // ZGC reserves so many times its capacity
#define LEAST_HEAP (2 * MIB)
#define MOST_LEVELS_TO_HOME 5 // as from jre/lib/amd64/server/libjvm.so

static bool is_among(const char *word, const char *const *words)
{
	while (*words && strcmp(word, *words) != 0)
		words++;
	return *words;
}

// A word that cannot be placed ends the search, since the program's arguments may be secret.
static const char *find_main_class(const char *word, const char *end)
{
	static const char *const naming[] = { "-jar", "-m", "--module", NULL };
	static const char *const with_value[] = {
		"-cp",		 "-classpath",	  "--class-path", "-p",		 "--module-path",
		"--add-modules", "--add-exports", "--add-opens",  "--add-reads", NULL
	};
	for (const char *next; word < end; word = next) {
		next = word + strlen(word) + 1;
		if (*word != '-')
			return *word == '@' ? "" : word;
		if (text_starts_with(word, "--module="))
			return word + strlen("--module=");
		if (next >= end || is_among(word, naming))
			return next < end && *next != '-' && *next != '@' ? next : "";
		if (is_among(word, with_value))
			next += strlen(next) + 1;
		else if (word[1] == '-' && !strchr(word, '=') &&
			 strcmp(word, "--enable-preview") != 0)
			break;
	}
	return "";
}

void vm_guess_main_class(const struct process *process, struct vm_identity *identity)
{
	struct buffer words = { 0 };
	if (!*identity->main_class && strcmp(process->name, "java") == 0 &&
	    text_read_file(process->directory, "cmdline", &words) == 0 && words.size) {
		const char *first = buffer_text(&words);
		TEXT_COPY(identity->main_class,
			  find_main_class(first + strlen(first) + 1, first + words.size));
	}
	buffer_deinit(&words);
}

// From the file "release" of a JDK.
static bool read_release(const struct process *process, const char *home,
			 struct vm_identity *identity)
{
	static const char key[] = "JAVA_VERSION=\"";
	char path[PATH_MAX + sizeof("/release")], text[4 * KIB];
	snprintf(path, sizeof(path), "%s/release", home);
	int file = reopen_regular_file(process_open_path(process, path));
	if (file < 0)
		return false;
	ssize_t size = read(file, text, sizeof(text) - 1);
	close(file);
	text[size > 0 ? size : 0] = 0;
	const char *value = strstr(text, key);
	if (!value)
		return false;
	value += strlen(key);
	text_copy(identity->release, min_u64(strcspn(value, "\"\n") + 1, sizeof(identity->release)),
		  value);
	return true;
}

void vm_guess_release(const struct process *process, const struct mapping *libjvm,
		      struct vm_identity *identity)
{
	// After an upgrade, the file tells of another JDK.
	if (*identity->release || text_ends_with(libjvm->path, " (deleted)"))
		return;
	char home[PATH_MAX], *slash;
	TEXT_COPY(home, libjvm->path);
	for (int i = 0; i < MOST_LEVELS_TO_HOME && (slash = strrchr(home, '/')); i++) {
		*slash = 0;
		if (read_release(process, home, identity))
			return;
	}
}

bool vm_may_have_option(const struct process *process, const char *option)
{
	return process_file_may_mention(process, "cmdline", option) ||
	       process_file_may_mention(process, "environ", option);
}

// The largest run of mappings without a gap. With compressed oops it lies below all libraries.
static struct heap guess_heap(const struct maps *maps)
{
	struct heap largest = { 0 }, run = { 0 };
	VECTOR_FOR_EACH (mapping, &maps->all) {
		if (mapping->start >= COMPRESSED_HEAP_END && largest.size >= LEAST_HEAP &&
		    largest.start < COMPRESSED_HEAP_END)
			break;
		if (mapping->start != run.start + run.size || mapping->executable ||
		    strcmp(mapping->path, "[heap]") == 0)
			run.start = mapping->start;
		run.size = run.capacity = mapping->end - run.start;
		largest = run.size > largest.size ? run : largest;
	}
	return largest;
}

static ssize_t read_zeros(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	(void)memory;
	(void)address;
	memset(to, 0, size);
	return (ssize_t)size;
}

void vm_guess(const struct vm *closed, const struct maps *maps, struct vm *ret)
{
	const struct process *process = closed->process;
	*ret = (struct vm){
		.process = process,
		.identity = closed->identity,
		.attach_enabled = closed->attach_enabled,
		.memory = { .read = read_zeros, .file = -1, .pid = process->pid },
		// With room after its code.
		.libjvm = { .machine = OWN_MACHINE, .text_end = WORD, .file = -1 },
		.collector = &SERIAL_COLLECTOR,
		.vm_thread = closed->vm_thread ? closed->vm_thread : process->pid,
		.heap = guess_heap(maps),
	};
	VECTOR_FOR_EACH (mapping, &maps->all)
		if (mapping->shared && strstr(mapping->path, "java_heap"))
			ret->collector = &Z_COLLECTOR;
	ret->heap.collector = ret->collector;
	if (ret->collector->shares_heap)
		ret->heap.capacity /= Z_SPREAD;
	// A flag that is present reads as off.
	ret->entries.of[VM_USE_HUGE_PAGES].present =
		!vm_may_have_option(process, "+UseTransparentHugePages");
}
