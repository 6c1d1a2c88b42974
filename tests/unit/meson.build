cmocka = dependency('cmocka', required: get_option('tests'))
zlib = dependency('zlib', required: get_option('tests'))
if cmocka.found() and zlib.found()
  foreach name : ['base', 'bpf', 'cache', 'flow', 'gzip', 'jobs', 'memory_growth', 'open_heap',
                  'ranks', 'status', 'strided', 'thread_name']
    test(name, executable('test_' + name, 'test_' + name + '.c',
                          dependencies: [core, cmocka, zlib], build_by_default: true))
  endforeach
  test('glob', executable('test_glob', 'test_glob.c', '../../src/agent/sampler/glob.c',
                          dependencies: [core, cmocka], build_by_default: true))
endif
