// The native methods of Roots.java: objects that only JNI holds.
#include <jni.h>
#include <unistd.h>

#define MANY 100 // more than one block of handles

static jobject make(JNIEnv *env, const char *label)
{
	jclass gate = (*env)->FindClass(env, "Gate");
	jmethodID method =
		(*env)->GetStaticMethodID(env, gate, "make", "(Ljava/lang/String;)LHeld;");
	jstring text = (*env)->NewStringUTF(env, label);
	jobject held = (*env)->CallStaticObjectMethod(env, gate, method, text);
	(*env)->DeleteLocalRef(env, text);
	(*env)->DeleteLocalRef(env, gate);
	return held;
}

JNIEXPORT jlong JNICALL Java_Roots_addressOf(JNIEnv *env, jclass roots, jobject object)
{
	(void)env;
	(void)roots;
	return *(const jlong *)object; // in HotSpot a local handle points at the address
}

JNIEXPORT void JNICALL Java_Roots_makeJniGlobals(JNIEnv *env, jclass roots)
{
	(void)roots;
	(*env)->EnsureLocalCapacity(env, 2 * MANY);
	for (int i = 0; i < MANY; i++)
		(*env)->NewGlobalRef(env, make(env, "jni-global"));
	(*env)->NewWeakGlobalRef(env, make(env, "jni-weak-global"));
	(*env)->DeleteGlobalRef(env, (*env)->NewGlobalRef(env, make(env, "jni-deleted-global")));
}

JNIEXPORT void JNICALL Java_Roots_stayInNative(JNIEnv *env, jclass roots, jobject argument)
{
	(void)argument;
	(*env)->EnsureLocalCapacity(env, 2 * MANY);
	for (int i = 0; i < MANY; i++)
		make(env, "jni-local");
	(*env)->DeleteLocalRef(env, make(env, "jni-deleted-local"));

	jobject lock = make(env, "jni-monitor");
	(*env)->MonitorEnter(env, lock);
	(*env)->DeleteLocalRef(env, lock);

	(*env)->PushLocalFrame(env, 4);
	make(env, "jni-pushed-local");
	jfieldID arrived = (*env)->GetStaticFieldID(env, roots, "inNative", "Z");
	(*env)->SetStaticBooleanField(env, roots, arrived, JNI_TRUE);
	for (;;)
		pause();
}

JNIEXPORT void JNICALL Java_Roots_callBackFromNative(JNIEnv *env, jclass roots)
{
	(void)roots;
	make(env, "jni-callback");
	jclass gate = (*env)->FindClass(env, "Gate");
	(*env)->CallStaticIntMethod(env, gate, (*env)->GetStaticMethodID(env, gate, "pass", "()I"));
}
