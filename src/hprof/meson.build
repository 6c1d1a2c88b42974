core_sources += files(
  'facts.c', 'file.c', 'foreign.c', 'parts.c', 'read.c', 'regroup.c', 'sizes.c', 'source.c', 'write.c',
)
