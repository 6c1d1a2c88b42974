core_sources += files(
  'graph/graph.c', 'graph/texts.c', 'load/anchors.c', 'load/catalog.c', 'load/link.c',
  'load/load.c', 'load/shallow.c', 'passes/chains.c', 'passes/dominators.c', 'passes/picture.c',
  'passes/reach.c', 'passes/suspects.c', 'passes/totals.c',
)
