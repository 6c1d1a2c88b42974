core_sources += files(
  'anchors.c', 'catalog.c', 'chains.c', 'dominators.c', 'graph.c', 'link.c', 'load.c', 'picture.c',
  'reach.c', 'shallow.c', 'suspects.c', 'texts.c', 'totals.c',
)
