# Without sanitizers, so that it can be preloaded into helpers such as fusermount3 as well.
shared_module('fault', 'fault.c', 'disk_log.c',
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
)
