"""Which sheet and which rows of a workbook are read, and which workbooks are refused."""

import random
import zipfile

import pytest

from harness import write
from reading import assert_fails, rows
from workbooks import (
    Raw,
    convert_file,
    links,
    ods,
    ods_parts,
    read_file,
    xlsx,
    xlsx_parts,
    zipped,
)

COLUMNS = '<column name="id"/><column name="sum" type="decimal"/>'
TABLE = [["id", "sum"], ["a", 1], ["b", 2.5]]
READ = [["a", "1"], ["b", "2.5"]]


@pytest.fixture(params=[("in.xlsx", xlsx), ("in.ods", ods)], ids=["xlsx", "ods"])
def read(request, tmp_path):
    name, make = request.param

    def read_sheets(sheets, attributes="", children=COLUMNS, **options):
        return read_file(tmp_path, name, make(sheets, **options), attributes, children)

    return read_sheets


def test_the_one_visible_sheet_with_the_columns_is_read(read):
    sheets = {"Notes": [["id", "note"]] * 150, "Old": TABLE[:2], "May": TABLE, "Empty": []}
    done = read(sheets, hidden=["Old"])
    assert (rows(done), list(done.documents)) == (READ, ["in.csv"])
    assert_fails(read(sheets), '"Old" and "May" both have the job\'s columns', "sheet=")
    assert rows(read(sheets, 'sheet="old"', hidden=["Old"])) == READ[:1]
    done = read(sheets, 'sheet="June"', hidden=["Old"])
    assert_fails(done, 'no sheet "June"', '"Notes", "Old" (hidden), "May", "Empty"')
    assert_fails(read(sheets, 'sheet="Empty"'), 'the sheet "Empty" is empty')


def test_a_missing_column_is_named_with_the_nearest_sheet(read):
    done = read({"Cover": [["Report"]], "May": [[], ["id", "summ"]], "Last": [["x", "y"]]})
    assert_fails(done, ':2: the header has no column "sum"', '(sheet "May", row 2)')


def test_titles_gaps_notes_and_missing_cells(read):
    sheet = [
        ["Payments"],
        [],
        [None, " ID ", "Sum"],
        [None, " a ", 1, None, "a note"],
        [" "],
        [None, "ID", "Sum"],
        [None, "b"],
    ]
    done = read([row[:3] for row in sheet])
    assert [row[:2] for row in rows(done)] == [["a", "1"], ["b", ""]]
    assert ":3: warning: skipped 1 row above this header" in done.messages
    # The output takes every column here, so a cell under no name would be lost.
    assert_fails(read(sheet), ":4: the row has 5 cells")


def test_a_note_beside_the_table_is_not_read(tmp_path):
    job = '<job version="1"><input/><output format="csv"><field name="id"/></output></job>'
    book = xlsx([["id"], ["a", None, "paid"], [None, None, "ask"]])
    assert convert_file(tmp_path, job, "in.xlsx", book).text == "id\na\n"


def test_line_rules_see_the_cells_joined_by_commas(read):
    sheet = [["id", "sum"], [], *TABLE[:2], ["Page", 2], TABLE[2], [], ["Total", "3.5 EUR"]]
    rules = 'skip-first="2" skip-lines="^Page,\\d"'
    assert rows(read(sheet, f'{rules} skip-last="1"')) == READ
    assert rows(read([*sheet, ["Signed", "me"]], f'{rules} stop-at="^Total,"')) == READ
    assert_fails(read(sheet[:-1], f'{rules} skip-last="1"'), ":6: skip-last would leave out")


def test_a_sheet_with_no_header(read):
    assert rows(read({"Empty": [], "May": TABLE[1:]}, 'header="false"')) == READ
    assert_fails(read({"A": TABLE[1:], "B": [[1]]}, 'header="false"'), "both have rows")
    assert_fails(read([["a", 1, 2]], 'header="false"'), "the row has 3 cells")
    done = read([["a", 1, 2], ["b"]], 'header="false"', '<column name="n" position="2"/>')
    assert (rows(done), done.messages.count("warning")) == ([["1"], [""]], 0)


def test_kinds_of_record(read):
    records = (
        '<record tag="H"><column name="rate" type="decimal" decimal=","/></record>'
        '<record tag="D" row="true"><column name="id"/></record>'
        '<record tag="T"><column name="n" equals="{count()}"/></record>'
    )
    sheet = [["H", 1.5], ["D", "a"], ["D", "b"], ["T", 2]]
    assert [row[:2] for row in rows(read(sheet, "", records))] == [["1.5", "a"], ["1.5", "b"]]
    assert read(sheet[:-1], "", records).status == 1


def test_hidden_rows_are_read_with_a_warning(tmp_path):
    cell = '<c t="str"><v>b</v></c><c><v>2.5</v></c>'
    done = read_file(tmp_path, "in.xlsx", xlsx([*TABLE[:2], Raw(f'<row hidden="1">{cell}</row>')]))
    assert rows(done) == READ
    assert "in.xlsx:3: warning: read 1 hidden row" in done.messages
    row = (
        '<t:table-row t:visibility="filter"><t:table-cell><x:p>b</x:p></t:table-cell></t:table-row>'
    )
    done = read_file(tmp_path, "in.ods", ods([*TABLE[:2], Raw(row)]))
    assert "in.ods:3: warning: read 1 hidden row" in done.messages


def test_two_sheets_of_a_workbook_serve_as_look_up_tables(tmp_path):
    sheets = {"Towns": [["t", "town"], [1, "Ulm"]], "Rates": [["r", "rate"], [7, 0.07]]}
    write(tmp_path / "lists.xlsx", xlsx(sheets))
    job = """<job version="1"><input name="rows"/>
      <input name="towns" file="lists.xlsx" parent="rows" on="t"><column name="town"/></input>
      <input name="rates" file="lists.xlsx" parent="rows" on="r">
        <column name="rate" type="decimal" decimal=","/>
      </input>
      <output format="csv">
        <field name="towns.town"/><field name="rates.rate"/>
      </output></job>"""
    assert (
        convert_file(tmp_path, job, "in.csv", "t,r\n1,7\n").text
        == "towns.town,rates.rate\nUlm,0.07\n"
    )


def test_a_fault_found_after_sorting_names_its_cell(tmp_path):
    job = """<job version="1"><input group="anywhere" unique="id">
        <column name="id" path="/a/b" key="true"/></input><output/></job>"""
    book = xlsx({"May": [[*[None] * 27, name] for name in ("id", "a", "a")]})
    assert_fails(convert_file(tmp_path, job, "in.xlsx", book), "in.xlsx:3:", 'sheet "May"')
    book = xlsx({"May": [[*[None] * 27, name] for name in ("id", "a_x0001_")]})
    assert_fails(convert_file(tmp_path, job, "in.xlsx", book), '(sheet "May", cell AB2)')


def test_parts_may_have_any_order_case_and_encoding(tmp_path):
    parts = xlsx_parts(TABLE)
    parts["xl/0.xml"] = parts["xl/0.xml"].encode("utf-16")
    parts["xl/my strings.xml"] = "\ufeff" + parts.pop("xl/strings.xml")
    parts["xl/_rels/book.xml.rels"] = links(
        ("worksheet", "../xl/./0.xml"), ("sharedStrings", "my%20strings.xml")
    )
    members = [(name.upper().replace("/", "\\"), content) for name, content in parts.items()]
    for seed in range(3):
        random.Random(seed).shuffle(members)
        assert rows(read_file(tmp_path, "IN.XLSM", zipped(members))) == READ


def test_text_under_a_workbooks_name_is_text(tmp_path):
    for name in "in.xls", "in.xlsx", "in.ods":
        assert rows(read_file(tmp_path, name, "id\tsum\na\t1\n")) == READ[:1]


def changed(parts, name, old, new):
    assert old in parts[name]
    return zipped(parts | {name: parts[name].replace(old, new, 1)})


def with_row(markup):
    return xlsx([*TABLE, Raw(markup)])


def without(name):
    return zipped({part: content for part, content in xlsx_parts(TABLE).items() if part != name})


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
ENTITY = '<!DOCTYPE sst [<!ENTITY e SYSTEM "job.xml">]><sst><si><t>&e;</t></si>'
LOCKED = {"META-INF/manifest.xml": "<m:manifest><m:encryption-data/></m:manifest>"}
BINARY = {"_rels/.rels": links(("officeDocument", "xl/workbook.bin"))}
SPACES = '<t:table-cell><x:p><x:s x:c="99999999999"/></x:p></t:table-cell>'
WIDE = '<t:table-cell t:number-columns-repeated="99999999"><x:p>a</x:p></t:table-cell>'
LONG = f'<t:table-row t:number-rows-repeated="4000000000">{WIDE.replace("9999", "1")}</t:table-row>'
REFUSED = {
    "old .xls format": ("in.xls", COMPOUND),
    "is encrypted, or": ("in.xlsx", COMPOUND),
    "is encrypted; open it": ("in.ods", zipped(ods_parts(TABLE) | LOCKED)),
    "binary .xlsb format": ("in.xlsb", zipped(BINARY)),
    "no workbook in it": ("in.xlsx", zipped({"in.csv": "id\n"})),
    "cut short": ("in.xlsx", xlsx(TABLE)[:-30]),
    "xl/0.xml: it is missing": ("in.xlsx", without("xl/0.xml")),
    "styles.xml: it is missing": ("in.xlsx", without("xl/styles.xml")),
    "a string that is not there": ("in.xlsx", without("xl/strings.xml")),
    "damaged (xl/0.xml: ": ("in.xlsx", changed(xlsx_parts(TABLE), "xl/0.xml", "</worksheet>", "")),
    "it has a DTD": ("in.xlsx", changed(xlsx_parts(TABLE), "xl/strings.xml", "<sst>", ENTITY)),
    "rows are out of order": ("in.xlsx", with_row('<row r="2"/>')),
    "cells are out of order": (
        "in.xlsx",
        with_row("<row>" + '<c r="A4"><v>1</v></c>' * 2 + "</row>"),
    ),
    "an unknown element": ("in.xlsx", with_row("<rows><row/></rows>")),
    "too long a tag": ("in.xlsx", with_row(f'<row x="{"x" * 400000}"/>')),
    "16,384 columns": ("in.ods", ods([*TABLE, [Raw(WIDE)]])),
    "max-row": ("in.ods", ods([*TABLE, [Raw(SPACES)]])),
    "max-unpacked": ("in.ods", ods([*TABLE, Raw(LONG)])),
}


@pytest.mark.parametrize("says", REFUSED)
def test_an_unreadable_workbook_is_refused_with_its_cause(tmp_path, says):
    name, content = REFUSED[says]
    assert_fails(read_file(tmp_path, name, content, 'on-error="reject"'), name, says)


def test_a_link_never_leads_out_of_the_workbook(tmp_path):
    parts = xlsx_parts(TABLE)
    outside = write(tmp_path / "sheet.xml", parts["xl/0.xml"])
    for target in f'{outside}"', '../sheet.xml"', f'{outside.as_uri()}" TargetMode="External"':
        book = changed(parts, "xl/_rels/book.xml.rels", '0.xml"', target)
        assert_fails(read_file(tmp_path, "in.xlsx", book), "the workbook is damaged")


def test_a_changed_digit_fails_the_checksum(tmp_path):
    for name, parts in ("in.xlsx", xlsx_parts(TABLE)), ("in.ods", ods_parts(TABLE)):
        book = zipped(parts, zipfile.ZIP_STORED).replace(b"2.5", b"9.5")
        assert_fails(read_file(tmp_path, name, book), "the file is damaged", "CRC")


def test_only_a_csv_job_reads_a_workbook(tmp_path):
    done = read_file(
        tmp_path, "in.xlsx", xlsx(TABLE), 'format="fixed"', '<column name="a" size="1"/>'
    )
    assert_fails(done, "this is a workbook")


@pytest.mark.parametrize("start", ['<?xml version="1.0"?>\n<Workbook>', "\n<HTML>\n<table>"])
def test_markup_under_a_workbooks_name_is_named(tmp_path, start):
    done = read_file(tmp_path, "in.xls", f'{start}\n<td a="1,2">', "", '<column name="a"/>')
    assert_fails(done, "this is HTML or XML, not CSV")
