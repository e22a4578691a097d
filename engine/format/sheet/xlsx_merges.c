#include "format/sheet/xlsx_merges.h"

#include "format/sheet/xml_part.h"
#include "job/job.h"

/* A range takes memory, and time for each of its columns. This allows some four million. */
enum { COST_OF_RANGE = 256, MOST_COST = 1 << 30 };

typedef struct {
    uint32_t first;
    uint32_t last;
} Span;

typedef struct {
    Span rows;
    uint16_t first_column; /* from 1 */
    uint16_t last_column;
} Range;

struct RtMerges {
    RtWorkbook *book;
    GArray *ranges; /* Range, by their first rows */
    size_t cost;
    guint begun;                   /* how many of them start at or above the latest row */
    Span covered[RT_MOST_COLUMNS]; /* the rows that the latest range in each column covers */
};

static uint32_t take_row(RtCell *reference)
{
    uint64_t row = 0;
    for (; reference->size > 0 && g_ascii_isdigit(*reference->text); reference->size--) {
        row = row * 10 + (uint64_t)(*reference->text++ - '0');
        row = MIN(row, UINT32_MAX - 1);
    }
    return (uint32_t)row;
}

/* Of a reference such as A4:A5. False if it names no more than a cell. */
static bool parse_range(RtCell text, Range *range)
{
    uint32_t first_column = rt_take_column(&text), first_row = take_row(&text);
    if (text.size == 0 || *text.text != ':')
        return false;
    text = (RtCell){text.text + 1, text.size - 1};
    uint32_t last_column = rt_take_column(&text), last_row = take_row(&text);
    last_column = MIN(last_column, RT_MOST_COLUMNS);
    *range = (Range){{first_row, last_row}, (uint16_t)first_column, (uint16_t)last_column};
    return first_column > 0 && first_column <= last_column && first_row <= last_row;
}

static bool on_open(void *data, const RtTag *tag)
{
    RtMerges *merges = data;
    Range range;
    if (tag->depth == 0 || !parse_range(rt_attribute(tag, "ref"), &range))
        return tag->depth == 0;
    g_array_append_val(merges->ranges, range);
    merges->cost += (size_t)(COST_OF_RANGE + range.last_column - range.first_column);
    if (merges->cost > MOST_COST)
        rt_workbook_fail(merges->book, "the sheet has millions of merged cells, which is past the "
                                       "limit; unmerge them, or save it as CSV");
    return false;
}

static int compare_ranges(const void *a, const void *b)
{
    uint32_t first_a = ((const Range *)a)->rows.first, first_b = ((const Range *)b)->rows.first;
    return (first_a > first_b) - (first_a < first_b);
}

RtMerges *rt_merges_read(RtWorkbook *book, const char *path)
{
    g_autoptr(RtMerges) merges = g_new0(RtMerges, 1);
    merges->book = book;
    merges->ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    rt_read_part(book, path, &(RtPartReader){on_open, .root = "mergeCells"}, merges);
    g_array_sort(merges->ranges, compare_ranges);
    return merges->ranges->len > 0 ? g_steal_pointer(&merges) : NULL;
}

void rt_merges_free(RtMerges *merges)
{
    g_array_unref(merges->ranges);
    g_free(merges);
}

bool rt_merges_cover(RtMerges *merges, uint64_t row, uint64_t column)
{
    for (; merges->begun < merges->ranges->len; merges->begun++) {
        const Range *range = &g_array_index(merges->ranges, Range, merges->begun);
        if (range->rows.first > row)
            break;
        for (size_t i = range->first_column; i <= range->last_column; i++)
            merges->covered[i - 1] = range->rows;
        merges->covered[range->first_column - 1].first++;
    }
    return column < RT_MOST_COLUMNS && row >= merges->covered[column].first &&
           row <= merges->covered[column].last;
}
