isal = dependency('libisal', required: false)
if isal.found() and deflate.found()
  executable('encoders', 'encoders.c', dependencies: [core, isal], build_by_default: false)
endif
