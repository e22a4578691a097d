"""Records that are cut as bytes: their numbers, their ends, their tables and their kinds."""

import gzip

import pytest

from copybook.records import (
    EBCDIC,
    RDW,
    REJECT,
    assert_refused,
    packed,
    read_records,
    text,
    with_length_words,
)
from harness import convert, rowtree, run, write
from reading import NULL, assert_fails, job, read, rows

ACCOUNT = "01 R. 05 NAME PIC X(4). 05 SUM PIC S9(3)V99 COMP-3."
ANN, BOB = text("Ann ") + packed(150, 3), text("Bob ") + packed(-2500, 3)
BOTH = [["Ann", "1.50"], ["Bob", "-25.00"]]


@pytest.mark.parametrize(
    ("clauses", "content", "value"),
    [
        ("X(5)", "40 C1 40 00 40", " A"),
        ("X(3) JUSTIFIED", "40 40 C1", "A"),
        ("X(2)", "63 4A", "Ä¢"),
        ("ZZ9.9-", "40 F1 F2 4B F5 60", " 12.5-"),
        ("9(3)", "F0 F0 F7", "7"),
        ("S9V99", "F1 F2 D0", "-1.20"),
        ("S9V99", "F0 F0 D0", "0.00"),
        ("S99 LEADING", "D1 F2", "-12"),
        ("S99 LEADING SEPARATE", "60 F1 F2", "-12"),
        ("S99 TRAILING SEPARATE", "F1 F2 4E", "12"),
        ("99PPP", "F1 F2", "12000"),
        ("SVPP9", "D5", "-0.005"),
        ("S9(3) COMP-3", "12 3B", "-123"),
        ("S9(3) COMP-3", "12 3F", "123"),
        ("S9(36)V99 COMP-3", "09" + "99" * 18 + "9D", "-" + "9" * 36 + ".99"),
        ("S99V99 COMP", "FF FE", "-0.02"),
        ("9(4) COMP-5", "FF FE", "65534"),
        ("S9(18) COMP-5", "80" + "00" * 7, str(-(2**63))),
        ("9(18) COMP-5", "FF" * 8, str(2**64 - 1)),
        ("9(4) COMP", "00 00", "0"),
        ("9(4) COMP-5", "40 40", "16448"),
        ("S9(7)V99 COMP", "40 40 40 40", NULL),
        ("S9(3) COMP-3", "40 40", NULL),
        ("S9(3) COMP-3", "00 00", NULL),
        ("9(3)", "40 40 40", NULL),
        ("S9 LEADING SEPARATE", "00 00", NULL),
    ],
)
def test_values(tmp_path, clauses, content, value):
    done = read_records(tmp_path, f"01 R. 05 A PIC {clauses}.", bytes.fromhex(content))
    assert rows(done) == [[value]]


@pytest.mark.parametrize(
    ("clauses", "good", "bad"),
    [
        ("S9(3) COMP-3", "00 1C", "1A 3C"),
        ("S9(3) COMP-3", "00 1C", "12 34"),
        ("S9(3) COMP-3", "00 1C", "40 00"),
        ("S99 COMP-3", "00 1C", "12 3C"),
        ("9(3) COMP-3", "00 1F", "12 3D"),
        ("99", "F0 F1", "40 F1"),
        ("99", "F0 F1", "F1 D1"),
        ("S99", "F0 C1", "C1 F1"),
        ("S9 LEADING SEPARATE", "4E F1", "40 F1"),
    ],
)
def test_a_bad_digit_or_sign_makes_a_bad_row(tmp_path, clauses, good, bad):
    copybook = f"01 R. 05 K PIC X. 05 A PIC {clauses}."
    data = bytes.fromhex(f"C1 {good} C2 {bad} C3 {good}")
    says = f"in.csv:2: column A: the bytes {bad} at offset 1 "
    assert_fails(read_records(tmp_path, copybook, data), says)
    done = read_records(tmp_path, copybook, data, f"{EBCDIC} {REJECT}")
    assert (done.status, rows(done)) == (3, [["A", "1"], ["C", "1"]])
    assert [reject["line"] for reject in done.rejects] == ["2"]


def test_a_rejected_record_is_listed_in_hex(tmp_path):
    data = bytes(range(250))
    done = read_records(tmp_path, "01 R. 05 FILLER PIC X(248). 05 A PIC 999 COMP-3.", data)
    assert [reject["row"] for reject in done.rejects] == [data.hex().upper()]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("IBM037", "Zoë ¢5"),
        ("IBM1140", "€ 5"),
        ("IBM930", "A東京B"),
        ("Shift_JIS", "ｱ表A"),
        ("ISO-2022-JP", "A東京B"),
        ("windows-1258", "Việt"),
        ("UTF-8", "é東😀"),
    ],
)
def test_text_is_decoded_field_by_field(tmp_path, encoding, words):
    field = run("iconv", "-f", "UTF-8", "-t", encoding, input=words.encode()).stdout
    copybook, attributes = "01 R. 05 A PIC X(20) OCCURS 2.", f'encoding="{encoding}" newline="none"'
    done = read_records(tmp_path, copybook, field.ljust(20, b"\0") * 2, attributes)
    assert rows(done) == [[words, words]]


def test_signs_in_ascii(tmp_path):
    done = read_records(tmp_path, "01 R. 05 A PIC S99.", "12\n1B\n1K\n1r\n1}\n1{", "")
    assert rows(done) == [["12"], ["12"], ["-12"], ["-12"], ["-10"], ["10"]]


def test_a_declared_column_gives_options(tmp_path):
    copybook = "01 R. 05 ZIP PIC 9(5) COMP-3. 05 DUE PIC 9(6). 05 K PIC 9. 05 SUM PIC 9V999."
    columns = """<column name="zip" type="text"/>
        <column name="DUE" type="date" date-format="%y%m%d"/>
        <column name="K"><map from="1" to="paid"/></column>
        <column name="SUM" scale="2" round="half-up"/>"""
    data = packed(501, 3, "F") + text("07030911005")
    done = read_records(tmp_path, copybook, data, children=columns)
    assert rows(done) == [["00501", "2007-03-09", "paid", "1.01"]]


def test_only_the_fields_in_use_are_read(tmp_path):
    write(tmp_path / "R.cpy", ACCOUNT)
    reading = f'<input format="fixed" copybook="R.cpy" {EBCDIC}/>'
    writing = '<output format="csv"><field name="NAME"/></output>'
    done = convert(tmp_path, f'<job version="1">{reading}{writing}</job>', text("Ann ???"))
    assert done.text == "NAME\nAnn\n"


def test_usage_needs_no_copybook(tmp_path):
    columns = """<column name="N" size="2"/>
        <column name="P" size="2" usage="packed" implied-scale="1"/>
        <column name="B" size="3" usage="binary" implied-scale="2"/>"""
    data = "é".encode() + packed(-100, 2) + (-2573).to_bytes(3, signed=True)
    done = read(tmp_path, 'format="fixed" newline="none"', columns, data)
    assert rows(done) == [["é", "-10.0", "-25.73"]]


def test_an_input_wins_over_a_group_of_its_name(tmp_path):
    write(tmp_path / "R.cpy", "01 R. 05 K PIC X. 05 HOME. 10 CITY PIC X. 05 WORK. 10 CITY PIC X.")
    write(tmp_path / "homes.csv", "K,CITY\n1,Oslo\n")
    both = f"""<job version="1"><input name="r" format="fixed" copybook="R.cpy" {EBCDIC}/>
        <input name="HOME" parent="r" on="K" file="homes.csv"/>
        <output format="csv" header="false"><field name="HOME.CITY"/><field name="WORK.CITY"/>
        </output></job>"""
    assert convert(tmp_path, both, text("1ab")).text == "Oslo,b\n"


# Where records end


def test_records_may_be_packed(tmp_path):
    write(tmp_path / "R.cpy", ACCOUNT)
    reading = write(tmp_path / "job.xml", job(f'format="fixed" copybook="R.cpy" {EBCDIC}', ""))
    done = rowtree("convert", reading, write(tmp_path / "a.dat.gz", gzip.compress(ANN + BOB)))
    assert done.stdout == b"NAME,SUM\nAnn,1.50\nBob,-25.00\n"


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_number_may_look_like_a_line_end(tmp_path, end):
    data = end.join([b"\x0d\x0a", b"\x0a\x0d", b"\x0a\x0a"])
    for content in data, data + end:
        done = read_records(tmp_path, "01 R. 05 A PIC 9(4) COMP.", content, "")
        assert rows(done) == [["3338"], ["2573"], ["2570"]]


def test_lines_of_text_may_lack_their_spaces(tmp_path):
    copybook = "01 R. 05 A PIC X(3). 05 N PIC 99. 05 B PIC X(3)."
    done = read_records(tmp_path, copybook, "\ufeffé 12b\r\n\r\nc\r\nd  1\r\ne  12345x\r\n", REJECT)
    assert rows(done) == [["é", "12", "b"], ["c", NULL, ""]]
    assert [reject["line"] for reject in done.rejects] == ["4", "5"]


def test_a_line_that_was_padded_by_characters_is_bad(tmp_path):
    done = read_records(tmp_path, "01 R. 05 A PIC X(4). 05 B PIC XX.", "Zoë a \n", "")
    assert_fails(done, "in.csv:1: the record has 7 bytes", "not characters")


def test_lines_of_text_follow_the_rules_of_fixed_width(tmp_path):
    done = read_records(tmp_path, "01 R. 05 A PIC XX. 05 B PIC XX.", "aabb\n\fcc\n\0\0\0", "")
    assert rows(done) == [["aa", "bb"], ["cc", ""]]
    assert "dropped the NUL bytes" in done.messages


@pytest.mark.parametrize(
    ("attributes", "data", "says"),
    [
        (EBCDIC, ANN + BOB[:5], ":2: the record is cut short after 5 bytes, C2 96 82 40 02;"),
        (EBCDIC, ANN + BOB + b"\n", ":3: the record is cut short after 1 byte"),
        (RDW, with_length_words(ANN, BOB)[:-1], ":2: the record is cut short"),
        (RDW, with_length_words(ANN) + b"\0", ":2: the record is cut short"),
        (RDW, with_length_words(ANN, BOB[:6]), ":2: the length word gives this record 6 bytes"),
        (RDW, with_length_words(ANN, BOB + ANN), ":2: the bytes 00 12 00 00 are no length word"),
        (RDW, with_length_words(ANN) + bytes(8), ":2: the bytes 00 00 00 00 are no length word"),
        (RDW, b"\0\x0b\x01\0" + ANN, ":1: the bytes 00 0B 01 00 are no length word"),
        (RDW, with_length_words(with_length_words(ANN, BOB)), "without block words"),
        (RDW, ANN + BOB, ":1: the bytes C1 95 95 40 are no length word"),
        ('encoding="IBM037"', ANN + BOB, ":1: no line end follows the record's 7 bytes"),
    ],
)
def test_what_could_hide_rows_fails_the_run(tmp_path, attributes, data, says):
    assert_fails(read_records(tmp_path, ACCOUNT, data, f"{attributes} {REJECT}"), says)


@pytest.mark.parametrize(
    ("attributes", "data"), [('newline="none"', "aa\nbb\n"), (EBCDIC, text("aa\x85bb\x85"))]
)
def test_line_ends_that_the_job_denies_fail_the_run(tmp_path, attributes, data):
    done = read_records(tmp_path, "01 R. 05 A PIC XX.", data, f"{attributes} {REJECT}")
    assert_fails(done, ":2: the record starts with a line end")


def test_filler_is_passed_over_only_at_the_end(tmp_path):
    attributes, column = 'format="fixed" block-fill="9"', '<column name="A" size="2"/>'
    done = read(tmp_path, attributes, column, "11\n99\n99\n22\n99\n99\n\n")
    assert rows(done) == [["11"], ["99"], ["99"], ["22"]]
    done = read_records(tmp_path, ACCOUNT, ANN + BOB + text("9" * 14), f'{EBCDIC} block-fill="9"')
    assert rows(done) == BOTH


# Tables

ORDER = """01 R. 05 ID PIC X. 05 N PIC 9.
    05 ITEM OCCURS 0 TO 2 DEPENDING ON N. 10 SKU PIC X. 10 QTY PIC S9 COMP-3. 05 NOTE PIC X."""
ORDERS = [text("a2x") + b"\x1c" + text("y") + b"\x2d" + text("A"), text("b0B")]
ORDERS.append(text("c1z") + b"\x3c" + text("C"))
FRAMED = {RDW: with_length_words(*ORDERS), EBCDIC: b"".join(o.ljust(7, b"\xff") for o in ORDERS)}


@pytest.mark.parametrize("framing", FRAMED)
def test_a_field_after_a_table_moves_with_the_count(tmp_path, framing):
    assert read_records(tmp_path, ORDER, FRAMED[framing], framing).text.splitlines() == [
        "ID,N,SKU-1,QTY-1,SKU-2,QTY-2,NOTE",
        "a,2,x,1,y,-2,A",
        f"b,0,{NULL},{NULL},{NULL},{NULL},B",
        f"c,1,z,3,{NULL},{NULL},C",
    ]


@pytest.mark.parametrize("framing", FRAMED)
def test_each_makes_a_row_of_each_occurrence(tmp_path, framing):
    done = read_records(tmp_path, ORDER, FRAMED[framing], f'{framing} each="item"')
    assert done.text.splitlines() == [
        "ID,N,SKU,QTY,NOTE",
        *("a,2,x,1,A", "a,2,y,-2,A", f"b,0,{NULL},{NULL},B", "c,1,z,3,C"),
    ]


def test_each_goes_through_the_tables_around_it(tmp_path):
    copybook = "01 R. 05 A OCCURS 2. 10 K PIC X. 10 B PIC 9 OCCURS 2. 05 C PIC X OCCURS 2."
    done = read_records(tmp_path, copybook, text("a12b34yz"), f'{EBCDIC} each="B"')
    assert done.text == "K,B,C-1,C-2\na,1,y,z\na,2,y,z\nb,3,y,z\nb,4,y,z\n"


@pytest.mark.parametrize(
    ("count", "says"),
    [("3", "F3 at offset 1 count 3, and ITEM occurs 0 to 2 times"), (" ", "40 at offset 1")],
)
def test_a_count_out_of_range_makes_one_bad_row(tmp_path, count, says):
    data = with_length_words(ORDERS[0].replace(text("2"), text(count)), ORDERS[2])
    done = read_records(tmp_path, ORDER, data, f'{RDW} {REJECT} each="ITEM"')
    (reject,) = done.rejects
    assert (rows(done), reject["line"]) == ([["c", "1", "z", "3", "C"]], "1")
    assert says in reject["reason"]


def test_a_count_must_agree_with_the_length_word(tmp_path):
    data = with_length_words(ORDERS[2].replace(text("1"), text("0")))
    done = read_records(tmp_path, ORDER, data, f"{RDW} {REJECT}")
    assert_fails(done, ":1: the length word gives this record 5 bytes, and its fields take 3")


# Kinds

LEDGER = """01 R. 05 KIND PIC 9 COMP-3.
    05 HEAD. 10 FIRM PIC X(4).
    05 PAY REDEFINES HEAD. 10 SUM PIC S9(3) COMP-3.
    05 FOOT REDEFINES HEAD. 10 TOTAL PIC S9(5) COMP-3."""
KINDS = '<record item="HEAD" when="KIND = 1"/><record item="PAY" when="KIND = 2" row="true"/>'
FOOT = '<record item="FOOT" when="KIND = 9"><column name="TOTAL" equals="{sum(SUM)}"/></record>'


def ledger(*records):
    """Text is a HEAD, and a number a PAY."""
    forms = {str: lambda r: b"\x1f" + text(r, 4), int: lambda r: b"\x2f" + packed(r, 2)}
    return with_length_words(*(forms.get(type(record), bytes)(record) for record in records))


def test_a_record_may_be_as_short_as_its_kind(tmp_path):
    data = ledger("Ann", 5, -7, "Bob", 9, b"\x9f" + packed(7, 3))
    done = read_records(tmp_path, LEDGER, data, RDW, KINDS + FOOT)
    assert done.text == "KIND,FIRM,SUM\n2,Ann,5\n2,Ann,-7\n2,Bob,9\n"
    done = read_records(tmp_path, LEDGER, data.replace(ledger(9), b""), RDW, KINDS + FOOT)
    assert_fails(done, ":5: column TOTAL: the control total is 7, but")


def test_a_kind_may_be_a_level_01(tmp_path):
    copybook = "01 HEAD. 05 T PIC X. 05 FIRM PIC X(3). 01 PAY. 05 FILLER PIC X. 05 SUM PIC 99."
    kinds = """<record item="HEAD" when="T = 'H'"/><record item="PAY" when="T = 'P'" row="true"/>"""
    done = read_records(tmp_path, copybook, text("HAnnP12 P34 "), children=kinds)
    assert rows(done) == [["H", "Ann", "12"], ["H", "Ann", "34"]]


def test_a_record_of_no_kind_is_bad(tmp_path):
    kind = '<record item="PAY" when="KIND = 2" row="true"/>'
    done = read_records(tmp_path, LEDGER, ledger(5, "Ann", 6), f"{RDW} {REJECT}", kind)
    assert rows(done) == [["2", "5"], ["2", "6"]]
    assert "in.csv:2: with the bytes 1F at offset 0, the record fits no when" in done.messages


def test_no_header_reaches_past_a_record_of_no_kind(tmp_path):
    data = ledger("Ann", 5, b"\x7f" + text("Bob "), 6, "Cy", 7)
    done = read_records(tmp_path, LEDGER, data, f"{RDW} {REJECT}", KINDS)
    assert rows(done) == [["2", "Ann", "5"], ["2", "Cy", "7"]]
    assert [reject["line"] for reject in done.rejects] == ["3", "4"]
    assert "may be its header" in done.rejects[1]["reason"]


def test_where_takes_one_kind_whatever_the_others_hold(tmp_path):
    write(tmp_path / "R.cpy", LEDGER)
    one = f"""<job version="1"><input format="fixed" copybook="R.cpy" {RDW} where="KIND = 2"/>
        <output format="csv"><field name="SUM"/></output></job>"""
    done = convert(tmp_path, one, ledger("Ann", 5, "Bob", 6))
    assert (done.status, done.text) == (0, "SUM\n5\n6\n")


@pytest.mark.parametrize(
    ("attributes", "children", "says"),
    [
        (f'{RDW} each="FIRM"', "", "FIRM does not occur"),
        (f'{RDW} each="NONE"', "", 'no item "NONE"'),
        (RDW, '<column name="FRIM"/>', 'no field "FRIM"'),
        (RDW, '<column name="FIRM" size="3"/>', "without a copybook"),
        (RDW, '<record item="FIRM" when="KIND = 1" row="true"/>', "FIRM is no kind of record"),
        (RDW, '<record item="PAY" row="true"/>', "needs item and when"),
        (RDW, '<record tag="1" row="true"/>', "without a copybook"),
        (RDW, KINDS + '<column name="TOTAL"/>', "no kind of record has TOTAL"),
        ('encoding="UTF-16"', "", "digits of one byte"),
    ],
)
def test_mistakes_in_the_job(tmp_path, attributes, children, says):
    assert_refused(read_records(tmp_path, LEDGER, b"", attributes, children), "job.xml:1: ", says)
