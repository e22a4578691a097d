# Not under libdir: systemd does not look in the folder of one architecture.
configure_file(input: 'rowtree@.service.in', output: 'rowtree@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: get_option('unit_dir'),
)
install_data('completion.bash',
  rename: 'rowtree',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
