#include "draft.h"

#include "base/error.h"
#include "base/xml.h"
#include "draft/from_copybook.h"
#include "draft/from_xml.h"
#include "draft/outline.h"
#include "draft/paths.h"

enum { LARGEST_JOB = 4 << 20 };

static bool name_schema(const char *schema, xmlNode *element, RtNotes *notes, GError **error)
{
    if (!schema)
        return true;
    if (!g_utf8_validate(schema, -1, NULL))
        return rt_fail_at(error, RT_ERROR_JOB, schema, 0,
                          "a job can only name a file whose name is UTF-8; rename it");
    xmlNewProp(element, BAD_CAST "schema", BAD_CAST schema);
    if (!g_path_is_absolute(schema))
        rt_note(notes, RT_NOTE_STRUCTURE,
                "The schema is looked for from the job's folder. Change its path if the job "
                "is saved elsewhere.");
    return true;
}

static bool draft_xml_input(const RtDraftRequest *request, const RtSample *sample, xmlNode *input,
                            xmlNode *output, RtNotes *notes, GError **error)
{
    if (request->like)
        return rt_fail_at(error, RT_ERROR_DATA, request->sample, 0,
                          "this is XML, not CSV; name a CSV file first, and this one after --like");
    if (!rt_draft_from_xml(sample->document, input, output, notes))
        return rt_fail_at(error, RT_ERROR_DATA, request->sample, 0,
                          "the document holds no values; give a fuller sample");
    return name_schema(request->schema, input, notes, error);
}

static bool draft_template(const RtDraftRequest *request, const RtSample *sample, xmlNode *input,
                           xmlNode *output, RtNotes *notes, GError **error)
{
    g_autoptr(RtOutline) root =
        request->like ? rt_outline_of_example(request->like, sample, output, notes, error)
                      : rt_outline_of_schema(request->schema, request->root, sample, error);
    if (!root || !name_schema(request->schema, output, notes, error))
        return false;
    rt_outline_match(root, sample, input, notes);
    rt_outline_write_template(root, sample, output, notes);
    return true;
}

static bool draft_from_sample(const RtDraftRequest *request, xmlNode *input, xmlNode *output,
                              RtNotes *notes, GError **error)
{
    g_autoptr(RtSample) sample =
        rt_sample_read(request->sample, request->encoding, request->sheet, notes, error);
    if (!sample)
        return false;
    rt_sample_describe(sample, input);
    if (sample->document)
        return draft_xml_input(request, sample, input, output, notes, error);
    if (request->like || request->schema)
        return draft_template(request, sample, input, output, notes, error);
    rt_draft_paths(sample, input, output, notes);
    return true;
}

char *rt_draft_job(const RtDraftRequest *request, GError **error)
{
    g_auto(RtNotes) notes = {0};
    rt_xml_init();
    g_autoptr(xmlDoc) document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *job = xmlNewDocNode(document, NULL, BAD_CAST "job", NULL);
    xmlDocSetRootElement(document, job);
    xmlNewProp(job, BAD_CAST "version", BAD_CAST "1");
    xmlNode *input = xmlNewChild(job, NULL, BAD_CAST "input", NULL);
    xmlNode *output = xmlNewChild(job, NULL, BAD_CAST "output", NULL);
    if (request->copybook ? !rt_draft_copybook(request->copybook, request->sample,
                                               request->encoding, input, output, &notes, error)
                          : !draft_from_sample(request, input, output, &notes, error))
        return NULL;
    rt_notes_insert(&notes, input);

    xmlChar *bytes = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &bytes, &size, "UTF-8", 1);
    char *text = size <= LARGEST_JOB ? g_strdup((char *)bytes) : NULL;
    xmlFree(bytes);
    if (!text)
        rt_fail(error, RT_ERROR_DATA,
                "the job would be over 4 MiB, which is the limit; start from smaller samples");
    return text;
}
