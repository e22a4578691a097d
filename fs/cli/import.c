#include "import.h"
#include "cli/options.h"

ExitStatus command_import(int argc, char **argv)
{
    g_autofree char *target = NULL;
    const GOptionEntry options[] = {
        {"target", 0, 0, G_OPTION_ARG_FILENAME, &target,
         "The output to import, if the job has several", "COMPONENT"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "JOB.item",
        .least = 1,
        .most = 1,
        .summary = "Print the job for a job of Talend Studio. If something in it has no\n"
                   "counterpart, name it and exit with 3.",
        .example = "rowtree import Orders_0.1.item > orders.job.xml",
        .options = options,
    };
    g_auto(GStrv) operands = parse_words(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    g_auto(GStrv) unsettled = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *job = rt_import_job(operands[0], target, &unsettled, &error);
    if (!job)
        return report_error(error);
    fputs(job, stdout);
    for (char **message = unsettled; *message; message++)
        print_error(*message);
    return *unsettled ? EXIT_REJECTED : EXIT_DONE;
}
