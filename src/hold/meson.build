core_sources += files(
  'arch/registers.c', 'arch/stub_calls.c', 'core.c', 'fork/calls.c', 'fork/child.c', 'fork/fork.c',
  'fork/fuse.c', 'fork/fuses.c', 'fork/gauge.c', 'fork/guards.c', 'fork/huge_pages.c',
  'fork/keeper.c', 'fork/lease.c', 'fork/plan.c', 'fork/preparation.c', 'fork/spill.c',
  'fork/twin.c', 'fork/unsharing.c', 'freeze.c', 'halt/catch.c', 'halt/condition.c', 'halt/halt.c',
  'halt/handler.c', 'halt/listener.c', 'hold.c', 'kill_timer.c', 'protect/audit.c',
  'protect/drain.c', 'protect/ledger.c', 'protect/protect.c', 'protect/saver.c',
  'protect/serving.c', 'protect/userfault.c', 'ptrace/bpf.c', 'ptrace/seccomp.c', 'ptrace/stub.c',
  'ptrace/threads.c', 'ptrace/tracee.c', 'ptrace/watchdog.c',
)
