#include "once.h"

#include "base/csv_text.h"
#include "job/once.h"
#include "value/keys.h"

static bool begin(G_GNUC_UNUSED RtOutbox *outbox, G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool find(G_GNUC_UNUSED RtOutbox *outbox, G_GNUC_UNUSED const char *key, RtSentUnit *sent,
                 G_GNUC_UNUSED GError **error)
{
    *sent = (RtSentUnit){0};
    return true;
}

static bool send(G_GNUC_UNUSED RtOutbox *outbox, G_GNUC_UNUSED const RtUnit *unit,
                 G_GNUC_UNUSED uint64_t record, G_GNUC_UNUSED GError **error)
{
    return true;
}

RtOutbox rt_blank_outbox(const RtJobInfo *job)
{
    return (RtOutbox){.begin = begin, .find = find, .send = send, .sequence = job->sequence_from};
}

char *rt_key_from_text(const char *once, const char *text)
{
    g_auto(GStrv) columns = g_strsplit(once, "\n", -1);
    guint count = g_strv_length(columns);
    g_autoptr(GPtrArray) parts = rt_csv_split(text, strlen(text));
    if (!g_utf8_validate(text, -1, NULL) || (count > 1 && parts->len != count))
        return NULL;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        RtRules rules = {.type = rt_once_type(columns[i]), .scale = -1, .decimal = "."};
        /* The copy has the slack that a cell needs. */
        g_autoptr(GString) part = g_string_new(count > 1 ? parts->pdata[i] : text);
        rt_text_reserve(part, 0);
        RtCell cell = {part->str, part->len};
        if (cell.size == 0 || !rt_typed_value(&rules, &cell, buffer, NULL))
            return NULL;
        rt_append_key_part(key, cell, rules.type, count > 1);
    }
    return g_strdup(key->str);
}
