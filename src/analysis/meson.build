core_sources += files(
  'graph/collections.c', 'graph/graph.c', 'graph/texts.c', 'graph/values.c', 'load/anchors.c',
  'load/catalog.c', 'load/link.c', 'load/load.c', 'load/shallow.c', 'passes/buffers.c',
  'passes/chains.c', 'passes/dominators.c', 'passes/holders.c', 'passes/loaders.c',
  'passes/picture.c', 'passes/reach.c', 'passes/shapes.c',
  'passes/suspects.c', 'passes/totals.c', 'passes/ways.c',
)
