#include "draft/sample_file.h"

#include "base/error.h"
#include "filter/archive.h"
#include "format/input_text.h"
#include "job/file_kind.h"

enum { BLOCK = 16 * 1024 };

/* The bytes of a file, or of a packed file's member. */
typedef struct {
    char *name;
    GString *start;
    RtSpool *whole; /* NULL if the name promises text */
    GError *error;
} Content;

static Content content_named(char *name)
{
    bool is_text = rt_file_kind_by_name(name) == RT_FILE_TEXT;
    return (Content){name, g_string_new(NULL), is_text ? NULL : rt_spool_new(g_get_tmp_dir()),
                     NULL};
}

static void clear_content(Content *content)
{
    g_free(content->name);
    if (content->start)
        g_string_free(content->start, TRUE);
    rt_spool_free(content->whole);
    g_clear_error(&content->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Content, clear_content)

static RtFileKind kind_of(const Content *content)
{
    return rt_file_kind(content->name, (RtCell){content->start->str, content->start->len});
}

static bool take_bytes(void *data, const char *bytes, size_t size)
{
    Content *content = data;
    GString *start = content->start;
    g_string_append_len(start, bytes, (gssize)MIN(size, RT_SAMPLE_BYTES - start->len));
    if (content->whole && !rt_spool_write(content->whole, bytes, size, &content->error))
        return false;
    return start->len < RT_SAMPLE_BYTES || (content->whole && kind_of(content) != RT_FILE_TEXT);
}

static bool seal(Content *content, GError **error)
{
    if (!content->error)
        return !content->whole || rt_spool_seal(content->whole, error);
    g_propagate_error(error, g_steal_pointer(&content->error));
    return false;
}

static bool read_content(Content *content, const char *path, GError **error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    char block[BLOCK];
    for (bool goes_on = file != NULL; goes_on;) {
        size_t size = fread(block, 1, BLOCK, file);
        goes_on = take_bytes(content, block, size) && size == BLOCK;
    }
    bool read = (file && !ferror(file)) || rt_fail_errno(error, "cannot read %s", path);
    if (file && file != stdin)
        fclose(file);
    return read && seal(content, error);
}

/* Such as *.xlsx or *.csv.gz. Free it. */
static char *pattern_for(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autoptr(GRegex) ending =
        g_regex_new("((\\.[a-z]{3,4})?\\.gz|\\.[a-z]+)$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    g_regex_match(ending, lower, 0, &found);
    g_autofree char *extension = g_match_info_fetch(found, 0);
    return g_strconcat("*", extension, NULL);
}

/* Returns the archive, with its fault if no pattern fits just one member. */
static RtArchive *pick_member(RtSampleFile *file, RtSpool *bytes, int *member)
{
    static const char *const extensions[] = {"csv", "tsv", "xlsx", "ods", "xml", "dat", "txt"};
    g_autoptr(RtArchive) first = rt_archive_of_zip(bytes, RT_DEFAULT_MAX_UNPACKED);
    *member = rt_archive_pick(first, file->match);
    for (size_t i = 0; *member < 0 && i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *match = g_strconcat(file->match, " *.", extensions[i], NULL);
        g_autoptr(RtArchive) archive = rt_archive_of_zip(bytes, RT_DEFAULT_MAX_UNPACKED);
        if ((*member = rt_archive_pick(archive, match)) >= 0) {
            g_free(file->match);
            file->match = g_steal_pointer(&match);
            return g_steal_pointer(&archive);
        }
    }
    return g_steal_pointer(&first);
}

static bool unpack(RtSampleFile *file, const Content *packed, Content *content, GError **error)
{
    bool is_zip = kind_of(packed) == RT_FILE_ZIP;
    int member = 0;
    g_autoptr(RtArchive) archive = is_zip
                                       ? pick_member(file, packed->whole, &member)
                                       : rt_archive_of_gzip(packed->whole, RT_DEFAULT_MAX_UNPACKED);
    if (member >= 0) {
        *content =
            content_named(is_zip ? g_strdup(rt_archive_base_name(archive, member))
                                 : g_strndup(packed->name, rt_unpacked_name_size(packed->name)));
        rt_archive_unpack(archive, member, take_bytes, content);
    }
    const GError *fault = rt_archive_fault(archive);
    if (fault)
        rt_fail_at(error, RT_ERROR_DATA, packed->name, 0, "%s", fault->message);
    return member >= 0 && !fault && seal(content, error);
}

/* Why no run would read it; or NULL. */
static const char *find_obstacle(const Content *content)
{
    RtFileKind kind = kind_of(content);
    if (kind == RT_FILE_TEXT)
        return rt_misnamed_file_reason((RtCell){content->start->str, content->start->len});
    return kind == RT_FILE_COMPOUND  ? rt_compound_file_reason(content->name)
           : rt_file_is_packed(kind) ? "the file is packed twice; unpack it once"
                                     : NULL;
}

bool rt_sample_file_read(RtSampleFile *file, const char *path, GError **error)
{
    g_auto(Content) outer = content_named(g_strdup(path));
    g_auto(Content) inner = {0};
    if (!read_content(&outer, path, error))
        return false;
    file->match = rt_file_needs_head(path) ? pattern_for(path) : NULL;
    bool is_packed = rt_file_is_packed(kind_of(&outer));
    if (is_packed && !unpack(file, &outer, &inner, error))
        return false;
    Content *content = is_packed ? &inner : &outer;
    if (find_obstacle(content))
        return rt_fail_at(error, RT_ERROR_DATA, path, 0, "%s", find_obstacle(content));
    file->workbook = kind_of(content) == RT_FILE_WORKBOOK ? g_steal_pointer(&content->whole) : NULL;
    file->start = g_steal_pointer(&content->start);
    return true;
}

void rt_sample_file_clear(RtSampleFile *file)
{
    if (file->start)
        g_string_free(file->start, TRUE);
    rt_spool_free(file->workbook);
    g_free(file->match);
}
