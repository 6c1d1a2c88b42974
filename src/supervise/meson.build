core_sources += files(
  'channel.c', 'launch.c', 'roster.c', 'self_dump.c', 'supervise.c',
)
