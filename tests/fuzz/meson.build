foreach name : get_option('fuzzers') ? ['report', 'index'] : []
  executable('fuzz_' + name, name + '.c', dependencies: core, link_args: '-fsanitize=fuzzer')
endforeach
