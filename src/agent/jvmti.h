// The few parts of JNI and JVM TI that the agent uses, by their positions in the specifications.
// So the build needs no JDK.
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
	JNI_PUSH_FRAME = 19,
	JNI_POP_FRAME = 20,
	JNI_NEW_GLOBAL_REF = 21,
	JNI_DELETE_GLOBAL_REF = 22,
	JNI_DELETE_LOCAL_REF = 23,
	JNI_IS_SAME_OBJECT = 24,
	JNI_NEW_LOCAL_REF = 25,
	JNI_NEW_OBJECT = 30,
	JNI_GET_OBJECT_CLASS = 31,
	JNI_IS_INSTANCE_OF = 32,
	JNI_GET_METHOD = 33,
	JNI_GET_FIELD = 94,
	JNI_GET_LONG_FIELD = 101,
	JNI_GET_STATIC_METHOD = 113,
	JNI_CALL_STATIC_OBJECT = 116,
	JNI_NEW_STRING = 167,
	JNI_GET_STRING_TEXT = 169,
	JNI_RELEASE_STRING_TEXT = 170,
	JNI_GET_ARRAY_LENGTH = 171,
	JNI_UNREGISTER_NATIVES = 216,
	JNI_NEW_WEAK_REF = 226,
	JNI_DELETE_WEAK_REF = 227,
};

// The specification counts these from 1.
enum {
	JVMTI_SET_EVENT_MODE = 2 - 1,
	JVMTI_GET_ALL_THREADS = 4 - 1,
	JVMTI_GET_THREAD_INFO = 9 - 1,
	JVMTI_RUN_THREAD = 12 - 1,
	JVMTI_GET_GROUP_INFO = 14 - 1,
	JVMTI_ALLOCATE = 46 - 1,
	JVMTI_DEALLOCATE = 47 - 1,
	JVMTI_GET_CLASS_SIGNATURE = 48 - 1,
	JVMTI_GET_SOURCE_FILE = 50 - 1,
	JVMTI_IS_ARRAY_CLASS = 56 - 1,
	JVMTI_GET_HASH_CODE = 58 - 1,
	JVMTI_GET_METHOD_NAME = 64 - 1,
	JVMTI_GET_METHOD_CLASS = 65 - 1,
	JVMTI_GET_METHOD_MODIFIERS = 66 - 1,
	JVMTI_GET_LINES = 70 - 1,
	JVMTI_GET_STACK_TRACE = 104 - 1,
	JVMTI_FORCE_COLLECTION = 108 - 1,
	JVMTI_SET_CALLBACKS = 122 - 1,
	JVMTI_GET_PROPERTY = 131 - 1,
	JVMTI_SET_PROPERTY = 132 - 1,
	JVMTI_ADD_CAPABILITIES = 142 - 1,
	JVMTI_RELINQUISH_CAPABILITIES = 143 - 1,
	JVMTI_SET_INTERVAL = 156 - 1,
};

#define JNI_VERSION_1_6 0x00010006
#define JVMTI_VERSION_1_1 0x30010100
#define JVMTI_VERSION_11 0x300b0000

enum {
	EVENT_VM_INIT = 50,
	EVENT_THREAD_START = 52,
	EVENT_NATIVE_METHOD_BIND = 67,
	EVENT_RESOURCE_EXHAUSTED = 80,
	EVENT_COLLECTION_FINISH = 82,
	EVENT_SAMPLED_ALLOCATION = 86
};
enum {
	EXHAUSTED_HEAP = 2,
	EXHAUSTED_THREADS = 4
};

// Bits of jvmtiCapabilities.
enum {
	CAN_GET_SOURCE_FILES = 11,
	CAN_GET_LINES = 12,
	CAN_SEE_NATIVE_BINDS = 30,
	CAN_SEE_COLLECTIONS = 31,
	CAN_SEE_HEAP_EXHAUSTION = 39,
	CAN_SEE_THREAD_EXHAUSTION = 40,
	CAN_SAMPLE_ALLOCATIONS = 43
};

struct jvmti_frame {
	void *method;
	int64_t location;
};

struct jvmti_line {
	int64_t start;
	int32_t line;
};

struct jvmti_thread {
	char *name;
	int32_t priority;
	uint8_t is_daemon;
	void *group, *loader;
};

struct jvmti_group {
	void *parent;
	char *name;
	int32_t max_priority;
	uint8_t is_daemon;
};

typedef int32_t (*get_env_function)(interface, interface *, int32_t);
typedef void *(*object_function)(interface, const void *);
typedef void (*plain_function)(interface);
typedef uint8_t (*comparison_function)(interface, void *, void *);
typedef int (*event_mode_function)(interface, int, int, void *, ...);
typedef int (*pointer_function)(interface, const void *);
typedef int (*class_signature_function)(interface, void *, char **, char **);
typedef int (*method_name_function)(interface, void *, char **, char **, char **);
typedef int (*stack_trace_function)(interface, void *, int32_t, int32_t, struct jvmti_frame *,
				    int32_t *);
typedef int (*callbacks_function)(interface, const void *, int32_t);
typedef int (*property_function)(interface, const char *, char **);
typedef const char *(*text_function)(interface, const void *, const void *);
typedef int (*number_function)(interface, int32_t);
typedef int (*lines_function)(interface, void *, int32_t *, struct jvmti_line **);
typedef int (*run_thread_function)(interface, void *, void (*)(interface, interface, void *),
				   const void *, int32_t);
typedef int64_t (*long_field_function)(interface, void *, void *);
typedef void *(*member_function)(interface, void *, const char *, const char *);
typedef void *(*new_object_function)(interface, void *, void *, const void *);

// For the many functions that tell one thing about another. Gives the error number.
static inline int jvmti_get(interface jvmti, int function, void *subject, void *ret)
{
	return FUNCTION(jvmti, function, int (*)(interface, void *, void *))(jvmti, subject, ret);
}

static inline void jvmti_add_capability(interface jvmti, unsigned bit)
{
	const uint64_t capabilities[2] = { (uint64_t)1 << bit, 0 };
	FUNCTION(jvmti, JVMTI_ADD_CAPABILITIES, pointer_function)(jvmti, capabilities);
}

static inline void jvmti_set_event(interface jvmti, int event, bool enabled)
{
	FUNCTION(jvmti, JVMTI_SET_EVENT_MODE, event_mode_function)(jvmti, enabled, event, NULL);
}

// NULL when memory is short.
static inline void *jvmti_allocate(interface jvmti, size_t size)
{
	void *memory = NULL;
	return FUNCTION(jvmti, JVMTI_ALLOCATE,
			int (*)(interface, int64_t, void **))(jvmti, (int64_t)size, &memory)
		       ? NULL
		       : memory;
}

static inline void jvmti_free(interface jvmti, void *memory)
{
	if (memory)
		FUNCTION(jvmti, JVMTI_DEALLOCATE, pointer_function)(jvmti, memory);
}

static inline void jni_delete(interface jni, int function, void *reference)
{
	if (reference)
		FUNCTION(jni, function, void (*)(interface, void *))(jni, reference);
}
