core_sources += files(
  'arch/colouring.c', 'arch/cpu.c', 'arch/frames.c', 'classes/class_edges.c',
  'classes/class_reader.c', 'classes/classes.c', 'classes/fields.c', 'classes/methods.c',
  'classes/objects.c', 'classes/pool.c', 'classes/supertypes.c', 'code/bytecodes.c', 'code/code.c',
  'code/flow.c', 'code/scopes.c', 'gc/backing.c', 'gc/calm.c', 'gc/collectors.c', 'gc/colours.c', 'gc/heap.c',
  'gc/moves.c', 'gc/pausing.c', 'gc/shenandoah.c', 'gc/spaces.c', 'gc/young.c', 'gc/zgc.c',
  'gc/zgc_references.c', 'roots/handles.c', 'roots/monitors.c', 'roots/roots.c', 'roots/storages.c',
  'roots/walk_globals.c', 'roots/walk_monitors.c', 'stacks/threads.c', 'stacks/walk.c',
  'stacks/walk_compiled.c', 'stacks/walk_interpreted.c', 'stacks/walk_loom.c',
  'stacks/walk_running.c', 'stacks/walk_stack.c', 'vm/describe.c', 'vm/extent.c', 'vm/hook.c',
  'vm/layout.c', 'vm/perf_data.c', 'vm/reader.c', 'vm/resolve.c', 'vm/safepoint.c', 'vm/vm.c',
  'vm/vm_core.c', 'vm/vm_guess.c', 'vm/vm_live.c',
)
