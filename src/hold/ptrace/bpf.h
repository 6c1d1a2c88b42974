// Evaluates a seccomp filter, which is a classic BPF program.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

// The filter's verdict; SECCOMP_RET_KILL_PROCESS for a program that we cannot follow.
uint32_t bpf_evaluate(const struct sock_filter *program, size_t length,
		      const struct seccomp_data *call);
