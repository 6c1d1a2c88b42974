core_sources += files(
  'detours.c', 'diff.c', 'holdings.c', 'links.c', 'native.c', 'precedence.c', 'render.c',
  'sharing.c',
)
