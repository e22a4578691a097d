"""tFileInputExcel, and the sheet="*" that its All sheets becomes."""

import io
from datetime import datetime

import openpyxl

from harness import rowtree, write
from talend.items import Item, table


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def reads(item, schema, sheet=None, **options):
    sheets = {"SHEETLIST": [{"SHEETNAME": f'"{sheet}"'}]} if sheet else {"ALL_SHEETS": True}
    return item.add(
        "tFileInputExcel", schema, FILENAME='"C:/b.xls"', HEADER="1", **sheets, **options
    )


def test_one_sheet_looks_up_in_another(tmp_path):
    item = Item()
    tables = [
        table("inputTables", "row2", "id:Integer", "row1.id"),
        table("outputTables", "out", "a", 'row1.name + "@" + row2.city'),
    ]
    people = reads(item, "id:Integer, name", "People", FIRST_COLUMN="2", LAST_COLUMN="3")
    step = item.add(
        "tMap", {"out": "a"}, people, reads(item, "id:Integer, city", "Homes"), data=tables
    )
    item.writes("a", (step, "out"))
    data = workbook(
        Homes=[["n", "c"], [2, "Bern"]], People=[["x"], ["-", 2, "bob"], ["-", 1, "ann"]]
    )
    assert item.text(tmp_path, data, file="b.xlsx") == "bob@Bern\nann@null\n"


def test_all_sheets(tmp_path):
    item = Item()
    item.writes("n:Integer", reads(item, "n:Integer", AFFECT_EACH_SHEET=True, FOOTER="1"))
    data = workbook(A=[["n"], [1], [2], ["end"]], Empty=[], B=[["n"], [3], ["end"]])
    assert item.text(tmp_path, data, file="b.xlsx") == "1\n2\n3\n"


def test_each_of_all_sheets_has_its_header_and_its_name_in_messages(tmp_path):
    reading = '<input sheet="*" on-error="reject" unique="N"><column name="N"/></input>'
    writing = '<output format="csv"><field name="N"/><field name="_input"/></output>'
    write(tmp_path / "job.xml", f'<job version="1">{reading}{writing}</job>')
    write(
        tmp_path / "b.xlsx",
        workbook(A=[["N"], [1]], Notes=[["text"]], B=[["x", "N"], [0, 2], [0, 1]]),
    )
    done = rowtree("convert", "job.xml", "b.xlsx", cwd=tmp_path, text=True)
    assert (done.returncode, done.stdout) == (3, "N,_input\n1,b.xlsx[A]\n2,b.xlsx[B]\n")
    for text in ("b.xlsx[B]:3: ", "line 2 of b.xlsx[A]", 'skipped the sheet "Notes"'):
        assert text in done.stderr


def test_an_empty_cell_is_null_and_a_date_keeps_its_time(tmp_path):
    item = Item()
    source = reads(item, "a, b, land, day:Date:dd-MM-yyyy", "A")
    expressions = 'row1.a == null ? "none" : row1.a', '"" + row1.b', "row1.land", "row1.day"
    item.maps(source, "w, x, y, z:Date:yyyy-MM-dd HH:mm", *expressions)
    item.defaults(land='"NO"')
    rows = [
        ["h"],
        [None, "b", None, datetime(2024, 1, 2, 10, 30)],
        ["a", None, "CH", "03-01-2024"],
        ["a"],
    ]
    assert item.text(tmp_path, workbook(A=rows), file="b.xlsx").splitlines() == [
        "none;b;NO;2024-01-02 10:30",
        "a;null;CH;2024-01-03 00:00",
        "a;null;NO;",
    ]
