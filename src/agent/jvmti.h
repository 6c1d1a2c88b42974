// The few parts of JNI and JVM TI that the agent uses, by their positions in the specifications.
// So the build needs no JDK.
#pragma once

#include <stdint.h>

// JavaVM, JNIEnv and jvmtiEnv all point to a table of functions that take them first.
typedef void (*const *const *interface)(void);
#define FUNCTION(env, index, type) ((type)(*(env))[index])

enum {
	VM_GET_ENV = 6
};
enum {
	JNI_FIND_CLASS = 6,
	JNI_EXCEPTION_CLEAR = 17,
	JNI_NEW_GLOBAL_REF = 21,
	JNI_IS_INSTANCE_OF = 32
};

// The specification counts these from 1.
enum {
	JVMTI_SET_EVENT_MODE = 2 - 1,
	JVMTI_DEALLOCATE = 47 - 1,
	JVMTI_GET_CLASS_SIGNATURE = 48 - 1,
	JVMTI_GET_METHOD_NAME = 64 - 1,
	JVMTI_GET_METHOD_CLASS = 65 - 1,
	JVMTI_GET_STACK_TRACE = 104 - 1,
	JVMTI_SET_CALLBACKS = 122 - 1,
	JVMTI_GET_PROPERTY = 131 - 1,
	JVMTI_ADD_CAPABILITIES = 142 - 1,
};

#define JVMTI_VERSION_1_1 0x30010100

enum {
	EVENT_VM_INIT = 50,
	EVENT_NATIVE_METHOD_BIND = 67,
	EVENT_RESOURCE_EXHAUSTED = 80
};
enum {
	EXHAUSTED_HEAP = 2,
	EXHAUSTED_THREADS = 4
};

// Bits of jvmtiCapabilities.
enum {
	CAN_SEE_NATIVE_BINDS = 30,
	CAN_SEE_HEAP_EXHAUSTION = 39,
	CAN_SEE_THREAD_EXHAUSTION = 40,
	CAN_START_EARLY = 41
};

struct jvmti_frame {
	void *method;
	int64_t location;
};

typedef int32_t (*get_env_function)(interface, interface *, int32_t);
typedef void *(*object_function)(interface, const void *);
typedef void (*plain_function)(interface);
typedef uint8_t (*instance_of_function)(interface, void *, void *);
typedef int (*event_mode_function)(interface, int, int, void *, ...);
typedef int (*pointer_function)(interface, const void *);
typedef int (*class_signature_function)(interface, void *, char **, char **);
typedef int (*method_name_function)(interface, void *, char **, char **, char **);
typedef int (*method_class_function)(interface, void *, void **);
typedef int (*stack_trace_function)(interface, void *, int32_t, int32_t, struct jvmti_frame *,
				    int32_t *);
typedef int (*callbacks_function)(interface, const void *, int32_t);
typedef int (*property_function)(interface, const char *, char **);
