core_sources += files(
  'attach/agent_file.c', 'attach/attach.c', 'attach/scratch.c', 'attach/trigger.c', 'elf/core.c',
  'elf/core_memory.c', 'elf/exports.c', 'elf/library.c', 'elf/symbols.c', 'memory/cache.c',
  'memory/memory.c', 'memory/pagemap.c', 'proc/access.c', 'proc/cgroup.c', 'proc/cgroup_chain.c',
  'proc/direct_io.c', 'proc/exit.c', 'proc/kernel.c', 'proc/maps.c', 'proc/paths.c',
  'proc/process.c', 'proc/spare.c', 'proc/status.c', 'proc/turn.c',
)
