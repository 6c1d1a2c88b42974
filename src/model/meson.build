core_sources += files('origin.c', 'thread_name.c', 'thread_words.c')
