#include "agent/properties.h"

#include "agent/system.h"

#define LIBRARY_PATH "sun.boot.library.path"
#define LIBRARY_PATH_SIZE 4096
#define STRING "Ljava/lang/String;"
#define LOCAL_REFERENCES 8

// System.getProperty, or with a `value` setProperty. Copies the old value to `to`.
static void call_system(interface jni, const char *name, const char *value, char *to, size_t size)
{
	object_function new_string = FUNCTION(jni, JNI_NEW_STRING, object_function);
	void *class = FUNCTION(jni, JNI_FIND_CLASS, object_function)(jni, "java/lang/System");
	void *method = class ? FUNCTION(jni, JNI_GET_STATIC_METHOD, member_function)(
				       jni, class, value ? "setProperty" : "getProperty",
				       value ? "(" STRING STRING ")" STRING : "(" STRING ")" STRING)
			     : NULL;
	void *arguments[2] = { method ? new_string(jni, name) : NULL };
	if (!arguments[0] || (value && !(arguments[1] = new_string(jni, value))))
		return;
	void *old = FUNCTION(jni, JNI_CALL_STATIC_OBJECT, new_object_function)(jni, class, method,
									       arguments);
	FUNCTION(jni, JNI_EXCEPTION_CLEAR, plain_function)(jni);
	const char *text =
		old ? FUNCTION(jni, JNI_GET_STRING_TEXT, text_function)(jni, old, NULL) : NULL;
	copy_text(to, size, text);
	if (text)
		FUNCTION(jni, JNI_RELEASE_STRING_TEXT, text_function)(jni, old, text);
}

static void exchange(interface jni, const char *name, const char *value, char *to, size_t size)
{
	*to = 0;
	if (!FUNCTION(jni, JNI_PUSH_FRAME, number_function)(jni, LOCAL_REFERENCES)) {
		call_system(jni, name, value, to, size);
		FUNCTION(jni, JNI_POP_FRAME, object_function)(jni, NULL);
	}
	FUNCTION(jni, JNI_EXCEPTION_CLEAR, plain_function)(jni);
}

void properties_get(struct properties from, const char *name, char *to, size_t size)
{
	if (from.jni) {
		exchange(from.jni, name, NULL, to, size);
		return;
	}
	char *value = NULL;
	FUNCTION(from.jvmti, JVMTI_GET_PROPERTY, property_function)(from.jvmti, name, &value);
	copy_text(to, size, value);
	jvmti_free(from.jvmti, value);
}

// The end of the list's first entry if that is the directory of `file`, or NULL.
static const char *skip_directory_of(const char *file, const char *list)
{
	for (; *list && *list != ':'; list++)
		if (*list != *file++)
			return NULL;
	if (*file++ != '/')
		return NULL;
	while (*file && *file != '/')
		file++;
	return *file ? NULL : list;
}

void properties_restore_library_path(struct properties of, const char *socket)
{
	char list[LIBRARY_PATH_SIZE], old;
	list[sizeof(list) - 2] = 0;
	properties_get(of, LIBRARY_PATH, list, sizeof(list));
	if (list[sizeof(list) - 2]) // it may have been cut
		return;
	char *at = list;
	const char *rest = NULL;
	while (*at && !(*at == ':' && (rest = skip_directory_of(socket, at + 1))))
		at++;
	if (!rest)
		return;
	copy_text(at, sizeof(list) - (size_t)(at - list), rest);
	if (of.jni)
		exchange(of.jni, LIBRARY_PATH, list, &old, sizeof(old));
	else
		FUNCTION(of.jvmti, JVMTI_SET_PROPERTY, text_function)(of.jvmti, LIBRARY_PATH, list);
}
