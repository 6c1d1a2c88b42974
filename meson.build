project('heapdump', 'c',
        version: '0.3.0',
        meson_version: '>= 0.61',
        default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DHEAPDUMP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wformat=2', '-Wmissing-prototypes', '-Wshadow', '-Wstrict-prototypes',
    '-Wundef', '-Wvla', '-Wno-missing-field-initializers', '-fstack-protector-strong',
    '-fno-strict-aliasing'),
  language: 'c')

subdir('src')
subdir('tests/unit')
subdir('tests/fuzz')
subdir('bench')
subdir('plugin')

install_man('man/heapdump.1', 'man/kubectl-heapdump.1')
datadir = get_option('datadir')
install_data('completions/heapdump.bash', rename: 'heapdump',
             install_dir: datadir / 'bash-completion/completions')
install_data('completions/_heapdump', install_dir: datadir / 'zsh/site-functions')
install_data('completions/heapdump.fish', install_dir: datadir / 'fish/vendor_completions.d')

executable('heapdump', cli_sources, dependencies: [core, editor], install: true,
           link_args: static ? ['-static'] : [])
