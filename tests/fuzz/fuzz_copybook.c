/* The input is a copybook. It is refused with its line, or each field lies within its record and
 * is found by its name. */
#include "copybook/copybook.h"
#include "fuzz.h"

static void check_fields(const RtCopybook *copybook)
{
    for (guint i = 0; i < copybook->fields->len; i++) {
        const RtDataField *field = copybook->fields->pdata[i];
        size_t size = field->item->storage.size;
        g_assert_cmpuint(size, >, 0);
        g_assert_cmpuint(field->offset + size, <=, rt_record_of(field->item)->size);
        g_assert_true(!field->name || rt_copybook_field(copybook, field->name) == field);
    }
}

/* The last table, for an input whose size is odd. */
static const RtDataItem *pick_table(const RtCopybook *copybook, size_t size)
{
    for (guint i = copybook->items->len; size % 2 == 1 && i-- > 0;)
        if (((const RtDataItem *)copybook->items->pdata[i])->is_table)
            return copybook->items->pdata[i];
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RtCopybook) copybook =
        rt_copybook_parse("A.cpy", (RtCell){(const char *)data, size}, &error);
    if (copybook && rt_copybook_add_fields(copybook, pick_table(copybook, size), &error)) {
        g_assert_no_error(error);
        check_fields(copybook);
        return 0;
    }
    g_assert_true(g_str_has_prefix(error->message, "A.cpy:") && g_ascii_isdigit(error->message[6]));
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
}
