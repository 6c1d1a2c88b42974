core_sources += files(
  'account.c', 'chain_words.c', 'document.c', 'heap_file.c', 'holders.c', 'nearest.c', 'owners.c',
  'pattern.c', 'threads.c', 'values.c', 'view.c',
)
