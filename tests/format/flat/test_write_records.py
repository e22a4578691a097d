"""Output by a copybook, and with packed and binary fields."""

import pytest

from copybook.records import (
    EBCDIC,
    RDW,
    REJECT,
    assert_refused,
    document,
    packed,
    text,
    with_length_words,
    write_records,
)
from harness import convert, rowtree, write
from reading import assert_fails


@pytest.mark.parametrize(
    ("clauses", "value", "content"),
    [
        ("X(3)", "Ä", "63 40 40"),
        ("X(3) JUST", "A", "40 40 C1"),
        ("9(3)", "7", "F0 F0 F7"),
        ("S9V99", "1.2", "F1 F2 C0"),
        ("S9V99", "-1.230", "F1 F2 D3"),
        ("S9", "-0.0", "C0"),
        ("S99 LEADING", "-2", "D0 F2"),
        ("S99 LEADING SEPARATE", "-2", "60 F0 F2"),
        ("S99 TRAILING SEPARATE", "+2", "F0 F2 4E"),
        ("99PP", "1200", "F1 F2"),
        ("9(4) COMP-3", "12", "00 01 2F"),
        ("S9V99 COMP-3", "1", "10 0C"),
        ("S9V99 COMP-3", "-0.01", "00 1D"),
        ("S9(3) COMP-3", "", "40 40"),
        ("S9(4) COMP", "-2", "FF FE"),
        ("9(4) COMP-5", "60855", "ED B7"),
        ("S9(18) COMP-5", str(-(2**63)), "80" + "00" * 7),
    ],
)
def test_values(tmp_path, clauses, value, content):
    copybook = f"01 R. 05 K PIC X. 05 FILLER PIC 9 COMP-3. 05 A PIC {clauses}."
    done = write_records(tmp_path, copybook, f"A,K\n{value},A\n")
    assert document(done) == bytes.fromhex("C1 40" + content)


def test_a_signed_zero_is_the_same_in_every_code_page(tmp_path):
    attributes = 'encoding="IBM273" newline="none"'
    done = write_records(tmp_path, "01 R. 05 A PIC S99.", "A\n10\n-10\n", attributes)
    assert document(done) == b"\xf1\xc0\xf1\xd0"


@pytest.mark.parametrize(
    ("clauses", "value", "says"),
    [
        ("9(3)", "1000", "too large"),
        ("S9(4) COMP-3", "-10000", "too large"),
        ("S9(4) COMP", "10000", "too large"),
        ("S9(4) COMP-5", "32768", "too large"),
        ("S9(3)", "9" * 100, "too large"),
        ("S9V9 COMP-3", "1.25", "more decimals"),
        ("9PP", "150", "not a multiple of 100"),
        ("9(3)", "-1", "no sign"),
        ("9(3)", "1e2", "not a number"),
        ("9(3) COMP", "", "cannot be blank"),
        ("X(2)", "abc", "3 bytes long"),
        ("X(2)", "€", "IBM037 has no"),
    ],
)
def test_no_value_is_cut_to_fit(tmp_path, clauses, value, says):
    copybook, data = f"01 R. 05 K PIC X. 05 A PIC {clauses}.", f"K,A\nx,{value}\ny,0\n"
    done = write_records(tmp_path, copybook, data, reading=f"<input {REJECT}/>")
    (reject,) = done.rejects
    assert (reject["line"], reject["column"]) == ("2", "A") and says in reject["reason"]
    assert document(done) == document(write_records(tmp_path, copybook, "K,A\ny,0\n"))


def test_only_a_filler_may_lack_a_column(tmp_path):
    assert_fails(write_records(tmp_path, "01 R. 05 A PIC X. 05 BB PIC X.", "A\nx\n"), "BB")


def test_a_date_is_written_in_its_format(tmp_path):
    reading = '<input><column name="DUE" type="date" write-format="%Y%m%d"/></input>'
    copybook = "01 R. 05 DUE PIC 9(8) COMP-3."
    done = write_records(tmp_path, copybook, "DUE\n2027-03-01\n", reading=reading)
    assert document(done) == packed(20270301, 5, "F")


ORDER = "01 R. 05 N PIC 9. 05 SKU PIC XX OCCURS 1 TO 2 DEPENDING ON N. 05 NOTE PIC X."
HEADER = "N,SKU-1,SKU-2,NOTE\n"


def test_a_table_is_as_long_as_its_count(tmp_path):
    data = HEADER + "1,a,,x\n2,b,c,y\n"
    assert document(write_records(tmp_path, ORDER, data)) == text("1a x  2b c y")
    expected = with_length_words(text("1a x"), text("2b c y"))
    assert document(write_records(tmp_path, ORDER, data, RDW)) == expected


@pytest.mark.parametrize(
    ("row", "says"),
    [("1,a,b,x", "would be lost"), ("3,a,b,x", "from 1 to 2"), (",a,b,x", "from 1 to 2")],
)
def test_a_count_must_cover_the_values(tmp_path, row, says):
    assert_fails(write_records(tmp_path, ORDER, HEADER + row), "in.csv:2: ", says)


def test_lines_name_their_alternatives(tmp_path):
    copybook = """01 PAY. 05 T PIC X. 05 SUM PIC S9(3) COMP-3. 05 NAME PIC X(3).
        01 FOOT. 05 FOOT-T PIC X. 05 TOTAL PIC S9(5) COMP-3."""
    children = """<total name="TOTAL" sql="sum(SUM)"/><total name="FOOT-T" sql="'T'" type="text"/>
        <line each=""/><line item="FOOT"/>"""
    done = write_records(tmp_path, copybook, "T,SUM,NAME\nP,5,Ann\nP,-7,Bob\n", RDW, children)
    assert document(done) == with_length_words(
        text("P") + packed(5, 2) + text("Ann"),
        text("P") + packed(-7, 2) + text("Bob"),
        text("T") + packed(-2, 3),
    )


def test_every_byte_passes_among_text(tmp_path):
    job = """<job version="1"><input/><output format="fixed" newline="none">
        <field name="T" size="3"/><field name="N" size="2" usage="binary"/>
        <field name="N" size="4" usage="packed" implied-scale="1"/></output></job>"""
    numbers = range(-(2**15), 2**15, 3)
    done = convert(tmp_path, job, "T,N\n" + "".join(f"한,{n}\n" for n in numbers))
    records = ("한".encode() + n.to_bytes(2, signed=True) + packed(n * 10, 4) for n in numbers)
    assert document(done) == b"".join(records)


@pytest.mark.parametrize("framing", [EBCDIC, RDW])
def test_an_append_needs_whole_records(tmp_path, framing):
    first = document(write_records(tmp_path, ORDER, HEADER + "1,a,,x", f'{framing} append="true"'))
    words = ["convert", "job.xml", "in.csv", "-o", "out"]
    assert rowtree(*words, cwd=tmp_path).returncode == 0
    assert (tmp_path / "out/in.txt").read_bytes() == first * 2
    write(tmp_path / "out/in.txt", first[:-1])
    assert b"its last record is not whole" in rowtree(*words, cwd=tmp_path).stderr
    assert (tmp_path / "out/in.txt").read_bytes() == first[:-1]


@pytest.mark.parametrize(
    ("attributes", "children", "says"),
    [
        ('encoding="UTF-16"', "", "digits of one byte"),
        ('length="3"', "", "length is 3"),
        ('header="true"', "", "without lines or a copybook"),
        ("", '<line item="NOTE"/>', "NOTE is no kind of record"),
    ],
)
def test_mistakes_in_the_job(tmp_path, attributes, children, says):
    assert_refused(write_records(tmp_path, ORDER, HEADER, attributes, children), says)
