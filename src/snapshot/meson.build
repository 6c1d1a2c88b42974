core_sources += files(
  'bpf.c', 'catch.c', 'fork.c', 'freeze.c', 'guards.c', 'seccomp.c', 'snapshot.c', 'strategy.c',
  'tracee.c',
)
