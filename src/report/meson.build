core_sources += files(
  'causes/backlog.c', 'causes/buffers.c', 'causes/cause.c', 'causes/finalizers.c',
  'causes/humongous.c', 'causes/loaders.c', 'causes/native.c', 'causes/native_words.c',
  'causes/pools.c', 'causes/sharing.c', 'causes/soft_references.c', 'causes/thread_locals.c',
  'causes/threads.c', 'causes/virtual_threads.c', 'causes/weak_maps.c', 'diagnosis.c', 'opening.c',
  'picture.c', 'render.c', 'render_json.c', 'report.c', 'suspects.c', 'variety.c', 'waste.c',
  'waste_words.c',
)
