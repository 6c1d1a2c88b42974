core_sources += files(
  'facts.c', 'file.c', 'foreign.c', 'parts.c', 'read.c', 'sizes.c', 'source.c', 'write.c',
)
