/* rowtree store … */
#include "base/error.h"
#include "cli/find_mount.h"
#include "cli/options.h"
#include "store/audit.h"
#include "store/backup.h"
#include "store/outbox.h"

ExitStatus command_store_verify(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR",
        .least = 1,
        .most = 1,
        .summary = "Checks the databases, documents and inputs of the mount or store DIR.\n"
                   "Lists what is damaged, and then exits with 1.",
        .example = "rowtree store verify /mnt/acme",
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    if (!store)
        return report_error(error);
    g_autoptr(GPtrArray) faults = audit_store(store);
    for (guint i = 0; i < faults->len; i++)
        print_error(faults->pdata[i]);
    return faults->len > 0 ? EXIT_FAILED : EXIT_DONE;
}

ExitStatus command_store_backup(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR DEST",
        .least = 2,
        .most = 2,
        .summary =
            "Copies the store of the mount or store DIR, as of one moment, to the new folder DEST.",
        .example = "rowtree store backup /mnt/acme /backup/acme-monday",
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    g_autofree char *destination = resolve_path(words[1]);
    g_autofree char *source = resolve_path(words[0]);
    if (lies_in(destination, source))
        return usage_error("DEST must not lie within DIR");
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    g_autoptr(GPtrArray) changed = g_ptr_array_new_with_free_func(g_free);
    if (!store || !backup_store(store, destination, changed, &error))
        return report_error(error);
    for (guint i = 0; i < changed->len; i++) {
        g_autofree char *name = rt_printable(changed->pdata[i], strlen(changed->pdata[i]));
        g_autofree char *message = g_strdup_printf(
            "input/%s changed meanwhile, so the backup lacks it or has it as interrupted", name);
        print_warning(message);
    }
    return EXIT_DONE;
}

ExitStatus command_store_resume(int argc, char **argv)
{
    gint64 sequence = 0;
    const GOptionEntry options[] = {
        {"sequence", 0, 0, G_OPTION_ARG_INT64, &sequence, "The next document's {sequence()}", "N"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "DIR",
        .least = 1,
        .most = 1,
        .summary =
            "Lets the backup of an outbox run. First tell it what was sent after it was made,\n"
            "with rowtree outbox remember. DIR is the backup, or its mount.",
        .example = "rowtree store resume /mnt/acme --sequence 4712",
        .options = options,
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    if (sequence < 0 || sequence > INT64_MAX / 2)
        return usage_error("--sequence takes a number from 1");
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    if (!store || !outbox_resume(store, sequence, &error))
        return report_error(error);
    tell_daemon(store);
    return EXIT_DONE;
}
