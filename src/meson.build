core_sources = files(
  'base/bitmap.c', 'base/buffer.c', 'base/child.c', 'base/error.c', 'base/escape.c',
  'base/index_map.c', 'base/input.c', 'base/json.c', 'base/names.c', 'base/pages.c',
  'base/phrase.c', 'base/text.c', 'base/unicode.c', 'base/vector.c', 'base/workers.c',
  'target/access.c', 'target/agent_file.c', 'target/attach.c', 'target/cache.c',
  'target/cgroup.c', 'target/core.c', 'target/core_memory.c', 'target/exports.c',
  'target/headroom.c', 'target/library.c', 'target/maps.c', 'target/memory.c', 'target/paths.c',
  'target/process.c', 'target/scratch.c',
  'output/name.c', 'output/output.c', 'output/spool.c',
  'gzip/huffman.c', 'gzip/member.c', 'gzip/reader.c', 'gzip/strided.c', 'gzip/tokens.c',
  'gzip/writer.c',
  'hprof/foreign.c', 'hprof/read.c', 'hprof/sizes.c', 'hprof/write.c',
  'hotspot/bytecodes.c', 'hotspot/class_edges.c', 'hotspot/classes.c', 'hotspot/code.c',
  'hotspot/describe.c', 'hotspot/entries.c', 'hotspot/fields.c', 'hotspot/flow.c',
  'hotspot/handles.c', 'hotspot/heap.c', 'hotspot/hook.c', 'hotspot/methods.c',
  'hotspot/objects.c', 'hotspot/perf_data.c', 'hotspot/pool.c', 'hotspot/reader.c',
  'hotspot/roots.c', 'hotspot/safepoint.c', 'hotspot/scopes.c', 'hotspot/spaces.c',
  'hotspot/storages.c', 'hotspot/threads.c', 'hotspot/vm.c', 'hotspot/vm_core.c',
  'hotspot/walk.c', 'hotspot/walk_compiled.c', 'hotspot/walk_globals.c',
  'hotspot/walk_interpreted.c', 'hotspot/walk_loom.c', 'hotspot/walk_monitors.c',
  'hotspot/walk_running.c', 'hotspot/walk_stack.c',
  'snapshot/bpf.c', 'snapshot/catch.c', 'snapshot/fork.c', 'snapshot/freeze.c',
  'snapshot/guards.c', 'snapshot/seccomp.c', 'snapshot/snapshot.c', 'snapshot/strategy.c',
  'snapshot/tracee.c',
  'dump/admission.c', 'dump/citations.c', 'dump/dump.c', 'dump/encoder.c', 'dump/from_core.c',
  'dump/from_jvm.c', 'dump/from_outside.c', 'dump/gather.c', 'dump/image.c', 'dump/marks.c',
  'dump/plan.c', 'dump/prelude.c', 'dump/records.c', 'dump/redact_file.c', 'dump/redact_image.c',
  'dump/redact_policy.c', 'dump/route.c', 'dump/sizes.c', 'dump/staging.c', 'dump/task.c',
  'dump/trace.c', 'dump/transcode.c', 'dump/verify.c',
  'analysis/anchors.c', 'analysis/catalog.c', 'analysis/chains.c', 'analysis/dominators.c',
  'analysis/graph.c', 'analysis/link.c', 'analysis/load.c', 'analysis/picture.c',
  'analysis/reach.c', 'analysis/shallow.c', 'analysis/suspects.c', 'analysis/texts.c',
  'analysis/totals.c',
  'report/chain_words.c', 'report/document.c', 'report/page.c', 'report/render.c',
  'report/render_json.c', 'report/report.c', 'report/threads.c', 'report/view.c',
  'leaks/jfr.c', 'leaks/jfr_metadata.c', 'leaks/leaks.c', 'leaks/ranking.c', 'leaks/recording.c',
  'leaks/render.c', 'leaks/sampler.c', 'leaks/sampling.c',
  'supervise/channel.c', 'supervise/launch.c', 'supervise/roster.c', 'supervise/self_dump.c',
  'supervise/supervise.c',
)
cli_sources = files(
  'cli/choices.c', 'cli/command_check.c', 'cli/command_dump.c', 'cli/command_leaks.c',
  'cli/command_report.c', 'cli/command_run.c', 'cli/main.c', 'cli/messages.c', 'cli/options.c',
  'cli/progress.c', 'cli/reporting.c', 'cli/signals.c', 'cli/summary.c', 'cli/values.c',
)

if host_machine.cpu_family() == 'x86_64'
  core_sources += files('hotspot/arch/x86_64.c', 'snapshot/arch/x86_64.c',
                        'snapshot/arch/x86_64_stub.S')
else
  core_sources += files('hotspot/arch/unknown.c', 'snapshot/arch/unknown.c')
endif

subdir('agent')

page_parts = custom_target('page-parts', output: 'page_parts.o',
  input: ['report/page_parts.S', 'report/page.css', 'report/page.js'],
  command: [cc.cmd_array(), '-DSTYLE_PATH="@INPUT1@"', '-DSCRIPT_PATH="@INPUT2@"', '-c',
            '@INPUT0@', '-o', '@OUTPUT@'])

static = get_option('static')
choice = get_option('deflate')
deflate = dependency(choice == 'zlib' ? '' : 'libdeflate', required: choice == 'libdeflate',
                     static: static)
if deflate.found()
  core_sources += files('gzip/deflate_libdeflate.c')
else
  core_sources += files('gzip/deflate_zlib.c')
endif

libraries = [deflate, dependency('zlib', static: static), dependency('libelf', static: static),
             dependency('threads'), cc.find_library('m')]
core = declare_dependency(
  link_with: static_library('core', core_sources, agent_object, page_parts,
                            dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries)
