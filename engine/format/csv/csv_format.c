/* CSV: its row for the table of formats. */
#include "format/csv/csv_finder.h"
#include "format/csv/csv_reader.h"
#include "format/flat/flat.h"

static RtReader *reader_new(const RtRows *rows)
{
    return rt_csv_reader_new(rows, rt_fastest_scan());
}

const RtFormat rt_csv_format = {
    .name = "csv",
    .title = "CSV",
    .has_names = true,
    .match = "*.csv *.tsv *.txt *.dat",
    .input_attributes = "separator quote escape quoted-null unwrap short-rows " RT_LINES_ATTRIBUTES,
    .reader_new = reader_new,
    .row_finder_new = rt_csv_finder_new,
    .pattern = "%f.csv",
    .output_attributes = "separator quote null-text " RT_FLAT_ATTRIBUTES,
    RT_FLAT_OUTPUT,
};
