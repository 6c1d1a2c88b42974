core_sources += files(
  'channel.c', 'dumper.c', 'late_dump.c', 'later_errors.c', 'launch.c', 'openj9.c', 'roster.c',
  'self_dump.c', 'supervise.c', 'variables.c',
)
