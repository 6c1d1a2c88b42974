"""src/agent/jvmti.h numbers the JDK's interfaces by hand. A JDK's own headers must agree."""
import re
import subprocess

from support.paths import PROJECT

HEADER = PROJECT / "src/agent/jvmti.h"
TABLES = {"VM": "JNIInvokeInterface_", "JNI": "JNINativeInterface_", "JVMTI": "jvmtiInterface_1_"}
SLOTS = {
    "VM_GET_ENV": "GetEnv", "JNI_FIND_CLASS": "FindClass", "JNI_EXCEPTION_CLEAR": "ExceptionClear",
    "JNI_PUSH_FRAME": "PushLocalFrame", "JNI_POP_FRAME": "PopLocalFrame",
    "JNI_NEW_GLOBAL_REF": "NewGlobalRef", "JNI_DELETE_GLOBAL_REF": "DeleteGlobalRef",
    "JNI_DELETE_LOCAL_REF": "DeleteLocalRef", "JNI_IS_SAME_OBJECT": "IsSameObject",
    "JNI_NEW_LOCAL_REF": "NewLocalRef", "JNI_NEW_OBJECT": "NewObjectA",
    "JNI_GET_OBJECT_CLASS": "GetObjectClass",
    "JNI_IS_INSTANCE_OF": "IsInstanceOf", "JNI_GET_METHOD": "GetMethodID",
    "JNI_GET_FIELD": "GetFieldID", "JNI_GET_LONG_FIELD": "GetLongField",
    "JNI_GET_STATIC_METHOD": "GetStaticMethodID",
    "JNI_CALL_STATIC_OBJECT": "CallStaticObjectMethodA", "JNI_NEW_STRING": "NewStringUTF",
    "JNI_GET_STRING_TEXT": "GetStringUTFChars", "JNI_RELEASE_STRING_TEXT": "ReleaseStringUTFChars",
    "JNI_GET_ARRAY_LENGTH": "GetArrayLength", "JNI_UNREGISTER_NATIVES": "UnregisterNatives",
    "JNI_NEW_WEAK_REF": "NewWeakGlobalRef", "JNI_DELETE_WEAK_REF": "DeleteWeakGlobalRef",
    "JVMTI_SET_EVENT_MODE": "SetEventNotificationMode", "JVMTI_GET_ALL_THREADS": "GetAllThreads",
    "JVMTI_GET_THREAD_INFO": "GetThreadInfo", "JVMTI_RUN_THREAD": "RunAgentThread",
    "JVMTI_GET_GROUP_INFO": "GetThreadGroupInfo", "JVMTI_ALLOCATE": "Allocate",
    "JVMTI_DEALLOCATE": "Deallocate", "JVMTI_GET_CLASS_SIGNATURE": "GetClassSignature",
    "JVMTI_GET_SOURCE_FILE": "GetSourceFileName", "JVMTI_IS_ARRAY_CLASS": "IsArrayClass",
    "JVMTI_GET_HASH_CODE": "GetObjectHashCode", "JVMTI_GET_METHOD_NAME": "GetMethodName",
    "JVMTI_GET_METHOD_CLASS": "GetMethodDeclaringClass",
    "JVMTI_GET_METHOD_MODIFIERS": "GetMethodModifiers", "JVMTI_GET_LINES": "GetLineNumberTable",
    "JVMTI_GET_STACK_TRACE": "GetStackTrace", "JVMTI_FORCE_COLLECTION": "ForceGarbageCollection",
    "JVMTI_SET_CALLBACKS": "SetEventCallbacks", "JVMTI_GET_PROPERTY": "GetSystemProperty",
    "JVMTI_SET_PROPERTY": "SetSystemProperty", "JVMTI_ADD_CAPABILITIES": "AddCapabilities",
    "JVMTI_RELINQUISH_CAPABILITIES": "RelinquishCapabilities",
    "JVMTI_SET_INTERVAL": "SetHeapSamplingInterval",
}
CONSTANTS = {
    "JNI_VERSION_1_6": "JNI_VERSION_1_6", "JVMTI_VERSION_1_1": "JVMTI_VERSION_1_1",
    "JVMTI_VERSION_11": "JVMTI_VERSION_11", "EVENT_VM_INIT": "JVMTI_EVENT_VM_INIT",
    "EVENT_THREAD_START": "JVMTI_EVENT_THREAD_START",
    "EVENT_NATIVE_METHOD_BIND": "JVMTI_EVENT_NATIVE_METHOD_BIND",
    "EVENT_RESOURCE_EXHAUSTED": "JVMTI_EVENT_RESOURCE_EXHAUSTED",
    "EVENT_COLLECTION_FINISH": "JVMTI_EVENT_GARBAGE_COLLECTION_FINISH",
    "EVENT_SAMPLED_ALLOCATION": "JVMTI_EVENT_SAMPLED_OBJECT_ALLOC",
    "EXHAUSTED_HEAP": "JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP",
    "EXHAUSTED_THREADS": "JVMTI_RESOURCE_EXHAUSTED_THREADS",
}
CAPABILITIES = {
    "CAN_GET_SOURCE_FILES": "can_get_source_file_name", "CAN_GET_LINES": "can_get_line_numbers",
    "CAN_SEE_NATIVE_BINDS": "can_generate_native_method_bind_events",
    "CAN_SEE_COLLECTIONS": "can_generate_garbage_collection_events",
    "CAN_SEE_HEAP_EXHAUSTION": "can_generate_resource_exhaustion_heap_events",
    "CAN_SEE_THREAD_EXHAUSTION": "can_generate_resource_exhaustion_threads_events",
    "CAN_SAMPLE_ALLOCATIONS": "can_generate_sampled_object_alloc_events",
}
# Each with its fields: ours, then the JDK's.
STRUCTURES = {
    ("jvmti_frame", "jvmtiFrameInfo"): {"method": "method", "location": "location"},
    ("jvmti_line", "jvmtiLineNumberEntry"): {"start": "start_location", "line": "line_number"},
    ("jvmti_thread", "jvmtiThreadInfo"): {
        "name": "name", "priority": "priority", "is_daemon": "is_daemon", "group": "thread_group",
        "loader": "context_class_loader"},
    ("jvmti_group", "jvmtiThreadGroupInfo"): {
        "parent": "parent", "name": "name", "max_priority": "max_priority",
        "is_daemon": "is_daemon"},
}


def expressions():
    """By our name: an expression for our header, and one for the JDK's."""
    pairs = {name: (name, f"offsetof(struct {TABLES[name.split('_')[0]]}, {slot}) / sizeof(void *)")
             for name, slot in SLOTS.items()}
    pairs |= {name: (name, theirs) for name, theirs in CONSTANTS.items()}
    pairs |= {name: (name, f"__builtin_ctzll(((union {{ jvmtiCapabilities all; uint64_t bits; }})"
                           f"{{ .all.{field} = 1 }}).bits)")
              for name, field in CAPABILITIES.items()}
    for (ours, theirs), fields in STRUCTURES.items():
        pairs[ours] = f"sizeof(struct {ours})", f"sizeof({theirs})"
        pairs |= {f"{ours}.{field}": (f"offsetof(struct {ours}, {field})",
                                      f"offsetof({theirs}, {other})")
                  for field, other in fields.items()}
    return pairs


def evaluate(directory, header, side, *flags):
    prints = "".join(f'printf("{name} %ld\\n", (long)({pair[side]}));'
                     for name, pair in expressions().items())
    source = f'#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include "{header}"\n'
    subprocess.run(["cc", "-x", "c", "-", "-o", directory / "values", *flags], check=True,
                   text=True, input=f"{source}int main(void) {{ {prints} }}")
    return subprocess.run([directory / "values"], check=True, capture_output=True, text=True).stdout


def test_every_number_is_the_jdks(programs, tmp_path):
    assert evaluate(tmp_path, HEADER, 0).splitlines() == evaluate(
        tmp_path, "jvmti.h", 1, *programs.jdk.include_flags).splitlines()


def test_none_is_left_out_of_that():
    found = re.findall(r"^\t([A-Z]\w+) = |^#define (\w+) 0x|^struct (\w+) \{", HEADER.read_text(),
                       re.MULTILINE)
    assert {"".join(groups) for groups in found} == {
        name for name in expressions() if "." not in name}
