core_sources += files(
  'channel.c', 'late_dump.c', 'launch.c', 'openj9.c', 'roster.c', 'self_dump.c', 'supervise.c',
  'variables.c',
)
