#include "format/sheet/xlsx.h"

#include "format/sheet/cell_text.h"
#include "format/sheet/xlsx_sheet.h"
#include "format/sheet/xlsx_styles.h"

#define ROOT_LINKS "_rels/.rels"

/* A part's relationships: the other parts that it uses. */
typedef struct {
    RtWorkbook *book;
    char *folder;        /* the part's own, from the root of the archive */
    GHashTable *by_id;   /* → a path, or "" for what is no worksheet */
    GHashTable *by_type; /* the last word of a type → a path */
} Links;

typedef struct {
    char *name;
    const char *path;
    bool is_hidden;
} SheetEntry;

typedef struct {
    RtWorkbook *book;
    const Links *links;
    GArray *sheets; /* SheetEntry */
    RtXlsxTables tables;
} Contents;

static char *copy_text(RtCell text)
{
    return g_strndup(text.text ? text.text : "", text.size);
}

/* This only ever names a member of the archive. */
static char *resolve(const Links *links, RtCell target)
{
    g_autofree char *address = g_strdelimit(copy_text(target), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(address, links->folder);
    const char *member = path + strspn(path, "/");
    char *unescaped = rt_archive_find(links->book->archive, member) < 0
                          ? g_uri_unescape_string(member, NULL)
                          : NULL;
    return unescaped ? unescaped : g_strdup(member);
}

static bool on_link(void *data, const RtTag *tag)
{
    Links *links = data;
    RtCell id = rt_attribute(tag, "Id"), target = rt_attribute(tag, "Target");
    g_autofree char *type = copy_text(rt_attribute(tag, "Type"));
    const char *slash = strrchr(type, '/');
    if (tag->depth > 0 && slash && !rt_text_is(rt_attribute(tag, "TargetMode"), "External") &&
        rt_workbook_keep(links->book,
                         id.size + strlen(slash) + 2 * (strlen(links->folder) + target.size))) {
        char *path = resolve(links, target);
        bool is_worksheet = g_str_equal(slash + 1, "worksheet");
        g_hash_table_insert(links->by_id, copy_text(id), g_strdup(is_worksheet ? path : ""));
        g_hash_table_insert(links->by_type, g_strdup(slash + 1), path);
    }
    return tag->depth == 0;
}

/* `part` is empty for the archive itself. */
static Links read_links(RtWorkbook *book, const char *part)
{
    const char *slash = strrchr(part, '/');
    int folder_size = slash ? (int)(slash + 1 - part) : 0;
    g_autofree char *path =
        g_strdup_printf("%.*s_rels/%s.rels", folder_size, part, part + folder_size);
    Links links = {
        .book = book,
        .folder = g_strdup_printf("/%.*s", folder_size, part),
        .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .by_type = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    rt_read_part(book, path, &(RtPartReader){.open = on_link}, &links);
    return links;
}

static void clear_links(Links *links)
{
    g_free(links->folder);
    g_hash_table_unref(links->by_id);
    g_hash_table_unref(links->by_type);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Links, clear_links)

static void add_sheet(Contents *contents, const RtTag *tag)
{
    g_autofree char *id = copy_text(rt_attribute(tag, "id"));
    RtCell name = rt_attribute(tag, "name"), state = rt_attribute(tag, "state");
    SheetEntry sheet = {
        .path = g_hash_table_lookup(contents->links->by_id, id),
        .is_hidden = state.size > 0 && !rt_text_is(state, "visible"),
    };
    /* Old macro sheets are hidden, and have no part. */
    if (!sheet.path && !sheet.is_hidden)
        rt_workbook_fail_damaged(contents->book, "one of its sheets has no part");
    if (!sheet.path || !*sheet.path || !rt_workbook_keep(contents->book, name.size))
        return;
    GString *text = g_string_new_len(name.text, (gssize)name.size);
    rt_decode_escapes(text, 0);
    sheet.name = g_string_free(text, FALSE);
    g_array_append_val(contents->sheets, sheet);
}

static bool on_contents(void *data, const RtTag *tag)
{
    Contents *contents = data;
    if (rt_tag_is(tag, "workbookPr"))
        contents->tables.from_1904 = rt_text_is_true(rt_attribute(tag, "date1904"));
    else if (rt_tag_is(tag, "calcPr"))
        contents->tables.wants_calculation = rt_text_is_true(rt_attribute(tag, "fullCalcOnLoad"));
    else if (rt_tag_is(tag, "sheet"))
        add_sheet(contents, tag);
    return tag->depth == 0 || rt_tag_is(tag, "sheets");
}

static void clear_sheet(void *sheet)
{
    g_free(((SheetEntry *)sheet)->name);
}

/* Writers that need no strings may list their part all the same, and leave it out. */
static const char *find_strings(const Links *links)
{
    const char *path = g_hash_table_lookup(links->by_type, "sharedStrings");
    return path && rt_archive_find(links->book->archive, path) >= 0 ? path : NULL;
}

static void read_sheets(RtWorkbook *book, const char *path)
{
    g_auto(Links) links = read_links(book, path);
    g_autoptr(GArray) sheets = g_array_new(FALSE, FALSE, sizeof(SheetEntry));
    g_array_set_clear_func(sheets, clear_sheet);
    Contents contents = {book, &links, .sheets = sheets};
    if (!rt_read_part(book, path, &(RtPartReader){.open = on_contents}, &contents))
        return;
    g_autoptr(GArray) styles =
        rt_read_xlsx_styles(book, g_hash_table_lookup(links.by_type, "styles"));
    g_autoptr(RtSharedStrings) strings = rt_shared_strings_read(book, find_strings(&links));
    contents.tables.styles = styles;
    contents.tables.strings = strings;
    for (guint i = 0; i < sheets->len && rt_workbook_goes_on(book); i++) {
        const SheetEntry *sheet = &g_array_index(sheets, SheetEntry, i);
        if (rt_sheet_begin(book, sheet->name, sheet->is_hidden))
            rt_read_xlsx_sheet(book, &contents.tables, sheet->path);
    }
}

bool rt_is_xlsx(const RtArchive *archive)
{
    return rt_archive_find(archive, ROOT_LINKS) >= 0 ||
           rt_archive_find(archive, "[Content_Types].xml") >= 0;
}

void rt_read_xlsx(RtWorkbook *book)
{
    g_auto(Links) links = read_links(book, "");
    const char *path = g_hash_table_lookup(links.by_type, "officeDocument");
    if (!path)
        rt_workbook_fail_damaged(book, ROOT_LINKS ": it names no workbook");
    else if (g_str_has_suffix(path, ".bin"))
        rt_workbook_fail(book, "this is a workbook in Excel's binary .xlsb format, which cannot be "
                               "read; open it, and save it as .xlsx or CSV");
    else
        read_sheets(book, path);
}
