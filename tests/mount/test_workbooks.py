"""Workbooks and packed files in a mount."""

import datetime
import gzip
import re

import pytest

from harness import need_program, run
from workbooks import xlsx

OUTBOX = """<job version="1">
  <input match="*.csv *.gz *.xlsx *.ods" LIVE>
    <column name="name" path="/all/row/@name" key="true"/>
    <column name="day" path="/all/row/day" type="date" date-format="%d.%m.%Y"/>
    <column name="sum" path="/all/row/sum" type="decimal" scale="2"/>
    <column name="code" path="/all/row/code"/>
  </input>
  <output previous="keep"/>
</job>"""
PLAIN = OUTBOX.replace("LIVE", "")
HEADER = ["name", "day", "sum", "code"]
TEXT = b"name,day,sum,code\nAda,01.03.2024,1.5,7\n"


def test_a_fault_shows_in_the_status_and_not_at_close(mount):
    m = mount(PLAIN)
    m.put("bad.xlsx", xlsx([HEADER, ["Ada", None, "much"]]))
    m.put("cut.csv.gz", gzip.compress(TEXT)[:-3])
    m.put("row.csv.gz", gzip.compress(TEXT + b"Bob\n"))
    status = m.status()
    assert {row["state"] for row in status.values()} == {"failed"}
    assert status["bad.xlsx"]["message"].endswith('(sheet "One", cell C2)')
    assert "cut short" in status["cut.csv.gz"]["message"]
    assert m.documents() == {}
    m.put("cut.csv.gz", gzip.compress(TEXT))
    assert list(m.documents()) == ["cut.xml"]


@pytest.mark.parametrize("restarts", [False, True])
def test_an_outbox_sends_no_row_of_a_packed_file_twice(mount, restarts):
    m = mount(PLAIN)
    m.put("a.gz", gzip.compress(TEXT, mtime=0))
    sent = m.documents()
    if restarts:
        m.restart()
    m.append("a.gz", gzip.compress(b"Bob,02.03.2024,2,8\n"))
    assert "cannot grow" in m.status()["a.gz"]["message"]
    m.put("a.gz", gzip.compress(TEXT, mtime=0))
    assert (m.state("a.gz"), m.documents()) == ("duplicate", sent)


def test_a_view_reads_a_packed_file_again_when_it_changes(mount):
    m = mount(PLAIN.replace('previous="keep"', ""))
    m.put("a.gz", gzip.compress(TEXT))
    assert m.documents()["a.xml"].count(b"<row ") == 1
    m.append("a.gz", gzip.compress(b"Bob,02.03.2024,2,8\n"))
    assert [document.count(b"<row ") for document in m.documents().values()] == [2]


def test_live_waits_for_the_end_of_a_packed_file(mount):
    m = mount(OUTBOX.replace("LIVE", 'live="1ms"'))
    packed = gzip.compress(TEXT * 50, compresslevel=0)
    with open(m.input / "a.gz", "wb", buffering=0) as file:
        for at in range(0, len(packed), 100):
            file.write(packed[at : at + 100])
            assert m.state("a.gz") == "writing"
    assert [document.count(b"<row ") for document in m.documents().values()] == [50]


def test_a_long_number_is_no_key(mount):
    m = mount(OUTBOX.replace("LIVE", 'on-error="reject"').replace('"keep"', '"keep" once="code"'))
    codes = [123456789012345, 1234567890123451, "1234567890123452"]
    m.put("a.xlsx", xlsx([HEADER, *([f"n{i}", None, 1, code] for i, code in enumerate(codes))]))
    (document,) = m.documents().values()
    assert re.findall(rb"<code>(\d+)", document) == [b"123456789012345", b"1234567890123452"]
    (reject,) = m.rejects()
    assert (reject["line"], reject["column"]) == ("3", "code")
    assert "over 15 digits cannot be a key" in reject["reason"]


@pytest.mark.slow
def test_libreoffice_saves_into_a_mount(mount, tmp_path):
    import openpyxl  # the quick tests go without it

    def save(form, *sources):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        words = [need_program("soffice"), profile, "--headless", "--convert-to", form]
        done = run("env", "LC_ALL=C.UTF-8", *words, "--outdir", m.input, *sources)
        assert done.returncode == 0, done.stderr

    march = datetime.date(2024, 3, 1)
    book = openpyxl.Workbook()
    for row in (
        ["Payments"],
        [],
        HEADER,
        ["Müller & Söhne, KG", march, 1234.5, 42],
        ['"Oak"\nand ash', march, "=C4*0.1+0.1+0.2", "007"],
        [" Birch ", None, -3],
    ):
        book.active.append(row)
    for cell, form in {"B4": "dd.mm.yyyy", "B5": "dd.mm.yyyy", "D4": "00000"}.items():
        book.active[cell].number_format = form
    book.save(tmp_path / "source.xlsx")

    runs = tmp_path / "runs"
    m = mount(PLAIN, "--approve", f"echo >> {runs}")
    for count, form in enumerate(["csv:Text - txt - csv (StarCalc):44,34,76", "xlsx", "ods"], 1):
        save(form, tmp_path / "source.xlsx")
        assert len(m.documents()) == len(runs.read_text()) == count
    assert {name: row["state"] for name, row in m.status().items()} == {
        f"source.{extension}": "done" for extension in ("csv", "xlsx", "ods")
    }
    export, *workbooks = m.documents().values()
    assert workbooks == [export, export]
    assert b"<sum>123.75</sum>" in export and b"<code>00042</code>" in export
