#include "format/sheet/xlsx_styles.h"

#include "format/sheet/cell_text.h"
#include "format/sheet/xml_part.h"

typedef struct {
    RtWorkbook *book;
    GHashTable *formats; /* the workbook's own: id → RtCellStyle */
    GArray *ids;         /* guint: each style's format */
} Styles;

/* ECMA-376, part 1, 18.8.30. Those from 27 on, but for 45 to 47, are East Asian and Thai. */
static RtShownAs built_in_format(guint id)
{
    if (id == 46 || id == 79)
        return RT_SHOWN_AS_DURATION;
    if ((id >= 18 && id <= 21) || id == 45 || id == 47)
        return RT_SHOWN_AS_TIME;
    bool is_date = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ||
                   (id >= 71 && id <= 81);
    return is_date ? RT_SHOWN_AS_DATE : RT_SHOWN_AS_NUMBER;
}

/* The codes of the format's first section, in lower case, without its text, colours and locale.
 * Elapsed time, such as [h], becomes a [. */
static char *bare_codes(RtCell format)
{
    g_autofree char *lower = g_ascii_strdown(format.text, (gssize)format.size);
    GString *codes = g_string_new(NULL);
    for (const char *at = lower; *at && *at != ';'; at += *at != '\0') {
        if (*at == '[' && at[1] && strchr("hms", at[1]) && at[1 + strspn(at + 1, "hms")] == ']')
            g_string_append(codes, "[s");
        if (*at == '"' || *at == '[')
            at = strchrnul(at + 1, *at == '"' ? '"' : ']');
        else if (strchr("\\_*", *at))
            at++;
        else
            g_string_append_c(codes, *at);
    }
    return g_string_free(codes, FALSE);
}

static RtCellStyle classify(RtCell format)
{
    g_autofree char *codes = bare_codes(format);
    size_t zeros = strspn(codes, "0");
    if (zeros == format.size)
        return (RtCellStyle){RT_SHOWN_AS_NUMBER, (uint8_t)MIN(zeros, UINT8_MAX)};
    /* Beside a place for digits, letters are a unit that lacks its quotes, as in 0.00 USD. */
    const char *digit = strpbrk(codes, "0#?");
    bool is_fraction = digit && digit - codes >= 2 && digit[-2] == 's' && strchr(".,", digit[-1]);
    if ((digit && !is_fraction) || !strpbrk(codes, "ymdhs") || strstr(codes, "general") ||
        strstr(codes, "standard"))
        return (RtCellStyle){.shown_as = RT_SHOWN_AS_NUMBER};
    if (strchr(codes, '['))
        return (RtCellStyle){.shown_as = RT_SHOWN_AS_DURATION};
    bool is_time = strpbrk(codes, "hs") && !strpbrk(codes, "yd");
    return (RtCellStyle){.shown_as = is_time ? RT_SHOWN_AS_TIME : RT_SHOWN_AS_DATE};
}

/* Other lists have elements of these names too, which are not those of cells. */
static bool on_open(void *data, const RtTag *tag)
{
    Styles *styles = data;
    if (tag->depth < 2)
        return tag->depth == 0 || rt_tag_is(tag, "numFmts") || rt_tag_is(tag, "cellXfs");
    /* One writer wraps a style in alternatives, of which the fallback counts. */
    if (rt_tag_is(tag, "AlternateContent") || rt_tag_is(tag, "Fallback"))
        return true;
    guint id = (guint)rt_whole_number(styles->book, rt_attribute(tag, "numFmtId"), 0);
    RtCell format = rt_attribute(tag, "formatCode");
    if (rt_tag_is(tag, "xf") && rt_workbook_keep(styles->book, 0)) {
        g_array_append_val(styles->ids, id);
    } else if (rt_tag_is(tag, "numFmt") && format.text && rt_workbook_keep(styles->book, 0)) {
        RtCellStyle style = classify(format);
        g_hash_table_insert(styles->formats, GUINT_TO_POINTER(id), g_memdup2(&style, sizeof style));
    }
    return false;
}

GArray *rt_read_xlsx_styles(RtWorkbook *book, const char *path)
{
    g_autoptr(GHashTable) formats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(guint));
    if (path)
        rt_read_part(book, path, &(RtPartReader){.open = on_open}, &(Styles){book, formats, ids});
    GArray *styles = g_array_new(FALSE, FALSE, sizeof(RtCellStyle));
    for (guint i = 0; i < ids->len; i++) {
        guint id = g_array_index(ids, guint, i);
        const RtCellStyle *own = g_hash_table_lookup(formats, GUINT_TO_POINTER(id));
        RtCellStyle style = own ? *own : (RtCellStyle){.shown_as = built_in_format(id)};
        g_array_append_val(styles, style);
    }
    return styles;
}
