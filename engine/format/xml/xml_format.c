/* XML: what a job may say of it, and its row for the table of formats. */
#include "format/xml/xml_check.h"
#include "format/xml/xml_reader.h"
#include "format/xml/xml_writer.h"
#include "job/reading.h"
#include "plan/builder.h"

enum { WIDEST_INDENT = 16 };

static void load_style(RtLoader *loader)
{
    RtOutput *output = &loader->job->output;
    const xmlNode *element = loader->output;
    rt_allow(loader, element, loader->is_index || !loader->template, "<chunk>",
             "to a job with no template");
    output->newline = rt_says(element, "newline", "crlf") ? "\r\n" : "\n";
    if (rt_says(element, "indent", "tab")) {
        output->indent = "\t";
    } else if (!rt_says(element, "indent", "none")) {
        int width = (int)rt_get_number(loader, element, "indent", 2, WIDEST_INDENT);
        output->indent = rt_pool_printf(loader->pool, "%*s", width, "");
    }
    output->pair_empty_tags = rt_says(element, "empty-style", "pair");
    output->invalid_chars =
        rt_get_choice(element, "invalid-chars", "error drop replace", RT_INVALID_ERROR);

    loader->declared_encoding = rt_get_text(loader, element, "encoding", "UTF-8");
    if (g_ascii_strcasecmp(loader->declared_encoding, "locale") == 0)
        loader->declared_encoding = output->encoding;
    if (!rt_load_failed(loader) &&
        !rt_charset_suits_xml(output->encoding, loader->declared_encoding))
        rt_load_fail(loader, rt_line(element),
                     "XML parsers cannot read encoding %s back; use one such as UTF-8, UTF-16, "
                     "ISO-8859-1 or windows-1252",
                     rt_load_quote(loader, loader->declared_encoding));
    if (loader->is_index)
        return;
    if (rt_get_choice(element, "newline", "lf crlf", -1) < 0 && rt_peek(element, "newline"))
        rt_load_fail(loader, rt_line(element), "XML cannot have newline=%s; use lf or crlf",
                     rt_load_quote(loader, rt_peek(element, "newline")));
    bool is_fragment = rt_get_flag(element, "fragment", false);
    rt_allow(loader, element, !is_fragment || !rt_says(element, "declaration", "true"),
             "declaration", "without fragment=\"true\"");
    rt_get_namespaces(loader, element, output->namespaces, loader->namespaces);
    output->doctype = is_fragment ? NULL : rt_load_doctype(loader);
}

static void load_documents(RtLoader *loader, const xmlNode *element)
{
    loader->job->output.schema = rt_get_schema(loader, element);
    if (loader->template)
        rt_compile_template(loader);
    else
        rt_compile_paths(loader);
}

const RtFormat rt_xml_format = {
    .name = "xml",
    .title = "XML",
    .has_paths = true,
    .match = "*.xml",
    .input_attributes = "<namespace> trim max-row schema",
    .reader_new = rt_xml_reader_new,
    .pattern = "%f.xml",
    .output_attributes = "indent declaration fragment empty null empty-style invalid-chars schema "
                         "<template> <namespace> <comment> <doctype> <instruction> <chunk>",
    .load_style = load_style,
    .load_output = load_documents,
    .check_new = rt_xml_check_new,
    .writer_new = rt_xml_writer_new,
};
