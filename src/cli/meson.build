cli_sources = files(
  'commands.c', 'commands/check.c', 'commands/diff.c', 'commands/dump.c', 'commands/index.c',
  'commands/inspect.c', 'commands/leaks.c', 'commands/mcp.c', 'commands/query.c', 'commands/report.c', 'commands/run.c',
  'commands/watch.c', 'heaps.c', 'incidents.c', 'indexes.c',
  'jvms.c', 'main.c', 'messages.c', 'options/choices.c',
  'options/clashes.c', 'options/flags.c', 'options/help.c', 'options/options.c', 'options/parse.c',
  'options/values.c', 'progress.c', 'reporting.c', 'session.c', 'signals.c', 'summary.c',
)

editor = [dependency('libedit', required: get_option('line_editing'), static: get_option('static'))]
cli_sources += files(editor[0].found() ? 'editor_libedit.c' : 'editor_none.c')
# Debian's libedit.pc leaves out what its libbsd needs.
if editor[0].found() and get_option('static')
  editor += dependency('libbsd', required: false, static: true)
endif
