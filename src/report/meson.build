core_sources += files(
  'causes/backlog.c', 'causes/buffers.c', 'causes/cause.c', 'causes/finalizers.c',
  'causes/humongous.c', 'causes/loaders.c', 'causes/soft_references.c', 'causes/threads.c',
  'chain_words.c', 'diagnosis.c', 'document.c', 'heap_file.c', 'holders.c', 'opening.c', 'origin.c',
  'owners.c', 'picture.c', 'render.c', 'render_json.c', 'report.c', 'suspects.c', 'threads.c',
  'values.c', 'view.c', 'waste.c', 'waste_words.c',
)
