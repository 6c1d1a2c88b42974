core_sources += files(
  'claim.c', 'graph/collections.c', 'graph/entries.c', 'graph/fields.c', 'graph/graph.c',
  'graph/id_index.c', 'graph/library_collections.c', 'graph/literals.c', 'graph/ranks.c',
  'graph/referrers.c', 'graph/texts.c', 'graph/value_store.c', 'graph/values.c',
  'index/checked_map.c', 'index/contents.c', 'index/directory.c', 'index/identity.c',
  'index/part.c', 'index/saved_index.c', 'index/transfer.c', 'load/anchors.c', 'load/catalog.c',
  'load/digests.c', 'load/link.c', 'load/load.c', 'load/origins.c', 'load/segments.c',
  'load/shallow.c', 'open_heap.c', 'outside/buffers.c', 'outside/fronts.c', 'passes/chains.c',
  'passes/cuts.c', 'passes/dominators.c', 'passes/duplicates.c', 'passes/histogram.c',
  'passes/holders.c', 'passes/loaders.c', 'passes/picture.c', 'passes/reach.c', 'passes/shapes.c',
  'passes/suspects.c', 'passes/totals.c', 'passes/waste.c', 'passes/ways.c',
)
