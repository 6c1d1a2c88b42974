core_sources += files(
  'fork/child.c', 'fork/guards.c', 'halt/catch.c', 'halt/condition.c', 'halt/halt.c',
  'halt/handler.c', 'halt/listener.c', 'ptrace/bpf.c', 'ptrace/seccomp.c', 'ptrace/stub.c',
  'ptrace/threads.c', 'ptrace/tracee.c',
)
