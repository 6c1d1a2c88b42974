core_sources = files(
  'base/bitmap.c', 'base/buffer.c', 'base/error.c', 'base/escape.c', 'base/index_map.c',
  'base/names.c', 'base/text.c', 'base/vector.c', 'base/workers.c',
  'target/access.c', 'target/attach.c', 'target/cache.c', 'target/cgroup.c', 'target/library.c',
  'target/maps.c', 'target/memory.c', 'target/process.c',
  'output/name.c', 'output/output.c',
  'gzip/member.c', 'gzip/writer.c',
  'hprof/write.c',
  'hotspot/bytecodes.c', 'hotspot/class_edges.c', 'hotspot/classes.c', 'hotspot/code.c',
  'hotspot/entries.c', 'hotspot/fields.c', 'hotspot/flow.c', 'hotspot/handles.c',
  'hotspot/heap.c', 'hotspot/methods.c', 'hotspot/objects.c', 'hotspot/pool.c',
  'hotspot/reader.c', 'hotspot/roots.c', 'hotspot/safepoint.c', 'hotspot/scopes.c',
  'hotspot/storages.c', 'hotspot/vm.c', 'hotspot/walk.c', 'hotspot/walk_compiled.c',
  'hotspot/walk_interpreted.c', 'hotspot/walk_stack.c',
  'snapshot/bpf.c', 'snapshot/catch.c', 'snapshot/fork.c', 'snapshot/freeze.c',
  'snapshot/guards.c', 'snapshot/seccomp.c', 'snapshot/snapshot.c', 'snapshot/tracee.c',
  'dump/dump.c', 'dump/encoder.c', 'dump/image.c', 'dump/marks.c', 'dump/plan.c',
  'dump/prelude.c', 'dump/records.c',
)
cli_sources = files(
  'cli/command_dump.c', 'cli/main.c', 'cli/messages.c', 'cli/options.c', 'cli/progress.c',
  'cli/signals.c', 'cli/values.c',
)

if host_machine.cpu_family() != 'x86_64'
  error('heapdump reads JVMs on x86-64 only')
endif
core_sources += files('hotspot/arch/x86_64.c', 'snapshot/arch/x86_64.c',
                      'snapshot/arch/x86_64_stub.S')

choice = get_option('deflate')
deflate = dependency(choice == 'zlib' ? '' : 'libdeflate', required: choice == 'libdeflate')
if deflate.found()
  core_sources += files('gzip/deflate_libdeflate.c')
else
  deflate = dependency('zlib')
  core_sources += files('gzip/deflate_zlib.c')
endif

libraries = [deflate, dependency('libelf'), dependency('threads')]
core = declare_dependency(
  link_with: static_library('core', core_sources, dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries)
