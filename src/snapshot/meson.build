core_sources += files(
  'bpf.c', 'catch.c', 'fork.c', 'freeze.c', 'guards.c', 'handler.c', 'listener.c', 'seccomp.c',
  'snapshot.c', 'strategy.c', 'stub.c', 'tracee.c',
)
