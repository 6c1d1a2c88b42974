core_sources += files('counters.c', 'probe.c', 'watchlist.c')
