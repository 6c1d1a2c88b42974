// Constants for the stub, as plain numbers that the assembler can read. C checks them.
#pragma once

#define RED_ZONE_SIZE 128 // on x86-64
#define KERNEL_SIGSET_SIZE 8
#define KERNEL_SIGACTION_SIZE 32 // the handler comes first
#define STUB_SIG_SETMASK 2
#define STUB_HELPER_FLAGS 0x50f00 // a thread
#define STUB_CHILD_FLAGS 0x400	  // CLONE_FILES, and no SIGCHLD for the JVM to see
#define STUB_WAIT_ALL 0x40000000
#define STUB_CLOSE_UNSHARE 2
