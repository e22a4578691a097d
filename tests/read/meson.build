transcript = declare_dependency(
  link_with: static_library('transcript', 'transcript.c', dependencies: engine),
  include_directories: '.',
  dependencies: engine,
)
