core_sources += files(
  'channel.c', 'crossings.c', 'dumper.c', 'late_dump.c', 'later_errors.c', 'launch.c', 'misses.c',
  'places.c', 'pulse.c', 'roster.c', 'self_dump.c', 'spare_hook.c', 'supervise.c', 'supervisor.c',
  'variables.c',
)
