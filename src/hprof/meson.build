core_sources += files(
  'foreign.c', 'read.c', 'sizes.c', 'write.c',
)
