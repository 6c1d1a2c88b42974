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
	static const char *const libraries[] = {
		"clojure.",    "com.fasterxml.",    "com.github.benmanes.",
		"com.google.", "groovy.",	    "io.grpc.",
		"io.netty.",   "it.unimi.",	    "jakarta.",
		"junit.",      "kotlin.",	    "net.bytebuddy.",
		"org.apache.", "org.codehaus.",	    "org.eclipse.",
		"org.gradle.", "org.h2.",	    "org.hibernate.",
		"org.junit.",  "org.sparkproject.", "org.springframework.",
		"py4j.",       "reactor.",	    "scala.",
		NULL
	};
	// Tomcat compiles an application's pages into that package.
	return text_starts_with(class, "org.apache.jsp.") ||
	       (!is_of_jdk(class) && !is_in(class, libraries));
}

bool is_lambda(const char *class)
{
	return strstr(class, "$$Lambda") != NULL;
}

void append_member(struct buffer *class, const char *field)
{
	const char *mark = strstr(field, "$$");
	if (class->size > 1 && class->bytes[class->size - 1] == '$')
		class->size--;
	buffer_printf(class, ".%s", mark && mark > field && mark[2] ? mark + 2 : field);
}
