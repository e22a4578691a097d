#include "relate/unit_digests.h"

#include "base/error.h"
#include "plan/plan.h"
#include "value/keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define OTHER_FIELDS "<other-fields>"

typedef struct {
    const RtColumn *column;
    RtType type;
    size_t slot;
    uint64_t seed;
} Compared;

struct RtUnitDigests {
    const RtJob *job;
    GArray *compared;
    GPtrArray *names;  /* by slot, in folded case; columns of one name share one */
    GPtrArray *labels; /* the same, as the job spells them */
    char *columns;
    size_t others_slot;
    uint64_t *last_rows; /* by input: the digest of its latest row */
    GString *text;

    /* For each slot, that of the same name among `earlier_columns`, or -1. */
    const char *earlier_columns;
    int *earlier_slots;
    size_t earlier_count;
    bool has_same_columns;
};

static size_t slot_for(RtUnitDigests *digests, const RtInput *input, const char *name)
{
    g_autofree char *full =
        g_strconcat(input->parent ? input->info.name : "", input->parent ? "." : "", name, NULL);
    g_autofree char *folded = g_utf8_casefold(full, -1);
    g_autofree char *shown = rt_printable(folded, strlen(folded));
    guint slot = digests->names->len;
    if (!g_ptr_array_find_with_equal_func(digests->names, shown, g_str_equal, &slot)) {
        g_ptr_array_add(digests->names, g_steal_pointer(&shown));
        g_ptr_array_add(digests->labels, rt_printable(full, strlen(full)));
    }
    return slot;
}

static bool has_pass(const RtJob *job, const RtInput *input)
{
    const GArray *passes = job->output.plan->passes;
    for (guint i = 0; i < passes->len; i++)
        if (g_array_index(passes, RtPass, i).input == input)
            return true;
    return false;
}

static bool is_of_header_or_trailer(const RtColumn *column)
{
    const GPtrArray *kinds = column->input->record_types;
    for (guint i = 0; i < kinds->len; i++) {
        const RtRecordType *kind = kinds->pdata[i];
        if (!kind->is_row && g_ptr_array_find(kind->columns, column, NULL))
            return true;
    }
    return false;
}

/* The rows of an input that is only looked up never come by, so what was found stands for them. */
static void add_if_compared(RtUnitDigests *digests, const RtColumn *column)
{
    const RtColumn *origin = column;
    while (origin->source == RT_SOURCE_LOOKUP)
        origin = origin->original;
    bool counts = origin == column ? column->source == RT_SOURCE_READ &&
                                         (column->is_output || !is_of_header_or_trailer(column))
                                   : !has_pass(digests->job, origin->input);
    if (!counts || origin->input->info.is_table || column->input->info.is_table)
        return;
    size_t slot = slot_for(digests, origin->input, origin->name);
    const char *name = digests->names->pdata[slot];
    Compared compared = {column, origin->rules.type, slot, XXH3_64bits(name, strlen(name))};
    g_array_append_val(digests->compared, compared);
}

RtUnitDigests *rt_unit_digests_new(const RtJob *job)
{
    RtUnitDigests *digests = g_new(RtUnitDigests, 1);
    *digests = (RtUnitDigests){
        .job = job,
        .compared = g_array_new(FALSE, FALSE, sizeof(Compared)),
        .names = g_ptr_array_new_null_terminated(1, g_free, TRUE),
        .labels = g_ptr_array_new_with_free_func(g_free),
        .last_rows = g_new0(uint64_t, job->inputs->len),
        .text = g_string_new(NULL),
    };
    for (guint i = 0; i < job->columns->len; i++)
        add_if_compared(digests, job->columns->pdata[i]);
    const RtInput *first = job->inputs->pdata[0];
    if (first->wants_others)
        digests->others_slot = slot_for(digests, first, OTHER_FIELDS);
    digests->columns = g_strjoinv("\n", (char **)digests->names->pdata);
    digests->earlier_slots = g_new(int, digests->names->len + 1);
    return digests;
}

void rt_unit_digests_free(RtUnitDigests *digests)
{
    g_array_unref(digests->compared);
    g_ptr_array_unref(digests->names);
    g_ptr_array_unref(digests->labels);
    g_string_free(digests->text, TRUE);
    g_free(digests->columns);
    g_free(digests->last_rows);
    g_free(digests->earlier_slots);
    g_free(digests);
}

const char *rt_unit_digests_columns(const RtUnitDigests *digests)
{
    return digests->columns;
}

static size_t offset_of(size_t slot)
{
    return sizeof(uint64_t) + slot * sizeof(uint32_t);
}

size_t rt_unit_digests_size(const RtUnitDigests *digests)
{
    return offset_of(digests->names->len);
}

static uint32_t slot_in(const char *digests, size_t slot)
{
    uint32_t digest;
    memcpy(&digest, digests + offset_of(slot), sizeof digest);
    return GUINT32_FROM_LE(digest);
}

static void add_to_slot(char *digests, size_t slot, uint64_t more)
{
    uint32_t sum = GUINT32_TO_LE(slot_in(digests, slot) + (uint32_t)more);
    memcpy(digests + offset_of(slot), &sum, sizeof sum);
}

static uint64_t whole_in(const char *digests)
{
    uint64_t digest;
    memcpy(&digest, digests, sizeof digest);
    return GUINT64_FROM_LE(digest);
}

static void add_to_whole(char *digests, uint64_t more)
{
    uint64_t sum = GUINT64_TO_LE(whole_in(digests) + more);
    memcpy(digests, &sum, sizeof sum);
}

static uint64_t digest_of_cell(GString *text, RtCell cell, RtType type, uint64_t seed)
{
    rt_text_clear(text);
    if (cell.size > 0 && !rt_cell_is_lacking(cell))
        rt_append_key_part(text, cell, type, false);
    return XXH3_64bits_withSeed(text->str, text->len, seed);
}

void rt_unit_digests_of_row(RtUnitDigests *digests, const RtRow *row, char *out)
{
    const RtInput *input = digests->job->inputs->pdata[row->input];
    uint64_t above = input->parent ? digests->last_rows[input->parent->index] : 0, sum = 0;
    memset(out, 0, rt_unit_digests_size(digests));
    digests->last_rows[row->input] = above;
    if (input->info.is_table)
        return;
    for (guint i = 0; i < digests->compared->len; i++) {
        const Compared *compared = &g_array_index(digests->compared, Compared, i);
        if (compared->column->input != input)
            continue;
        uint64_t digest = digest_of_cell(digests->text, row->cells[compared->column->index],
                                         compared->type, compared->seed);
        add_to_slot(out, compared->slot, digest);
        sum += digest;
    }
    for (size_t i = 0; !input->parent && input->wants_others && i < row->others.count; i++) {
        RtCell name = row->others.names[i];
        uint64_t digest = digest_of_cell(digests->text, row->others.cells[i], RT_TYPE_TEXT,
                                         XXH3_64bits(name.text, name.size));
        add_to_slot(out, digests->others_slot, digest);
        sum += digest;
    }
    sum = GUINT64_TO_LE(sum);
    digests->last_rows[row->input] = XXH3_64bits_withSeed(&sum, sizeof sum, above);
    add_to_whole(out, digests->last_rows[row->input]);
}

void rt_unit_digests_add(const RtUnitDigests *digests, char *sum, const char *more)
{
    add_to_whole(sum, whole_in(more));
    for (size_t slot = 0; slot < digests->names->len; slot++)
        add_to_slot(sum, slot, slot_in(more, slot));
}

static void map_slots(RtUnitDigests *digests, const char *earlier_columns)
{
    g_auto(GStrv) names = g_strsplit(earlier_columns, "\n", -1);
    digests->earlier_columns = earlier_columns;
    digests->earlier_count = g_strv_length(names);
    digests->has_same_columns = digests->earlier_count == digests->names->len;
    for (guint slot = 0; slot < digests->names->len; slot++) {
        int found = (int)digests->earlier_count - 1;
        while (found >= 0 && !g_str_equal(names[found], digests->names->pdata[slot]))
            found--;
        digests->earlier_slots[slot] = found;
        digests->has_same_columns &= found >= 0;
    }
}

bool rt_unit_digests_match(RtUnitDigests *digests, const char *own, const RtUnit *earlier,
                           const char **column)
{
    if (earlier->columns != digests->earlier_columns)
        map_slots(digests, earlier->columns);
    *column = NULL;
    if (earlier->digests.size != offset_of(digests->earlier_count))
        return false;
    for (guint slot = 0; slot < digests->names->len; slot++) {
        int other = digests->earlier_slots[slot];
        if (other >= 0 && slot_in(own, slot) != slot_in(earlier->digests.text, (size_t)other)) {
            *column = digests->labels->pdata[slot];
            return false;
        }
    }
    return !digests->has_same_columns || whole_in(own) == whole_in(earlier->digests.text);
}
