// System calls without libc, so that one file loads into JVMs on glibc and on musl.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/protocol.h"

long system_own_pid(void);
void system_sleep_briefly(void);
_Noreturn void system_exit(void);

// Under Yama, lets this process and its descendants trace us.
void system_admit(long pid);

// Gives the connection, or -1.
int system_connect(const char *path);
long system_peer(int connection);
void system_send(int connection, const struct agent_message *message);

// Waits until the other side closes, and closes ours.
void system_await_close(int connection);

// Cuts what does not fit. `from` may be NULL.
void copy_text(char *to, size_t size, const char *from);
bool same_text(const char *a, const char *b);
long parse_pid(const char *text);
void *memset(void *to, int value, size_t size);
