"""What init makes of workbooks and packed files."""

import datetime
import gzip
import xml.etree.ElementTree as ET

import pytest

from harness import public_data, rowtree, write
from workbooks import Raw, convert_file, ods, xlsx, zipped

BOTH = pytest.mark.parametrize(("name", "make"), [("in.xlsx", xlsx), ("in.ods", ods)])
HEADER = ["Day", "Payee", "Sum"]
BODY = [[datetime.datetime(2024, 1, 2), "Birch", 1.5], [datetime.datetime(2024, 1, 5), "Total", 3]]
ROWS = [["2024-01-02", "Birch", "1.5"], ["2024-01-05", "Total", "3"]]
TEXT = b"Day;Payee;Sum\n2024-01-02;Birch;1.5\n2024-01-05;Total;3\n"
BOOK = xlsx([HEADER, *BODY])


def init(folder, name, content, *words):
    write(folder / name, content)
    return rowtree("init", name, *words, cwd=folder)


def read(folder, name, content, *words):
    """The draft, and the rows that it reads from its own sample with no message."""
    drafted = init(folder, name, content, *words)
    assert (drafted.returncode, drafted.stderr) == (0, b"")
    job = drafted.stdout.decode()
    done = convert_file(folder, job, name, content)
    assert done.messages == "", job
    return job, [[cell.text or "" for cell in row] for row in ET.fromstring(done.text)]


@BOTH
@pytest.mark.parametrize(
    ("sheet", "says"),
    [
        ([HEADER, *BODY], '">\n    <column name="Day"'),
        ([["Payments"], [], HEADER, *BODY], 'skip-first="2"'),
        ([[], *([None, *row] for row in [HEADER, *BODY])], 'name="Day"'),
        ([HEADER, *BODY, ["Total", None, 4.5]], 'skip-lines="^Total,,"'),
        ([HEADER, *BODY, ["Total", None, 4.5], [], ["Seen by Ada"]], "|Seen by Ada)"),
        ([["Day", None, "Day"], *BODY], 'position="3"'),
        (BODY, 'header="false"'),
        ([["Payments"], *BODY], 'header="false" skip-first="1"'),
    ],
    ids=range(8),
)
def test_the_draft_reads_the_sheet(tmp_path, name, make, sheet, says):
    job, rows = read(tmp_path, name, make(sheet))
    assert (rows, says in job, "sheet=" in job) == (ROWS, True, False), job


@BOTH
def test_a_missing_cell_makes_no_short_row(tmp_path, name, make):
    job, rows = read(tmp_path, name, make([HEADER, *BODY, ["2024-01-06", "Cedar"]]))
    assert (rows, "short-rows" in job) == ([*ROWS, ["2024-01-06", "Cedar", ""]], False)


@BOTH
def test_the_fullest_visible_sheet_is_read_unless_one_is_named(tmp_path, name, make):
    sheets = {"Notes": [["A", "B"], ["x", 1]], "Now": [HEADER, *BODY], "Old": [HEADER, *BODY * 2]}
    book = make(sheets, hidden=["Old"])
    job, rows = read(tmp_path, name, book)
    assert (rows, 'sheet="Now"' in job) == (ROWS, True)
    assert '"Notes", "Now", "Old" (hidden)' in job
    assert read(tmp_path, name, book, "--sheet", "old")[1] == ROWS * 2


def test_the_footer_of_a_long_sheet(tmp_path):
    book = xlsx([HEADER, *BODY * 700, ["Total", None, 3150]])
    assert read(tmp_path, "in.xlsx", book)[1] == ROWS * 700


def test_a_name_with_a_nul_goes_by_its_position(tmp_path):
    assert read(tmp_path, "in.xlsx", xlsx([["Day", "Pay_x0000_ee", "Sum"], *BODY]))[1] == ROWS


def test_an_error_cell_is_noted(tmp_path):
    book = xlsx([HEADER, *BODY, ["2024-01-06", "Cedar", Raw('<c t="e"><v>#N/A</v></c>')]])
    assert b"Line 4 has an error" in init(tmp_path, "in.xlsx", book).stdout


def test_the_draft_reads_every_public_workbook(tmp_path):
    folder = public_data("sheets")
    books = [*folder.glob("*.xls?"), *folder.glob("*.ods")]
    assert len(books) > 10
    for book in books:
        job = rowtree("init", book).stdout.decode()
        assert convert_file(tmp_path, job, book.name, book.read_bytes()).status == 0, book.name


@pytest.mark.parametrize(
    ("name", "content", "match"),
    [
        ("in.CSV.GZ", gzip.compress(TEXT), "*.csv.gz"),
        ("in.2024.gz", gzip.compress(TEXT), "*.gz"),
        ("in.zip", zipped({"a/export": TEXT, "__MACOSX/a/._export": "x"}), "*.zip"),
        ("in.zip", zipped({"readme.txt": "Hello", "export.csv": TEXT}), "*.zip *.csv"),
        ("in.zip", zipped({"export.xlsx": BOOK}), "*.zip"),
        ("in.xlsx.gz", gzip.compress(BOOK), "*.xlsx.gz"),
        ("in.xlsm", BOOK, "*.xlsm"),
        ("in.xls", TEXT, "*.xls"),
    ],
    ids=range(8),
)
def test_match_names_what_the_default_does_not(tmp_path, name, content, match):
    job, rows = read(tmp_path, name, content)
    assert (rows, f'<input match="{match}"' in job) == (ROWS, True), job


def test_packed_xml(tmp_path):
    packed = gzip.compress(b"<d><n>1</n><n>2</n></d>")
    job = init(tmp_path, "in.xml.gz", packed).stdout.decode()
    assert convert_file(tmp_path, job, "in.xml.gz", packed).text.split() == ["n", "1", "2"]


@pytest.mark.parametrize(
    ("name", "content", "words", "says"),
    [
        ("in.xlsx", BOOK[:-30], [], "cut short"),
        ("in.gz", gzip.compress(TEXT)[:-3], [], "cut short"),
        ("in.zip", zipped({"a.csv": TEXT, "b.csv": TEXT}), [], 'both "a.csv" and "b.csv"'),
        ("in.zip", zipped({"a.gz": gzip.compress(TEXT)}), [], "packed twice"),
        ("in.xls", bytes.fromhex("D0CF11E0A1B11AE1"), [], "old .xls format"),
        ("in.xlsx", xlsx([]), [], 'no visible sheet has any rows; the workbook has "One"'),
        ("in.xlsx", BOOK, ["--sheet", "Two"], "no sheet of that name"),
        ("in.csv", TEXT, ["--sheet", "One"], "no workbook"),
    ],
    ids=range(8),
)
def test_refusals(tmp_path, name, content, words, says):
    done = init(tmp_path, name, content, *words)
    message = done.stderr.decode()
    assert (done.returncode, done.stdout) == (1, b"")
    assert message.startswith(f"{name}: ") and says in message, message


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (gzip.compress(TEXT), "ends in .gz"),
        (b"PK\3\4\n\0\x99", "ends in .xlsx, .ods or .zip"),
        (bytes.fromhex("D0CF11E0A1B11AE1"), "save it as CSV"),
    ],
    ids=range(3),
)
def test_init_and_convert_say_what_a_misnamed_file_is(tmp_path, content, says):
    job, _ = read(tmp_path, "good.csv", TEXT)
    assert says in init(tmp_path, "in.csv", content).stderr.decode()
    assert says in convert_file(tmp_path, job, "in.csv", content).messages
