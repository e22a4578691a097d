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
ExitStatus command_import(int argc, char **argv);
ExitStatus command_init(int argc, char **argv);
ExitStatus command_mount(int argc, char **argv);
ExitStatus command_outbox_forget(int argc, char **argv);
ExitStatus command_outbox_recall(int argc, char **argv);
ExitStatus command_outbox_remember(int argc, char **argv);
ExitStatus command_outbox_resend(int argc, char **argv);
ExitStatus command_outbox_trace(int argc, char **argv);
ExitStatus command_pull(int argc, char **argv);
ExitStatus command_reload(int argc, char **argv);
ExitStatus command_status(int argc, char **argv);
ExitStatus command_store_backup(int argc, char **argv);
ExitStatus command_store_resume(int argc, char **argv);
ExitStatus command_store_verify(int argc, char **argv);
ExitStatus command_unmount(int argc, char **argv);
