/* For the targets of workbooks. The first byte picks a job. The rest is the XML of some parts, with
 * a form feed between them, and is zipped here so that no checksum stands in the fuzzer's way. */
#pragma once

#include "transcript.h"

#include <archive.h>
#include <archive_entry.h>

typedef struct {
    const char *path;
    const char *content; /* NULL: the fuzzer's next part */
} FuzzPart;

static inline la_ssize_t add_zipped(G_GNUC_UNUSED struct archive *zip, void *out, const void *bytes,
                                    size_t size)
{
    g_string_append_len(out, bytes, (gssize)size);
    return (la_ssize_t)size;
}

static inline GString *zip_parts(const FuzzPart *parts, size_t count, RtCell data)
{
    GString *out = g_string_new(NULL);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open(zip, out, NULL, add_zipped, NULL);
    for (const FuzzPart *part = parts; part < parts + count; part++) {
        RtCell content = rt_cell_of(part->content);
        if (!content.text) {
            const char *end = memchr(data.text, '\f', data.size);
            content = (RtCell){data.text, end ? (size_t)(end - data.text) : data.size};
            size_t used = content.size + (end != NULL);
            data = (RtCell){data.text + used, data.size - used};
        }
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, part->path);
        archive_entry_set_size(entry, (la_int64_t)content.size);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        g_assert_cmpint(archive_write_header(zip, entry), ==, ARCHIVE_OK);
        archive_write_data(zip, content.text, content.size);
        archive_entry_free(entry);
    }
    archive_write_free(zip);
    return out;
}

static inline void fuzz_workbook(const FuzzPart *parts, size_t count, RtCell data)
{
#define LIMITS "max-unpacked='40K' max-row='20K' "
#define TYPED                                                                                      \
    "<column name='a' type='decimal' decimal=',' fill='down'/>"                                    \
    "<column name='b' type='datetime'/><column name='c' type='date' date-format='%Y-%d-%m'/>"
    static const char *const inputs[][2] = {
        {LIMITS, TYPED},
        {LIMITS "sheet='s' trim='false' null-text='x'", ""},
        {LIMITS "header='false' skip-first='1' skip-last='1' skip-lines='^-'", TYPED},
        {LIMITS "stop-at='^T'", "<column name='a'/><column name='z' position='5'/>"},
        {LIMITS, "<record tag='a'><column name='h'/></record><record tag='1' row='true'>" TYPED
                 "</record>"},
    };
    static RtJob *jobs[G_N_ELEMENTS(inputs)];
    if (data.size == 0)
        return;
    size_t picked = (guchar)*data.text % G_N_ELEMENTS(inputs);
    if (!jobs[picked])
        jobs[picked] = load_input(inputs[picked][0], inputs[picked][1]);
    g_autoptr(GString) zip = zip_parts(parts, count, (RtCell){data.text + 1, data.size - 1});
    g_string_free(
        transcribe(jobs[picked], (RtCell){zip->str, zip->len}, (Reading){.name = "in.xlsx"}), TRUE);
}
