#include "cli/options.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <unistd.h>

typedef struct {
    const char *name; /* one word, or a group's and its own */
    ExitStatus (*run)(int argc, char **argv);
    const char *summary;
} Command;

static const Command commands[] = {
    {"mount", command_mount, "Mount a folder that turns rows into documents"},
    {"unmount", command_unmount, "Wait for a mount's runs, then unmount it"},
    {"status", command_status, "Wait for a mount's runs, then list them"},
    {"reload", command_reload, "Have a mount read its job again"},
    {"convert", command_convert, "Convert files with no mount"},
    {"check", command_check, "Check a job and draw its tree"},
    {"init", command_init, "Print a job to start from"},
    {"import", command_import, "Print the job for a job of Talend Studio"},
#ifdef RT_HAVE_PULL
    {"pull", command_pull, "Move messages from a queue into a folder"},
#endif
    {"outbox trace", command_outbox_trace, "Tell the story of a key, an input or a document"},
    {"outbox remember", command_outbox_remember, "Record rows as sent, and send nothing"},
    {"outbox forget", command_outbox_forget, "Let keys go out again, or erase old ones"},
    {"outbox recall", command_outbox_recall, "Remove a document and forget its keys"},
    {"outbox resend", command_outbox_resend, "Put a held or archived document in output/"},
    {"store verify", command_store_verify, "Check all of a store for damage"},
    {"store backup", command_store_backup, "Copy a store while it is in use"},
    {"store resume", command_store_resume, "Let a backup run"},
};

/* The rest of the command's name after this first word, or NULL. */
static const char *name_in_group(const Command *command, const char *group)
{
    size_t size = strlen(group);
    bool is_in = strncmp(command->name, group, size) == 0 && command->name[size] == ' ';
    return is_in ? command->name + size + 1 : NULL;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static void print_help(FILE *out)
{
    fputs("Usage:\n  rowtree COMMAND [OPTION...]\n\nRows in, documents out.\n\nCommands:\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-16s %s\n", commands[i].name, commands[i].summary);
    fputs("\nOptions:\n"
          "  -h, --help   Show this, or after a command, that command's options\n"
          "  --version    Show the version\n"
          "\nExample:\n"
          "  rowtree init orders.csv > orders.job.xml\n"
          "  rowtree convert orders.job.xml orders.csv\n",
          out);
}

/* GLib would turn what is not ASCII into question marks in the C locale. */
static void print_verbatim(const char *text)
{
    fputs(text, stdout);
}

/* Were one of them left closed, the next file opened would receive its text. They are opened the
 * wrong way round, so that using them still fails. */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && errno == EBADF)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* mount.fuse3 runs "rowtree JOB DIR -o OPTIONS" for a line of /etc/fstab. */
static bool is_mount_helper_call(int argc, char **argv)
{
    return argc == 5 && strcmp(argv[3], "-o") == 0 &&
           (strchr(argv[1], '/') || g_file_test(argv[1], G_FILE_TEST_IS_REGULAR));
}

static ExitStatus run_command(const char *name, ExitStatus (*run)(int, char **), int argc,
                              char **argv)
{
    g_autofree char *program = g_strconcat("rowtree ", name, NULL);
    g_set_prgname(program);
    return run(argc, argv);
}

static ExitStatus dispatch_in_group(int argc, char **argv)
{
    const char *group = argv[0], *word = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_strcmp0(name_in_group(&commands[i], group), word) == 0)
            return run_command(commands[i].name, commands[i].run, argc - 1, argv + 1);
    FILE *out = asks_for_help(word) ? stdout : stderr;
    fprintf(out, "Usage:\n  rowtree %s COMMAND DIR [OPTION...]\n\nCommands:\n", group);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (name_in_group(&commands[i], group))
            fprintf(out, "  %-9s %s\n", name_in_group(&commands[i], group), commands[i].summary);
    return asks_for_help(word) ? EXIT_DONE : EXIT_USAGE;
}

static ExitStatus dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            return run_command(word, commands[i].run, argc - 1, argv + 1);
    if (is_mount_helper_call(argc, argv))
        return run_command("mount", command_mount, argc, argv);

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (name_in_group(&commands[i], word))
            return dispatch_in_group(argc - 1, argv + 1);

    if (asks_for_help(word)) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (strcmp(word, "--version") == 0) {
        puts("rowtree " RT_VERSION);
        return EXIT_DONE;
    }
    g_set_prgname("rowtree");
    return usage_error("there is no command \"%s\"", word);
}

int main(int argc, char **argv)
{
    occupy_standard_streams();
    /* Only the character set: numbers and dates must come out the same everywhere. */
    setlocale(LC_CTYPE, "");
#ifdef M_MMAP_THRESHOLD
    /* Or glibc would keep the large blocks that a run has freed, beyond what --memory allows. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    g_set_print_handler(print_verbatim);
    return finish_output(dispatch(argc, argv));
}
