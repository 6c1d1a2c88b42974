sqlite = dependency('sqlite3', version: '>= 3.31', required: get_option('query'),
                    static: get_option('static'))
if sqlite.found()
  core_sources += files('cells.c', 'functions.c', 'graph_tables.c', 'object_tables.c', 'query.c',
                        'results.c', 'table.c', 'thread_tables.c')
else
  core_sources += files('query_none.c')
endif
