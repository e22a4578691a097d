/* The input is a Talend job or, unless it starts with <, an expression of Java in one. */
#include "base/xml.h"
#include "fuzz.h"
#include "import.h"

#define JOB                                                                                        \
    "<ProcessType><context><contextParameter name='c' type='id_String' value='v'/></context>"      \
    "<node componentName='tFileInputDelimited'><metadata><column name='s' type='id_String'/>"      \
    "<column name='n' type='id_Integer'/><column name='m' type='id_BigDecimal'/>"                  \
    "<column name='d' type='id_Date' pattern='\"yyyyMMdd\"'/></metadata></node>"                   \
    "<node componentName='tMap'><nodeData><outputTables name='o'>"                                 \
    "<mapperTableEntries name='x' type='id_String' expression='%s'/></outputTables></nodeData>"    \
    "</node><node componentName='tFileOutputDelimited'><metadata><column name='x'/></metadata>"    \
    "<elementParameter name='FILENAME' value='%s'/></node>"                                        \
    "<connection label='r' lineStyle='0' source='tFileInputDelimited' target='tMap'/>"             \
    "<connection label='o' lineStyle='0' source='tMap' target='tFileOutputDelimited'/>"            \
    "</ProcessType>"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *java = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_autofree char *around = g_markup_printf_escaped(JOB, java, java);
    g_autoptr(GBytes) text =
        *java == '<' ? g_bytes_new(data, size) : g_bytes_new(around, strlen(around));
    g_auto(GStrv) unsettled = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *job = rt_import_text("a.item", text, NULL, &unsettled, &error);
    g_assert_true(job ? !error : g_str_has_prefix(error->message, "a.item:"));
    if (!job)
        return 0;
    g_autoptr(xmlDoc) document =
        xmlReadMemory(job, (int)strlen(job), NULL, NULL,
                      XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_HUGE);
    g_assert_nonnull(document);
    g_assert_true((strstr(job, "<unsettled/>\n") != NULL) == (*unsettled != NULL));
    return 0;
}
