#include "hold/fork/fuses.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/text.h"
#include "hold/fork/fuse.h"

#define FORK_PATIENCE (150 * SECOND) // for the first lease, which a long collection may put off
#define LINGER (FUSE_COUNT * 2 * SECOND)
#define NAP (100 * MILLISECOND)
#define WAIT_STEP_MS 20

struct notice {
	struct lease_state lease;
	pid_t fuses[FUSE_COUNT]; // once all are armed
	enum exit_status status;
	char cause[256];
};

static int open_score(pid_t fuse)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%d/oom_score", fuse);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static struct error *make_fuses(const struct vm *vm, bool trusts_filter, uint64_t size,
				struct fork fuses[static FUSE_COUNT])
{
	sigset_t signals;
	tracing_begin(&signals);
	for (int i = 0; i < FUSE_COUNT; i++)
		TRY(twin_make(vm, STUB_TO_TWIN, trusts_filter, &signals, NULL, fuse_leave_jvm,
			      &fuses[i]));
	for (int i = 0; i < FUSE_COUNT; i++)
		TRY(fuse_inflate(&fuses[i], size));
	for (int i = 0; i < FUSE_COUNT; i++)
		TRY(fuse_arm(&fuses[i], size));
	return NULL;
}

// A read of the fork that waits for memory at the limit keeps all of the fork's memory in use, and
// only SIGKILL ends that wait. So if a fuse blows during a read, the reader must die before the
// next one does.
//
// This runs at that limit too, so it allocates nothing and calls only code that is locked in
// memory.
__attribute__((noinline)) static void keep_fuses(struct lease_state *lease, pid_t reader,
						 const int scores[static FUSE_COUNT],
						 long (*call)(long number, ...))
{
	for (;;) {
		struct timespec time = { 0, NAP };
		call(SYS_nanosleep, &time, NULL);
		call(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
		uint64_t now = (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
		bool is_orphan = call(SYS_getppid) != reader;
		// A child that was reaped has freed its memory, unless a reader lives.
		if (now > lease->end + LINGER ||
		    (is_orphan && (!lease->child || call(SYS_kill, lease->child, 0) != 0)))
			return;
		for (int i = 0; i < FUSE_COUNT; i++) {
			char score[8];
			if (call(SYS_pread64, scores[i], score, sizeof(score), 0L) > 0 &&
			    score[0] == '0' && lease->readers && !is_orphan)
				call(SYS_kill, reader, SIGKILL);
		}
	}
}

static void lock_code(uintptr_t function)
{
	mlock((const void *)function, 2 * KIB);
}

static bool is_whole(int score)
{
	char text[8];
	return pread(score, text, sizeof(text), 0) > 0 && text[0] != '0';
}

// The pipe `news` closes when the notice is written.
static void be_tracer(const struct vm *vm, bool trusts_filter, uint64_t size, pid_t reader,
		      struct notice *notice, int news)
{
	struct fork fuses[FUSE_COUNT];
	int scores[FUSE_COUNT];
	struct error *error = make_fuses(vm, trusts_filter, size, fuses);
	if (error) {
		TEXT_COPY(notice->cause, error->cause);
		notice->status = error->status;
		return;
	}
	for (int i = 0; i < FUSE_COUNT; i++) {
		scores[i] = open_score(fuses[i].child.thread);
		// The first reading also allocates the kernel's buffer.
		notice->fuses[i] = is_whole(scores[i]) ? fuses[i].child.thread : 0;
	}
	long (*volatile call)(long number, ...) = syscall;
	lock_code((uintptr_t)keep_fuses);
	lock_code((uintptr_t)call);
	notice->lease.end = clock_now() + FORK_PATIENCE;
	child_close_files(scores, FUSE_COUNT);
	close(news);
	keep_fuses(&notice->lease, reader, scores, call);
}

static struct error *await_news(int pipe, const struct cancel *cancel)
{
	while (poll(&(struct pollfd){ .fd = pipe, .events = POLLIN }, 1, WAIT_STEP_MS) <= 0)
		TRY(cancel_poll(cancel));
	return NULL;
}

static struct error *take_news(struct fuses *fuses)
{
	const struct notice *notice = fuses->notice;
	if (*notice->cause)
		return error_create(notice->status, NULL, "%s", notice->cause);
	for (int i = 0; i < FUSE_COUNT; i++)
		fuses->scores[i] = open_score(notice->fuses[i]);
	return fuses_are_whole(fuses) ? NULL : error_create(EXIT_FAILED, NULL, "a fuse was killed");
}

struct error *fuses_arm(const struct vm *vm, bool trusts_filter, uint64_t size,
			const struct cancel *cancel, struct fuses *ret)
{
	*ret = (struct fuses){ .scores = { -1, -1 } };
	void *notice = mmap(NULL, sizeof(*ret->notice), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (notice == MAP_FAILED)
		return error_out_of_memory();
	ret->notice = notice;
	int ends[2];
	pid_t reader = getpid();
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_from_errno(EXIT_FAILED, errno, "cannot start the fuses");
	pid_t tracer = child_start_apart();
	if (tracer == 0) {
		be_tracer(vm, trusts_filter, size, reader, notice, ends[1]);
		_exit(0);
	}
	struct error *error =
		tracer < 0 ? error_from_errno(EXIT_FAILED, errno, "cannot start the fuses") : NULL;
	close(ends[1]);
	if (!error) {
		ret->tracer = tracer;
		error = await_news(ends[0], cancel);
	}
	close(ends[0]);
	if (!error)
		error = take_news(ret);
	if (error)
		fuses_close(ret);
	return error;
}

struct lease_state *fuses_lease(const struct fuses *fuses)
{
	return &fuses->notice->lease;
}

bool fuses_are_whole(const struct fuses *fuses)
{
	for (int i = 0; i < FUSE_COUNT; i++)
		if (!is_whole(fuses->scores[i]))
			return false;
	return true;
}

void fuses_close(struct fuses *fuses)
{
	if (!fuses->notice)
		return;
	if (fuses->tracer)
		kill(fuses->tracer, SIGKILL);
	child_wait(fuses->tracer);
	for (int i = 0; i < FUSE_COUNT; i++)
		if (fuses->scores[i] >= 0)
			close(fuses->scores[i]);
	munmap(fuses->notice, sizeof(*fuses->notice));
	*fuses = (struct fuses){ 0 };
}
