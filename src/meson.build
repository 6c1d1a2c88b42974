core_sources = []
foreach folder : ['base', 'model', 'os', 'output', 'gzip', 'hprof', 'hotspot', 'native', 'hold',
                  'dump', 'analysis', 'view', 'report', 'diff', 'inspect', 'query', 'mcp',
                  'leaks', 'watch', 'supervise', 'cli']
  subdir(folder)
endforeach

cpu = host_machine.cpu_family()
core_sources += files('hold/arch' / cpu + '.c', 'hold/arch' / cpu + '_stub.S')

subdir('agent')

page_parts = custom_target('page-parts', output: 'page_parts.o',
  input: ['view/page_parts.S', 'view/page.css', 'view/page.js'],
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

archive = dependency('libarchive', required: get_option('archives'), static: static)
core_sources += files(archive.found() ? 'hprof/unpack_libarchive.c' : 'hprof/unpack_none.c')

libraries = [deflate, archive, sqlite, jansson, dependency('zlib', static: static),
             dependency('libelf', static: static),
             dependency('threads'), cc.find_library('m'), cc.find_library('rt')]
core = declare_dependency(
  link_with: static_library('core', core_sources, agent_object, page_parts,
                            dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries)
