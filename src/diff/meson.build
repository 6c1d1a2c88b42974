core_sources += files('diff.c', 'holdings.c', 'render.c')
