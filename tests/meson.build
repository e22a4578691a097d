subdir('read')
subdir('unit')
subdir('mount')
subdir('fuzz')
