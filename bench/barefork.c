// The least that a fork can cost a JVM, timed from inside it.
#include <jni.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static jlong nanoseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (jlong)now.tv_sec * 1000000000 + now.tv_nsec;
}

JNIEXPORT jlong JNICALL Java_Shapes_timeFork(JNIEnv *env, jclass shapes)
{
	(void)shapes;
	jlong started = nanoseconds();
	pid_t child = fork();
	if (child == 0)
		_exit(0);
	jlong took = nanoseconds() - started;
	if (child < 0)
		(*env)->FatalError(env, "cannot fork");
	waitpid(child, NULL, 0);
	return took;
}
