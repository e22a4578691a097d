/* The subcommands. Each takes the words after "rowtree", its own name first. */
#pragma once

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_REJECTED = 3,
} ExitStatus;

ExitStatus command_check(int argc, char **argv);
ExitStatus command_convert(int argc, char **argv);
ExitStatus command_init(int argc, char **argv);
ExitStatus command_mount(int argc, char **argv);
ExitStatus command_pull(int argc, char **argv);
ExitStatus command_status(int argc, char **argv);
ExitStatus command_unmount(int argc, char **argv);
