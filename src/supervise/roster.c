#include "supervise/roster.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "output/name.h"

#define MAX_LISTED_FAILURES 1000
#define MAX_NAME_ATTEMPTS 1000

// Keeps the list as short as the JVMs that run, plus the failures that we will show.
static void forget_ended(struct roster *roster)
{
	size_t kept = 0, failures = 0;
	for (size_t i = 0; i < roster->members.count; i++) {
		struct member *member = roster->members.items[i];
		bool ended =
			member->replaced || (kill(member->identity.pid, 0) != 0 && errno == ESRCH);
		bool shown = member->failed &&
			     (failures++ < MAX_LISTED_FAILURES || *member->summary.file);
		if (ended && !shown && !member->dumper)
			munmap(member, sizeof(*member));
		else
			roster->members.items[kept++] = member;
	}
	roster->members.count = kept;
}

struct member *roster_find(struct roster *roster, const struct call *call)
{
	bool is_hello = call->message.type == MESSAGE_HELLO;
	VECTOR_FOR_EACH (member, &roster->members) {
		if ((*member)->identity.pid != call->jvm || (*member)->replaced)
			continue;
		if (!is_hello)
			return *member;
		(*member)->replaced = true;
	}
	forget_ended(roster);
	// NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers.
	if (!VECTOR_RESERVE(&roster->members, roster->members.count + 1))
		return NULL;
	struct member *member = mmap(NULL, sizeof(*member), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (member == MAP_FAILED)
		return NULL;
	member->identity.pid = call->jvm;
	if (is_hello) {
		TEXT_COPY(member->identity.main_class, call->message.text);
		TEXT_COPY(member->identity.release, call->message.release);
		member->offer =
			(struct late_dump_offer){ call->message.can_dump, call->message.exit_flag };
	}
	roster->members.items[roster->members.count++] = member;
	return member;
}

static bool is_taken(const struct roster *roster, const char *path, bool may_replace)
{
	struct stat status;
	VECTOR_FOR_EACH (member, &roster->members)
		if (strcmp((*member)->summary.file, path) == 0)
			return true;
	return !may_replace && lstat(path, &status) == 0 && !S_ISFIFO(status.st_mode) &&
	       !S_ISCHR(status.st_mode);
}

static size_t stem_length(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *ending = strstr(name, ".hprof");
	if (!ending && text_ends_with(name, ".gz"))
		ending = strrchr(name, '.');
	return ending ? (size_t)(ending - path) : strlen(path);
}

struct error *roster_name_file(const struct roster *roster, const struct dump_options *options,
			       struct member *member)
{
	char *path;
	pid_t pid = member->identity.pid;
	TRY(output_name_expand(options->path, pid, time(NULL), &path));
	int stem = (int)stem_length(path);
	struct buffer name = { 0 };
	buffer_printf(&name, "%s", path);
	for (int attempt = 1;
	     attempt < MAX_NAME_ATTEMPTS && is_taken(roster, buffer_text(&name), options->replace);
	     attempt++) {
		name.size = 0;
		buffer_printf(&name, "%.*s-%d", stem, path, pid);
		if (attempt > 1)
			buffer_printf(&name, "-%d", attempt);
		buffer_printf(&name, "%s", path + stem);
	}
	TEXT_COPY(member->summary.file, buffer_text(&name));
	struct error *error = buffer_check(&name);
	buffer_deinit(&name);
	free(path);
	return error ? error : output_name_make_directories(member->summary.file);
}

struct error *roster_finish(struct roster *roster, struct run_result *to)
{
	struct error *error = NULL;
	VECTOR_FOR_EACH (each, &roster->members) {
		struct member *member = *each;
		struct vm_identity *identity = &member->summary.jvm;
		if (*member->identity.main_class)
			TEXT_COPY(identity->main_class, member->identity.main_class);
		if (!*identity->release)
			TEXT_COPY(identity->release, member->identity.release);
		if (!*member->summary.event.message && member->later_event.happened)
			member->summary.event = member->later_event;
		if (member->failed && !error)
			error = VECTOR_PUSH(&to->failures, member->summary);
		munmap(member, sizeof(*member));
	}
	to->unlisted_failures = roster->failure_count - to->failures.count;
	VECTOR_FREE(&roster->members);
	return error;
}
