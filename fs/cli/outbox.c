/* rowtree outbox … */
#include "store/outbox.h"
#include "cli/find_mount.h"
#include "cli/options.h"
#include "cli/run_report.h"
#include "cli/sources.h"
#include "once.h"
#include "store/direct_run.h"
#include "store/prune.h"
#include "store/trace.h"

/* For a command whose words are DIR and one more. */
static ExitStatus apply(Usage usage, bool (*change)(Store *, const char *, GError **), int argc,
                        char **argv)
{
    usage.least = usage.most = 2;
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    if (!store || !change(store, words[1], &error))
        return report_error(error);
    tell_daemon(store);
    return EXIT_DONE;
}

static bool trace(Store *store, const char *text, GError **error)
{
    return trace_print(store, text, stdout, error);
}

ExitStatus command_outbox_trace(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR TEXT",
        .summary = "Tells what the mount or store DIR knows of a key, an input or a document.\n"
                   "Exits with 1 if it knows nothing.",
        .example = "rowtree outbox trace /mnt/acme 4711",
    };
    return apply(usage, trace, argc, argv);
}

static bool recall(Store *store, const char *document, GError **error)
{
    if (!outbox_recall(store, document, error))
        return false;
    g_autofree char *warning = outbox_recall_warning(store, document);
    if (warning)
        print_warning(warning);
    return true;
}

ExitStatus command_outbox_recall(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR DOCUMENT",
        .summary =
            "For a document that did not arrive, or that the partner refused: removes it and\n"
            "forgets its keys, so that its rows go out when they come again.",
        .example = "rowtree outbox recall /mnt/acme payments_7.xml",
    };
    return apply(usage, recall, argc, argv);
}

ExitStatus command_outbox_resend(int argc, char **argv)
{
    const Usage usage = {
        .operands = "DIR DOCUMENT",
        .summary = "Puts a held or archived document in output/ again, byte for byte.",
        .example = "rowtree outbox resend /mnt/acme payments_7.xml",
    };
    return apply(usage, outbox_resend, argc, argv);
}

ExitStatus command_outbox_forget(int argc, char **argv)
{
    g_autofree char *before = NULL;
    const GOptionEntry options[] = {
        {"before", 0, 0, G_OPTION_ARG_FILENAME, &before,
         "Erase the keys and the history from before this day", "DATE"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "DIR [KEY...]",
        .least = 1,
        .most = ANY_NUMBER,
        .summary =
            "Lets each KEY go out again. One of several columns is a CSV row. No run starts.",
        .example = "rowtree outbox forget /mnt/acme 4711",
        .options = options,
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    if (!before == !words[1])
        return usage_error("it needs either keys or --before");
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    int64_t count = 0;
    if (!store || !(before ? prune_before(store, before, &count, &error)
                           : outbox_forget(store, words + 1, &error)))
        return report_error(error);
    tell_daemon(store);
    if (before) {
        g_autofree char *keys = format_count((uint64_t)count, "key");
        printf("forgot %s\n", keys);
    }
    return EXIT_DONE;
}

static ExitStatus remember_run(Store *store, RtJob *job, const GPtrArray *sources,
                               RunReport *report)
{
    const char *name = ((const Source *)sources->pdata[0])->name;
    g_autoptr(DirectRun) direct = direct_run_new(store, job, name, true, run_report_reject, report);
    g_autoptr(RtRun) run = rt_run_new(job, direct_run_sink(direct), NULL);
    rt_run_use_outbox(run, direct_run_outbox(direct));
    g_autoptr(GError) failure = NULL;
    complete_run(run, sources, NULL, NULL, &failure);
    direct_run_end(direct, rt_run_report(run), &failure);
    return run_report_end_run(report, name, rt_run_report(run), failure);
}

static ExitStatus remember(Store *store, RtJob *job, char *const *files)
{
    if (*files && !rt_job_info(job)->once)
        return usage_error(
            "the job has no once, so its rows have no keys; add that, or say --none");
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) runs =
        *files ? plan_runs(job, &(SourceOptions){.words = files}, &error) : g_ptr_array_new();
    if (!runs)
        return report_error(error);
    RunReport report = {0};
    ExitStatus status = EXIT_DONE;
    for (guint i = 0; i < runs->len; i++)
        status = worse_status(status, remember_run(store, job, runs->pdata[i], &report));
    if (report.failed_runs == 0 && !outbox_end_remembering(store, rt_job_info(job), &error))
        status = report_error(error);
    tell_daemon(store);
    return status;
}

ExitStatus command_outbox_remember(int argc, char **argv)
{
    gboolean none = false;
    g_autofree char *job_path = NULL;
    g_auto(GStrv) params = NULL;
    const GOptionEntry options[] = {
        {"none", 0, 0, G_OPTION_ARG_NONE, &none, "Say that there is nothing to record", NULL},
        {"job", 0, 0, G_OPTION_ARG_FILENAME, &job_path,
         "Read the files by this job, not by the one last given to the store", "JOB"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "DIR [FILE...]",
        .least = 1,
        .most = ANY_NUMBER,
        .summary =
            "Records the rows of each FILE as sent, in the mount or store DIR, and sends nothing.\n"
            "From then on the store takes the job's key as its own.",
        .example = "rowtree outbox remember /mnt/acme sent/*.csv",
        .options = options,
        .params = &params,
    };
    g_auto(GStrv) words = parse_words(&usage, argc, argv);
    if (!words)
        return EXIT_USAGE;
    if (!none == !words[1])
        return usage_error("it needs either files or --none");
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = find_store(words[0], &error);
    if (!store)
        return report_error(error);
    g_auto(GStrv) offered = job_path ? NULL : outbox_offered_job(store);
    if (!job_path && !offered)
        return usage_error("the store knows no job; name one with --job");
    g_autoptr(RtJob) job =
        load_job(offered ? offered[0] : job_path, offered && !params ? offered + 1 : params);
    return job ? remember(store, job, words + 1) : EXIT_USAGE;
}
