#include "base/charset.h"
#include "cli/options.h"
#include "draft.h"

static ExitStatus print_draft(const RtDraftRequest *request)
{
    if (request->like && request->schema)
        return usage_error("give --like or --schema, not both");
    if (request->copybook && (request->like || request->schema || request->sheet))
        return usage_error("--copybook goes without --like, --schema and --sheet");
    if (request->sheet && !g_utf8_validate(request->sheet, -1, NULL))
        return usage_error("the name after --sheet is not UTF-8");
    if (request->root && !request->schema)
        return usage_error("--root needs --schema");
    if (request->encoding && !rt_charset_find(request->encoding))
        return usage_error("there is no encoding \"%s\"", request->encoding);

    g_autoptr(GError) error = NULL;
    g_autofree char *job = rt_draft_job(request, &error);
    if (!job)
        return report_error(error);
    fputs(job, stdout);
    return EXIT_DONE;
}

ExitStatus command_init(int argc, char **argv)
{
    g_autofree char *like = NULL;
    g_autofree char *schema = NULL;
    g_autofree char *root = NULL;
    g_autofree char *copybook = NULL;
    g_autofree char *encoding = NULL;
    g_autofree char *sheet = NULL;
    const GOptionEntry options[] = {
        {"like", 0, 0, G_OPTION_ARG_FILENAME, &like, "Make a template from an example document",
         "DOC.xml"},
        {"schema", 0, 0, G_OPTION_ARG_FILENAME, &schema,
         "Make a template of what a schema requires", "FILE.xsd"},
        {"root", 0, 0, G_OPTION_ARG_FILENAME, &root, "The root element, if the schema has several",
         "NAME"},
        {"copybook", 0, 0, G_OPTION_ARG_FILENAME, &copybook,
         "The sample has records of this COBOL layout", "FILE.cpy"},
        {"encoding", 0, 0, G_OPTION_ARG_FILENAME, &encoding,
         "The sample's encoding, if it is not UTF-8, UTF-16 or windows-1252", "NAME"},
        {"sheet", 0, 0, G_OPTION_ARG_FILENAME, &sheet, "The workbook's sheet, if not its fullest",
         "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "SAMPLE",
        .least = 1,
        .most = 1,
        .summary = "Print a job to start from. Its comments say what is left to decide.",
        .example = "rowtree init orders.csv --like invoice.xml > orders.job.xml",
        .options = options,
    };
    g_auto(GStrv) operands = parse_words(&usage, argc, argv);
    if (!operands)
        return EXIT_USAGE;
    return print_draft(
        &(RtDraftRequest){operands[0], encoding, like, schema, root, copybook, sheet});
}
