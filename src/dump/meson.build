core_sources += files(
  'admission.c', 'budget.c', 'census.c', 'citations.c', 'dump.c', 'encoder.c', 'from_core.c',
  'from_jvm.c', 'from_outside.c', 'gather.c', 'image.c', 'marks.c', 'plan.c', 'prelude.c',
  'records.c', 'redact_file.c', 'redact_image.c', 'redact_policy.c', 'route.c', 'sizes.c',
  'staging.c', 'task.c', 'trace.c', 'transcode.c', 'verify.c',
)
