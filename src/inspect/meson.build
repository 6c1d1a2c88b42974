core_sources += files(
  'answer.c', 'inspection.c', 'other_ways.c', 'question.c', 'render.c', 'render_json.c', 'stacks.c',
  'subtypes.c',
)
