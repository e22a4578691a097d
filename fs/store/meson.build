fs_sources += files(
)
