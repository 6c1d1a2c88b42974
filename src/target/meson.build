core_sources += files(
  'access.c', 'agent_file.c', 'attach.c', 'cache.c', 'cgroup.c', 'core.c', 'core_memory.c',
  'direct_io.c', 'exports.c', 'headroom.c', 'library.c', 'maps.c', 'memory.c', 'paths.c',
  'process.c', 'scratch.c', 'trigger.c', 'turn.c',
)
