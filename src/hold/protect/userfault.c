#include "hold/protect/userfault.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/child.h"
#include "base/text.h"
#include "os/proc/kernel.h"

#define WP_SHARED_MEMORY (1 << 12) // older headers lack its name
#define FEATURES \
	(UFFD_FEATURE_PAGEFAULT_FLAG_WP | WP_SHARED_MEMORY | UFFD_FEATURE_EVENT_UNMAP | \
	 UFFD_FEATURE_EVENT_REMOVE)
#define FIRST_USER_NAMESPACE 0xeffffffd // its inode, on every kernel
#define SETTING "/proc/sys/vm/unprivileged_userfaultfd"

static int take_descriptor(pid_t pid, int number)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process < 0)
		return -1;
	int file = (int)syscall(SYS_pidfd_getfd, process, number, 0), errnum = errno;
	close(process);
	errno = errnum;
	return file;
}

static bool ask_for_features(int faults)
{
	return ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API, FEATURES }) == 0;
}

// In a child, since a seccomp filter of our own may kill for these calls.
static struct error *try_out(void)
{
	enum {
		WORKS,
		CANNOT_TAKE,
		LACKS_FEATURES
	};
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		int faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
		// A refusal that is only ours does not matter, since the JVM makes that call.
		if (faults < 0 ? errno != EPERM : !ask_for_features(faults))
			_exit(LACKS_FEATURES);
		_exit(take_descriptor(getpid(), open("/", O_PATH)) < 0 ? CANNOT_TAKE : WORKS);
	}
	int status = child_wait(child);
	if (status > 0 && WIFEXITED(status) && WEXITSTATUS(status) == LACKS_FEATURES)
		return error_create(EXIT_FAILED, NULL,
				    "this kernel's userfaultfd cannot protect ZGC's heap");
	return status ? error_create(
				EXIT_FAILED, NULL,
				"heapdump may not call pidfd_getfd here, which a short pause under "
				"ZGC needs; CAP_SYS_PTRACE allows it in a container")
		      : NULL;
}

static bool is_open_to_all(void)
{
	struct buffer setting = { 0 };
	bool is_open = text_read_file(-1, SETTING, &setting) == 0 && *buffer_text(&setting) == '1';
	buffer_deinit(&setting);
	return is_open;
}

// A capability in a user namespace does not count.
static bool is_privileged(const struct process *jvm)
{
	struct buffer status = { 0 };
	struct stat namespace;
	error_discard(process_read(jvm, "status", &status));
	const char *capabilities = text_value(buffer_text(&status), "CapEff:");
	bool has_it = capabilities && strtoull(capabilities, NULL, 16) >> CAP_SYS_PTRACE & 1;
	buffer_deinit(&status);
	return has_it && fstatat(jvm->directory, "ns/user", &namespace, 0) == 0 &&
	       namespace.st_ino == FIRST_USER_NAMESPACE;
}

struct error *userfault_check(const struct process *jvm)
{
	// It came with 5.19, but could let a write through after the kernel had moved a page.
	if (!kernel_is_at_least(6, 1))
		return error_create(EXIT_FAILED, NULL,
				    "a short pause under ZGC needs Linux 6.1, or 6.10 on aarch64");
	// An older kernel may silently skip a huge page that a thread touches during the call.
	if (!kernel_is_at_least(6, 12) && kernel_may_share_huge_pages())
		return error_create(
			EXIT_FAILED, NULL,
			"a short pause under ZGC needs Linux 6.12, or a machine without "
			"transparent huge pages in shared memory");
	if (!is_open_to_all() && !is_privileged(jvm))
		return error_create(
			EXIT_FAILED, NULL,
			"a short pause under ZGC needs vm.unprivileged_userfaultfd=1, or a "
			"JVM with CAP_SYS_PTRACE");
	return try_out();
}

struct error *userfault_open(struct fork *twin, int *ret)
{
	struct first_call opening = { .call = { { USERFAULT_FLAGS }, SYS_userfaultfd } };
	TRY(calls_make(&twin->calls, &opening, "make a userfaultfd"));
	*ret = take_descriptor(twin->child.thread, (int)opening.call.number);
	if (*ret < 0 || !ask_for_features(*ret))
		return error_from_errno(EXIT_FAILED, errno, "the JVM's userfaultfd cannot be used");
	struct first_call closing = { .call = { { (uint64_t)opening.call.number }, SYS_close } };
	return calls_make(&twin->calls, &closing, "close its userfaultfd");
}

static struct uffdio_range range_of(struct address_range range)
{
	return (struct uffdio_range){ range.start, range.end - range.start };
}

int userfault_register(int faults, struct address_range range, bool registers)
{
	struct uffdio_register request = { range_of(range), UFFDIO_REGISTER_MODE_WP };
	return (registers ? ioctl(faults, UFFDIO_REGISTER, &request)
			  : ioctl(faults, UFFDIO_UNREGISTER, &request.range)) == 0
		       ? 0
		       : errno;
}

int userfault_protect(int faults, struct address_range range, bool protects)
{
	struct uffdio_writeprotect request = { range_of(range),
					       protects ? UFFDIO_WRITEPROTECT_MODE_WP : 0 };
	return ioctl(faults, UFFDIO_WRITEPROTECT, &request) == 0 ? 0 : errno;
}

int userfault_wake(int faults, struct address_range range)
{
	struct uffdio_range request = range_of(range);
	return ioctl(faults, UFFDIO_WAKE, &request) == 0 ? 0 : errno;
}
