// A program that embeds a JVM, and has one habit that the java launcher lacks.
// usage: embedder HABIT LIBJVM java OPTION... -cp DIRECTORY MAIN ARGUMENT...
#include <dlfcn.h>
#include <err.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_OPTIONS 32

static JavaVM *vm;
static char **program;

static void shut_down(int number)
{
	_exit(128 + number);
}

// Until its child ends, the parent of a vfork is uninterruptible, like a reader of a dead mount.
static void *get_stuck(void *unused)
{
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	if (vfork() == 0) {
		sleep(120);
		_exit(0);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	return unused;
}

static void start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, body, argument) != 0)
		errx(1, "no thread");
}

static void *run_program(void *unused)
{
	JNIEnv *jni;
	(*vm)->AttachCurrentThread(vm, (void **)&jni, NULL);
	int count = 0;
	while (program[count + 1])
		count++;
	jobjectArray arguments = (*jni)->NewObjectArray(
		jni, count, (*jni)->FindClass(jni, "java/lang/String"), NULL);
	for (int i = 0; i < count; i++)
		(*jni)->SetObjectArrayElement(jni, arguments, i,
					      (*jni)->NewStringUTF(jni, program[i + 1]));
	jclass class = (*jni)->FindClass(jni, program[0]);
	jmethodID entry = (*jni)->GetStaticMethodID(jni, class, "main", "([Ljava/lang/String;)V");
	(*jni)->CallStaticVoidMethod(jni, class, entry, arguments);
	(*jni)->ExceptionDescribe(jni);
	_exit(1);
	return unused;
}

static void *create_jvm(void *context)
{
	char **words = context, class_path[4096];
	JavaVMOption options[MAX_OPTIONS] = { { class_path, NULL } };
	JavaVMInitArgs settings = { JNI_VERSION_1_8, 1, options, JNI_FALSE };
	void *library = dlopen(words[0], RTLD_NOW | RTLD_GLOBAL);
	if (!library)
		errx(1, "%s", dlerror());
	for (words += 2; strcmp(*words, "-cp") != 0 && settings.nOptions < MAX_OPTIONS; words++)
		options[settings.nOptions++].optionString = *words;
	(void)snprintf(class_path, sizeof(class_path), "-Djava.class.path=%s", words[1]);
	program = words + 2;
	JNIEnv *jni;
	jint (*create)(JavaVM **, void **, void *) = dlsym(library, "JNI_CreateJavaVM");
	if (create(&vm, (void **)&jni, &settings) != JNI_OK)
		errx(1, "no JVM");
	(*vm)->DetachCurrentThread(vm);
	return NULL;
}

int main(int count, char **arguments)
{
	if (count < 7)
		errx(2, "too few arguments");
	const char *habit = arguments[1];
	pthread_t creator;
	if (pthread_create(&creator, NULL, create_jvm, arguments + 2) ||
	    pthread_join(creator, NULL))
		errx(1, "no thread");

	if (strcmp(habit, "ends-on-sigquit") == 0)
		(void)signal(SIGQUIT, shut_down);
	if (strcmp(habit, "ends-on-sigpipe") == 0)
		(void)signal(SIGPIPE, shut_down);
	if (strcmp(habit, "has-a-stuck-thread") == 0)
		start_thread(get_stuck, NULL);
	start_thread(run_program, NULL);
	if (strcmp(habit, "leaves-main") == 0)
		pthread_exit(NULL);
	sigset_t awaited;
	sigemptyset(&awaited);
	sigaddset(&awaited, strcmp(habit, "waits-for-sigquit") == 0 ? SIGQUIT : SIGPWR);
	pthread_sigmask(SIG_BLOCK, &awaited, NULL);
	int number;
	sigwait(&awaited, &number);
	shut_down(number);
}
