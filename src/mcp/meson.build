jansson = dependency('jansson', version: '>= 2.11', required: get_option('mcp'),
                     static: get_option('static'))
core_sources += jansson.found() ? files('server.c', 'shelf.c', 'tools.c') : files('server_none.c')
