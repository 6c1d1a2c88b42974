core_sources += files(
  'jfr.c', 'jfr_metadata.c', 'leaks.c', 'ranking.c', 'recording.c', 'render.c', 'sampler.c',
  'sampling.c',
)
