core_sources += files(
  'adoption.c', 'alarm.c', 'census_child.c', 'counters.c', 'errand.c', 'live_size.c',
  'memory_growth.c', 'probe.c', 'search.c', 'watch.c', 'watchlist.c',
)
