core_sources += files(
  'batch.c', 'huffman.c', 'member.c', 'reader.c', 'strided.c', 'tokens.c', 'writer.c',
)
