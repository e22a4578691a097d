#include "format/sheet/workbook_file.h"

#include "format/sheet/ods.h"
#include "format/sheet/xlsx.h"

void rt_workbook_read(RtWorkbook *book)
{
    if (rt_is_xlsx(book->archive))
        rt_read_xlsx(book);
    else if (rt_is_ods(book->archive))
        rt_read_ods(book);
    else
        rt_workbook_fail(book, "this is a zip archive with no workbook in it; if it holds the "
                               "rows, end its name with .zip");
}
