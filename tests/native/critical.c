// The native method of Storm.java. It writes to the heap through safepoints.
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
