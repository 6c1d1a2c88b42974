core_sources += files(
  'chain_words.c', 'document.c', 'page.c', 'render.c', 'render_json.c', 'report.c', 'threads.c',
  'view.c',
)
