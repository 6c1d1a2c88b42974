// The native methods of Storm.java and Shifting.java. They write to the heap through safepoints.
#include <fcntl.h>
#include <jni.h>
#include <unistd.h>

#define ELEMENTS_PER_REST 8192

JNIEXPORT void JNICALL Java_Storm_sweep(JNIEnv *env, jclass storm, jintArray array, jint rest_us)
{
	(void)storm;
	jsize length = (*env)->GetArrayLength(env, array);
	jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
	volatile jint *in_order = elements;
	for (jsize i = 0; i < length; i++) {
		in_order[i]++;
		if (i % ELEMENTS_PER_REST == 0)
			usleep((useconds_t)rest_us);
	}
	(*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT jint JNICALL Java_Shifting_readInto(JNIEnv *env, jclass shifting, jbyteArray array)
{
	(void)shifting;
	int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	size_t size = (size_t)(*env)->GetArrayLength(env, array);
	void *bytes = (*env)->GetPrimitiveArrayCritical(env, array, NULL);
	ssize_t count = read(file, bytes, size);
	(*env)->ReleasePrimitiveArrayCritical(env, array, bytes, 0);
	close(file);
	return (jint)count;
}
