core_sources += files(
  'huffman.c', 'member.c', 'reader.c', 'strided.c', 'tokens.c', 'writer.c',
)
