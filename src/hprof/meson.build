core_sources += files(
  'account.c', 'facts.c', 'file.c', 'foreign.c', 'notes.c', 'parts.c', 'read.c', 'regroup.c',
  'source.c', 'write.c',
)
