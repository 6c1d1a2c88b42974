cli_sources = files(
  'choices.c', 'clashes.c', 'command_check.c', 'command_diff.c', 'command_dump.c',
  'command_inspect.c', 'command_leaks.c', 'command_report.c', 'command_run.c', 'command_watch.c',
  'commands.c', 'flags.c', 'heaps.c', 'help.c', 'incidents.c', 'jvms.c', 'main.c', 'messages.c',
  'options.c', 'parse.c', 'progress.c', 'reporting.c', 'signals.c', 'summary.c', 'values.c',
  'watching.c',
)
