if get_option('fuzzers')
  executable('fuzz_report', 'report.c', dependencies: core, link_args: '-fsanitize=fuzzer')
endif
