// Another profiler. Loaded at start, it holds the capability to sample allocations; attached, it
// only tries whether that is free.
#include <jvmti.h>

static jint claim(JavaVM *vm, jvmtiEnv **env)
{
	const jvmtiCapabilities wanted = { .can_generate_sampled_object_alloc_events = 1 };
	if ((*vm)->GetEnv(vm, (void **)env, JVMTI_VERSION_11) != JNI_OK)
		return JNI_ERR;
	return (jint)(**env)->AddCapabilities(*env, &wanted);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	(void)options, (void)reserved;
	jvmtiEnv *env;
	return claim(vm, &env);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	(void)options, (void)reserved;
	jvmtiEnv *env = NULL;
	jint result = claim(vm, &env);
	if (env) {
		jvmtiCapabilities held;
		(*env)->GetCapabilities(env, &held);
		(*env)->RelinquishCapabilities(env, &held);
		(*env)->DisposeEnvironment(env);
	}
	return result;
}
