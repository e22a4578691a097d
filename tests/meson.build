subdir('unit')
subdir('mount')
