#include "agent/archiving.h"

#include "agent/system.h"
#include "agent/vm_tables.h"

static const char *static_dump_flag(void)
{
	// DumpSharedSpaces is a flag only up to JDK 17.
	if (vm_has_argument("-Xshare:dump") || vm_flag_is_on("DumpSharedSpaces"))
		return "-Xshare:dump";
	return same_text(vm_flag_text("AOTMode"), "create") ? "-XX:AOTMode=create" : NULL;
}

// The JVM sets some of these because of others, so the likelier cause comes first.
const char *archiving_flag(void)
{
	if (vm_flag_is_on("AutoCreateSharedArchive"))
		return "-XX:+AutoCreateSharedArchive";
	if (vm_flag_is_on("RecordDynamicDumpInfo"))
		return "-XX:+RecordDynamicDumpInfo";
	if (*vm_flag_text("ArchiveClassesAtExit") || vm_flag_is_on("DynamicDumpSharedSpaces"))
		return "-XX:ArchiveClassesAtExit";
	if (*vm_flag_text("AOTCacheOutput"))
		return "-XX:AOTCacheOutput";
	if (same_text(vm_flag_text("AOTMode"), "record"))
		return "-XX:AOTMode=record";
	return static_dump_flag();
}

bool archiving_is_all_it_does(void)
{
	return static_dump_flag();
}
