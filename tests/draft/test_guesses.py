"""What init makes of reports, database exports, files with no header, and XML."""

import random
import re
import xml.etree.ElementTree as ET

import pytest

from harness import EXAMPLES, convert, public_data, rowtree, table, write


def draft(folder, sample, *words):
    done = rowtree(
        "init",
        "-",
        *words,
        input=sample.encode() if isinstance(sample, str) else sample,
        cwd=folder,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def read(folder, sample):
    """The draft, and the rows that it reads from its own sample with no message."""
    job = draft(folder, sample)
    done = convert(folder, job, sample)
    assert done.messages == ""
    return job, [[cell.text or "" for cell in row] for row in ET.fromstring(done.text)]


HEADER = "Date,Payee,Sum\n"
BODY = "2024-01-02,Birch,1.00\n2024-01-05,Total,3.00\n"
ROWS = [["2024-01-02", "Birch", "1.00"], ["2024-01-05", "Total", "3.00"]]


@pytest.mark.parametrize(
    ("sample", "says"),
    [
        ('"Harbour Bank\nAccount,"Current" 4711\n\n' + HEADER + BODY, 'skip-first="3"'),
        ("Account,Current,4711\n" + HEADER + BODY, 'skip-first="1"'),
        (",Money,\n" + HEADER + BODY, 'skip-first="1"'),
        (HEADER + BODY + "\nBrought forward,1,2,3,4\n\x1a", 'skip-last="1"'),
        (HEADER + BODY + "End of report\nPage 1\n", 'skip-last="2"'),
        (HEADER + BODY + "Total,4.00\nErrors excepted\n", 'stop-at="^Total,"'),
        (HEADER + BODY + "Total,,4.00\n", 'skip-lines="^Total,,"'),
        (HEADER + BODY + ",,\nSeen by Ada,,\n", 'skip-lines="^Seen by Ada,,"'),
        (HEADER + "----,-----,---\n" + BODY + "\n(2 rows affected)\n", "skip-lines="),
        ("Page 1 of 2\n" + HEADER + BODY + "\fPage 2 of 2\n" + HEADER, "skip-lines="),
        ((HEADER + BODY).replace(",", "||"), 'separator="||"'),
        ((HEADER + BODY).replace(",", "\x01"), 'separator="hex:01"'),
        (HEADER + BODY.replace("Birch", '="Birch"'), 'unwrap="true"'),
        (HEADER + BODY.replace("1.00", "€ 1.00"), 'symbols="€ EUR"'),
        (HEADER + "2 janvier 2024,Birch,1.00\n5 janvier 2024,Total,3.00\n", "months="),
        ("Date,,Date\n" + BODY, 'name="Date_3" position="3"'),
        (BODY, 'header="false"'),
        (BODY.replace(",", "||"), 'header="false"'),
        ("Statement of 2024-01-31\n\n" + BODY, 'header="false" skip-first="2"'),
    ],
    ids=range(19),
)
def test_the_draft_reads_the_rows(tmp_path, sample, says):
    job, rows = read(tmp_path, sample)
    assert (rows, says in job) == (ROWS, True), job


def test_escapes(tmp_path):
    _, rows = read(tmp_path, "1\ta\\\tb\n2\t\\N\n3\tc\\\nd\n")
    assert rows == [["1", "a\tb"], ["2"], ["3", "c\nd"]]


@pytest.mark.parametrize(
    ("sample", "first"),
    [
        ("Birch;1,00\nCedar;3,00\n", ["Birch", "1,00"]),
        ("Birch,1.00\n", ["Birch", "1.00"]),
        ("Birch,n/a,2024-01-02\nCedar,3,2024-01-05\n", ["Birch", "n/a", "2024-01-02"]),
        ("Birch,open,2024-01-02\nCedar,3,2024-01-05\n", ["Birch", "open", "2024-01-02"]),
        ("Rent,2000\nCedar,3\n", ["Rent", "2000"]),
        ("Birch,EUR 5\nCedar,EUR 7\n", ["Birch", "5"]),
        (
            "Birch,DE89370400440532013000\nCedar,DE50100000000000000001\n",
            ["Birch", "DE89370400440532013000"],
        ),
        ("Birch,5,\nCedar,,7\nAlder,,8\n", ["Birch", "5", ""]),
        ("Birch,1\nPending,later\nCedar,3\n", ["Birch", "1"]),
        ("Address1,Q1\n1 Weir Lane,5\n", ["1 Weir Lane", "5"]),
        ("Item,Unit price,2026\nbolt,1.5,2\n", ["bolt", "1.5", "2"]),
        ("Name,Qty\nbolt,some\nnut,5\nrivet,6\n", ["bolt", "some"]),
    ],
)
def test_the_first_row_is_the_first_row(tmp_path, sample, first):
    assert read(tmp_path, sample)[1][0] == first


def test_one_column_of_decimal_commas(tmp_path):
    assert read(tmp_path, "SUM\n12,50 €\n1.200,00 €\n")[1] == [[], []]
    assert "<SUM>1200.00</SUM>" in (tmp_path / "out/in.xml").read_text()


def test_no_payment_is_lost_from_random_exports(tmp_path):
    chance = random.Random(15)
    kinds = {
        "Payee": lambda: chance.choice(["Birch", "Total", "3M", "Flat 2", "Sum", "Page 1"]),
        "Note": lambda: chance.choice(["", "rent", "R-501", "12"]),
        "Day": lambda: f"{chance.randrange(1, 29)}.03.2024",
        "Amount": lambda: f"{chance.randrange(-99, 2100)}{chance.choice(['', ',50'])}",
    }
    for _ in range(60):
        names = chance.sample(list(kinds), 4)
        rows = [[kinds[name]() for name in names] for _ in range(chance.randrange(1, 6))]
        top = chance.choice([[], [names], [["Bank"], names], [["Bank"], [""]]])
        sample = "".join(";".join(row) + "\n" for row in top + rows)
        assert read(tmp_path, sample)[1] == rows, sample


@pytest.mark.parametrize(
    ("sample", "note"),
    [
        ("A,B\nx,1\n,2\n", 'fill="down"'),
        ('A,B\n1,\n2,""\n', 'quoted-null="false"'),
        ("A\n15/06/68\n", 'date-format="%d/%m/%y" years-from="1950"'),
        ("A;B\nx;€1,234\n", 'symbols="€"'),
        (HEADER + BODY + "2024-01-06,Cedar, Inc,2.00\n", "Line 4 has too many cells"),
        ("Payee,Sum\nBirch,1\nTotal,1\n", "Line 3 is read as a row"),
        ("A,B\n1,25\0\0", "ends in NUL bytes"),
        ("A,B\n1,2\n3,\x0b4\n", "Line 3 has a character that XML cannot hold"),
    ],
)
def test_what_is_not_decided_is_said(tmp_path, sample, note):
    comments, _, rest = draft(tmp_path, sample).partition("<input")
    assert note in comments
    assert rest.startswith((">", ' separator=";">')) and "type=" not in rest


@pytest.mark.parametrize(
    ("sample", "key"),
    [
        ("Sum,PAYMENT_ID\n5,a\n7,b\n", "PAYMENT_ID"),
        ("Account no.,Invoice no.\n1,1\n2,2\n", "Invoice no."),
        ("ID,EndToEndId\n1,a\n1,b\n", "EndToEndId"),
        ("Kundennummer,Belegnummer\n1,1\n2,2\n", "Belegnummer"),
        ("ID,Sum\n1,5\n,7\n", None),
        ("ID,Sum\n1,5\n", None),
        ("Paid,Piano\n1,5\n2,7\n", None),
    ],
)
def test_once_is_suggested_for_a_key(tmp_path, sample, key):
    job = draft(tmp_path, sample)
    advice = re.findall(r'set (previous="keep" once="(.*)") on the output', job)
    assert [name for _, name in advice] == ([key] if key else [])
    for attributes, _ in advice:
        write(tmp_path / "job.xml", job.replace("<output", f"<output {attributes}"))
        assert rowtree("check", "job.xml", cwd=tmp_path).returncode == 0


def test_the_footer_of_a_long_file(tmp_path):
    assert len(read(tmp_path, HEADER + BODY * 1500 + "End of report\n")[1]) == 3000


def test_a_template_declares_what_has_no_name(tmp_path):
    write(tmp_path / "like.xml", "<r><p><n>Birch</n><s>1.00</s></p><p><n>Total</n><s>3</s></p></r>")
    done = convert(tmp_path, draft(tmp_path, BODY, "--like", "like.xml"), BODY)
    assert [n.text for n in ET.fromstring(done.text).iter("n")] == ["Birch", "Total"]


def read_xml(folder, sample):
    return table(convert(folder, draft(folder, sample), sample).text.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml(tmp_path, encoding):
    sample = """<d xmlns="urn:d" xmlns:p="urn:p"><Id>D</Id>
      <r p:id="1" xml:lang="de"><Id>A</Id><AdrLine>x</AdrLine><AdrLine>y</AdrLine><u>1</u><u>2</u>
        <Bal><Amt>5</Amt><Tp><Cd>OPBD</Cd></Tp></Bal><Bal><Amt>7</Amt><Tp><Cd>CLBD</Cd></Tp></Bal></r>
      <r p:id="2"><plain xmlns="">é</plain></r></d>"""
    first = {"d_Id": "D", "id": "1", "lang": "de", "r_Id": "A", "AdrLine1": "x", "AdrLine2": "y"}
    first |= {"u": "1 2", "OPBD_Amt": "5", "CLBD_Amt": "7", "plain": ""}
    second = dict.fromkeys(first, "") | {"d_Id": "D", "id": "2", "plain": "é"}
    assert read_xml(tmp_path, sample.encode(encoding)) == [first, second]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("<d><n>1</n><n>2</n></d>", [{"n": "1"}, {"n": "2"}]),
        ('<d a="1"><n>2</n></d>', [{"a": "1", "n": "2"}]),
        (
            "<d><r><n>1</n><n>2</n></r><r><n>3</n></r></d>",
            [{"n": "1 2", "r": ""}, {"n": "3", "r": ""}],
        ),
        ('<!DOCTYPE d [<!ENTITY e "x">]><d><n>&e;</n></d>', [{"n": "x"}]),
    ],
)
def test_small_documents(tmp_path, sample, expected):
    assert read_xml(tmp_path, sample) == expected


@pytest.mark.parametrize(
    "name",
    [
        "camt/valid_example_v4.xml",
        "camt/valid_example_with_batch.xml",
        "camt/camt054.v8.xml",
        "ubl/UBL-Invoice-2.1-Example.xml",
    ],
)
def test_no_value_of_a_real_document_is_left_out(tmp_path, name):
    sample = public_data(name).read_bytes()
    found = "\n".join("\n".join(row.values()) for row in read_xml(tmp_path, sample))
    job = (tmp_path / "job.xml").read_text()
    texts = {node.text.strip() for node in ET.fromstring(sample).iter() if node.text}
    assert {text for text in texts if text not in found and f"'{text}'" not in job} == set()


def test_a_schema_checks_xml_input(tmp_path):
    job = draft(tmp_path, (EXAMPLES / "camt/statement.xml").read_bytes(), "--schema", "/camt.xsd")
    assert '<input format="xml" schema="/camt.xsd">' in job


@pytest.mark.parametrize(("sample", "message"), [("<a>\n</b>", "-:2: "), ("<a/>", "no values")])
def test_xml_refusals(sample, message):
    done = rowtree("init", "-", input=sample.encode())
    assert (done.returncode, message in done.stderr.decode()) == (1, True), done.stderr
