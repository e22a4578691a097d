scdoc = find_program('scdoc', required: get_option('man'))
foreach page : scdoc.found() ? ['rowtree.1', 'rowtree-job.5', 'rowtree-spark.1'] : []
  custom_target(page,
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach

install_subdir('../mount-examples',
  install_dir: get_option('datadir') / 'doc/rowtree/examples',
  strip_directory: true,
)
