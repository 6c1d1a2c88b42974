// For a guest that has no JDK: jcmd PID COMMAND, to a JVM whose attach listener runs.
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "/tmp/.java_pid%s",
		       arguments[1]);
	int jvm = socket(AF_UNIX, SOCK_STREAM, 0);
	// The protocol's version, the operation, and always three arguments.
	if (jvm < 0 || connect(jvm, (struct sockaddr *)&address, sizeof(address)) != 0 ||
	    dprintf(jvm, "1%cjcmd%c%s%c%c%c", 0, 0, arguments[2], 0, 0, 0) < 0)
		return 1;
	char answer[4096];
	ssize_t size;
	while ((size = read(jvm, answer, sizeof(answer))) > 0)
		if (fwrite(answer, (size_t)size, 1, stdout) != 1)
			return 1;
	return size < 0;
}
