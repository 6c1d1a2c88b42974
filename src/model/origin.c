#include "model/origin.h"

#include "base/text.h"

static bool is_in(const char *class, const char *const *packages)
{
	for (; *packages; packages++)
		if (text_starts_with(class, *packages))
			return true;
	return false;
}

bool is_of_jdk(const char *class)
{
	static const char *const packages[] = {
		"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL
	};
	return is_in(class, packages);
}

bool is_of_application(const char *class)
{
	static const char *const libraries[] = { "com.fasterxml.",
						 "com.google.",
						 "groovy.",
						 "io.grpc.",
						 "io.netty.",
						 "jakarta.",
						 "kotlin.",
						 "net.bytebuddy.",
						 "org.apache.",
						 "org.codehaus.",
						 "org.eclipse.",
						 "org.h2.",
						 "org.hibernate.",
						 "org.springframework.",
						 "reactor.",
						 "scala.",
						 NULL };
	return !is_of_jdk(class) && !is_in(class, libraries);
}
