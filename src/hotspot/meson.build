core_sources += files(
  'bytecodes.c', 'class_edges.c', 'classes.c', 'code.c', 'describe.c', 'entries.c', 'extent.c',
  'fields.c', 'flow.c', 'handles.c', 'heap.c', 'hook.c', 'methods.c', 'objects.c', 'perf_data.c',
  'pool.c', 'reader.c', 'roots.c', 'safepoint.c', 'scopes.c', 'spaces.c', 'storages.c', 'threads.c',
  'vm.c', 'vm_core.c', 'walk.c', 'walk_compiled.c', 'walk_globals.c', 'walk_interpreted.c',
  'walk_loom.c', 'walk_monitors.c', 'walk_running.c', 'walk_stack.c',
)
