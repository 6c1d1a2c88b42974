// Runs a command in a root directory of its own. Start it in new mount and pid namespaces.
// usage: contain ROOT ro|rw UID [HOST_DIRECTORY MOUNT_POINT]... -- COMMAND...
#include <err.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static void require(long result, const char *what)
{
	if (result != 0)
		err(126, "%s", what);
}

static void become(uid_t user)
{
	require(setgroups(0, NULL), "setgroups");
	require(setgid(user), "setgid");
	require(setuid(user), "setuid");
}

int main(int count, char **arguments)
{
	if (count < 6)
		errx(2, "too few arguments");
	const char *root = arguments[1];
	require(mount(root, root, NULL, MS_BIND, NULL), root);
	require(chdir(root), root);
	char **rest = arguments + 4;
	for (; rest[0] && rest[1] && strcmp(rest[0], "--") != 0; rest += 2)
		require(mount(rest[0], rest[1], NULL, MS_BIND | MS_REC, NULL), rest[0]);
	if (!rest[0] || !rest[1])
		errx(2, "no command");
	require(mount("proc", "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL), "proc");
	require(syscall(SYS_pivot_root, ".", "."), "pivot_root");
	require(umount2(".", MNT_DETACH), "the old root");
	if (strcmp(arguments[2], "ro") == 0)
		require(mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL), "remount");
	uid_t user = (uid_t)strtoul(arguments[3], NULL, 10);
	if (user != getuid())
		become(user);
	execv(rest[1], rest + 1);
	err(126, "%s", rest[1]);
}
