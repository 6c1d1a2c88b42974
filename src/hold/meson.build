core_sources += files(
  'core.c', 'fork/child.c', 'fork/fork.c', 'fork/guards.c', 'freeze.c', 'halt/catch.c',
  'halt/condition.c', 'halt/halt.c', 'halt/handler.c', 'halt/listener.c', 'hold.c', 'ptrace/bpf.c',
  'ptrace/seccomp.c', 'ptrace/stub.c', 'ptrace/threads.c', 'ptrace/tracee.c',
)
