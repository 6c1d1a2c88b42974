// The JVM TI agent. It tells `heapdump run` of a JVM and of its first OutOfMemoryError, lets
// heapdump trace it under Yama, and samples for `heapdump leaks`. Whatever goes wrong, the JVM
// starts and runs as without it.
#include <stdatomic.h>

#include "agent/jvmti.h"
#include "agent/sampling.h"
#include "agent/session.h"
#include "agent/system.h"
#include "model/command.h"

#define EXPORTED __attribute__((visibility("default")))
#define SEARCHED_FRAMES 12

EXPORTED int32_t Agent_OnLoad(interface vm, const char *options, void *reserved);
EXPORTED int32_t Agent_OnAttach(interface vm, const char *options, void *reserved);

typedef void *(*fill_function)(interface jni, void *throwable, int32_t unused);

static struct {
	interface jvmti;
	char socket[108];
	unsigned kinds;
	long standing_tracer;
	int greeting; // the connection of our hello
	void *_Atomic oom_class;
	fill_function fill_in_stack_trace;
	atomic_bool reporting, reported;
} agent;

static void set_event(int event, bool enabled)
{
	FUNCTION(agent.jvmti, JVMTI_SET_EVENT_MODE, event_mode_function)
	(agent.jvmti, enabled, event, NULL);
}

static void report(enum oom_kind kind, const char *description)
{
	if (!(agent.kinds >> kind & 1))
		return;
	// Other failing threads wait too, or they might end the JVM in mid-dump.
	if (atomic_exchange(&agent.reporting, true)) {
		while (!agent.reported)
			system_sleep_briefly();
		return;
	}
	struct agent_message message = { MESSAGE_FAILURE, kind };
	message.stack_address = (uintptr_t)&message;
	copy_text(message.text, sizeof(message.text), description);
	int connection = system_connect(agent.socket);
	if (connection >= 0) {
		system_send(connection, &message, sizeof(message));
		system_await_close(connection);
	}
	agent.reported = true;
	set_event(EVENT_RESOURCE_EXHAUSTED, false); // the JVM logs a line for each
}

static void on_exhausted(interface jvmti, interface jni, int32_t flags, const void *reserved,
			 const char *description)
{
	(void)jvmti, (void)jni, (void)reserved;
	bool metaspace = description && (same_text(description, "Metaspace") ||
					 same_text(description, "Compressed class space"));
	if (flags & EXHAUSTED_THREADS)
		report(OOM_THREADS, description);
	else
		report(metaspace ? OOM_METASPACE : OOM_HEAP, description);
}

// Frees `text`.
static bool consume_equal(char *text, const char *expected)
{
	bool equal = text && same_text(text, expected);
	jvmti_free(agent.jvmti, text);
	return equal;
}

static bool is_method(void *method, const char *class_signature, const char *name)
{
	interface jvmti = agent.jvmti;
	char *text = NULL;
	void *class = NULL;
	if (FUNCTION(jvmti, JVMTI_GET_METHOD_NAME, method_name_function)(jvmti, method, &text, NULL,
									 NULL) ||
	    !consume_equal(text, name))
		return false;
	return !jvmti_get(jvmti, JVMTI_GET_METHOD_CLASS, method, &class) &&
	       !FUNCTION(jvmti, JVMTI_GET_CLASS_SIGNATURE, class_signature_function)(jvmti, class,
										     &text, NULL) &&
	       consume_equal(text, class_signature);
}

static bool is_reserving_direct_memory(void)
{
	struct jvmti_frame frames[SEARCHED_FRAMES];
	int32_t count = 0;
	FUNCTION(agent.jvmti, JVMTI_GET_STACK_TRACE, stack_trace_function)
	(agent.jvmti, NULL, 0, SEARCHED_FRAMES, frames, &count);
	for (int32_t i = 0; i < count; i++)
		if (is_method(frames[i].method, "Ljava/nio/Bits;", "reserveMemory"))
			return true;
	return false;
}

// Java code throws the error for direct buffers, so the VM reports nothing. But the constructor
// of every Throwable calls this native method, and wrapping it needs no capability that slows
// compiled code, as a breakpoint would.
static void *fill_in_stack_trace(interface jni, void *throwable, int32_t unused)
{
	void *oom_class = agent.oom_class;
	if (oom_class &&
	    FUNCTION(jni, JNI_IS_INSTANCE_OF, comparison_function)(jni, throwable, oom_class) &&
	    !agent.reported && is_reserving_direct_memory())
		report(OOM_DIRECT, "Cannot reserve direct buffer memory");
	return agent.fill_in_stack_trace(jni, throwable, unused);
}

static void on_bind(interface jvmti, interface jni, void *thread, void *method, fill_function bound,
		    fill_function *replacement)
{
	(void)jvmti, (void)thread;
	if (jni && bound != fill_in_stack_trace &&
	    is_method(method, "Ljava/lang/Throwable;", "fillInStackTrace")) {
		agent.fill_in_stack_trace = bound;
		*replacement = fill_in_stack_trace;
	}
}

static void on_init(interface jvmti, interface jni, void *thread)
{
	(void)jvmti, (void)thread;
	void *class =
		FUNCTION(jni, JNI_FIND_CLASS, object_function)(jni, "java/lang/OutOfMemoryError");
	FUNCTION(jni, JNI_EXCEPTION_CLEAR, plain_function)(jni);
	agent.oom_class = FUNCTION(jni, JNI_NEW_GLOBAL_REF, object_function)(jni, class);
	system_send(agent.greeting, &(struct agent_message){ MESSAGE_STARTED },
		    sizeof(struct agent_message));
	system_await_close(agent.greeting);
}

static void add_capability(unsigned bit)
{
	const uint64_t capabilities[2] = { (uint64_t)1 << bit, 0 };
	FUNCTION(agent.jvmti, JVMTI_ADD_CAPABILITIES, pointer_function)(agent.jvmti, capabilities);
}

static void listen_to_vm(void)
{
	void (*callbacks[EVENT_RESOURCE_EXHAUSTED - EVENT_VM_INIT + 1])(
		void) = { (void (*)(void))on_init };
	callbacks[EVENT_NATIVE_METHOD_BIND - EVENT_VM_INIT] = (void (*)(void))on_bind;
	callbacks[EVENT_RESOURCE_EXHAUSTED - EVENT_VM_INIT] = (void (*)(void))on_exhausted;
	FUNCTION(agent.jvmti, JVMTI_SET_CALLBACKS, callbacks_function)
	(agent.jvmti, callbacks, sizeof(callbacks));
	add_capability(CAN_SEE_HEAP_EXHAUSTION);
	add_capability(CAN_SEE_THREAD_EXHAUSTION);
	set_event(EVENT_VM_INIT, true);
	set_event(EVENT_RESOURCE_EXHAUSTED, true);
	if (agent.kinds >> OOM_DIRECT & 1) {
		add_capability(CAN_START_EARLY); // or the first exception's bind would have no name
		add_capability(CAN_SEE_NATIVE_BINDS);
		set_event(EVENT_NATIVE_METHOD_BIND, true);
	}
}

static void copy_property(char *to, size_t size, const char *name)
{
	char *value = NULL;
	FUNCTION(agent.jvmti, JVMTI_GET_PROPERTY, property_function)(agent.jvmti, name, &value);
	copy_text(to, size, value);
	consume_equal(value, "");
}

static void copy_main_class(char to[static AGENT_TEXT_SIZE])
{
	char command[AGENT_TEXT_SIZE], class_path[AGENT_TEXT_SIZE];
	copy_property(command, sizeof(command), "sun.java.command");
	copy_property(class_path, sizeof(class_path), "java.class.path");
	copy_text(to, main_class_length(command, class_path) + 1, command);
}

static void admit_for_good(long pid)
{
	agent.standing_tracer = pid;
	system_admit(pid);
}

int32_t Agent_OnLoad(interface vm, const char *options, void *reserved)
{
	(void)reserved;
	if (agent.jvmti) // under two runs at once, the inner one comes first
		return 0;
	admit_for_good(system_own_pid());
	if (!options || !options[0] || options[1] != ':')
		return 0;
	// Nobody listens when a build daemon has kept the options of a run that is over.
	agent.greeting = system_connect(options + 2);
	if (agent.greeting < 0 ||
	    FUNCTION(vm, VM_GET_ENV, get_env_function)(vm, &agent.jvmti, JVMTI_VERSION_1_1))
		return 0;
	agent.kinds = (unsigned)(options[0] - 'a');
	copy_text(agent.socket, sizeof(agent.socket), options + 2);
	admit_for_good(system_peer(agent.greeting));
	struct agent_message hello = { MESSAGE_HELLO };
	copy_main_class(hello.text);
	copy_property(hello.release, sizeof(hello.release), "java.vm.version");
	system_send(agent.greeting, &hello, sizeof(hello));
	listen_to_vm();
	return 0;
}

int32_t Agent_OnAttach(interface vm, const char *options, void *reserved)
{
	(void)reserved;
	char prefix[sizeof(SAMPLING_OPTION)];
	copy_text(prefix, sizeof(prefix), options);
	if (same_text(prefix, SAMPLING_OPTION)) {
		session_start(vm, options + sizeof(prefix) - 1);
		return 0;
	}
	long pid = parse_pid(options);
	system_admit(pid ? pid : agent.standing_tracer);
	return 0;
}
