// The native methods of Natives.java.
#include <cstdlib>
#include <cstring>
#include <jni.h>
#include <malloc.h>
#include <sys/mman.h>

namespace shop
{
class Codec
{
	void *window = memset(malloc(20000), 1, 20000);

      public:
	virtual ~Codec() = default;
};
} // namespace shop

static void *volatile last;

#define NATIVE(type, name) extern "C" JNIEXPORT type JNICALL Java_Natives_##name

NATIVE(jlong, take)(JNIEnv *, jclass, jint size, jlong firstWord)
{
	auto *block = static_cast<jlong *>(memset(malloc(size), 1, size));
	*block = firstWord;
	return reinterpret_cast<jlong>(block);
}

NATIVE(void, release)(JNIEnv *, jclass, jlong block)
{
	free(reinterpret_cast<void *>(block));
}

NATIVE(void, forgetCodec)(JNIEnv *, jclass)
{
	last = new shop::Codec();
}

NATIVE(void, map)(JNIEnv *, jclass, jint size, jboolean writes)
{
	auto *bytes = static_cast<volatile char *>(
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	for (jint at = 0; at < size; at += 4096)
		if (writes || bytes[at])
			bytes[at] = 7;
}

NATIVE(void, poke)(JNIEnv *, jclass, jlong address, jlong value)
{
	*reinterpret_cast<jlong *>(address) = value;
}

// The first slot of the JNI table is reserved. The table is among the JVM's variables.
NATIVE(void, plantInJvm)(JNIEnv *env, jclass, jlong address)
{
	*const_cast<jlong *>(reinterpret_cast<const jlong *>(env->functions)) = address;
}

NATIVE(void, trim)(JNIEnv *, jclass)
{
	malloc_trim(0);
}

// The older call, which every version has. Its numbers are right below 2 GiB.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

NATIVE(jlong, inUse)(JNIEnv *, jclass)
{
	struct mallinfo figures = mallinfo();
	return figures.uordblks + figures.hblkhd;
}

NATIVE(jlong, kept)(JNIEnv *, jclass)
{
	return mallinfo().fordblks;
}
