core_sources += files(
  'name.c', 'output.c', 'spool.c',
)
