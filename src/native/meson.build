core_sources += files(
  'arenas.c', 'blocks.c', 'closure.c', 'libraries.c', 'native.c', 'owners.c', 'reservations.c',
  'residence.c', 'split.c', 'stacks.c', 'tally.c', 'totals.c', 'walk.c',
)
