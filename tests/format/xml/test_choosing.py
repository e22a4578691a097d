"""Steps that choose, joined nodes, namespaces of any version, sql on a path, and input schemas."""

import random
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from harness import EXAMPLES, convert, public_data, table, write
from reading import NULL, assert_fails, read, rows

XML = 'format="xml"'
ID = '<column name="ID" path="/d/r/@id"/>'


def column(path, more=""):
    return f"<column name='V' path='/d/r/{path}' {more}/>"


def value(folder, path, content, more=""):
    done = read(folder, XML, ID + column(path, more), f'<d><r id="1">{content}</r></d>')
    ((_, found),) = rows(done)
    return found


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ('b[t="x"]/@v', '<b v="1"><t>y</t></b><b v="2"><t>y</t><t>x</t></b>', "2"),
        ('b[t="x"]', "<b>1<t>y</t></b><b>2<t>\n x\n</t></b>", "2\n x"),
        ('b[t="x"]/t', "<b><t>y</t></b><b><t>x</t></b>", "x"),
        ('b[t/@c="x"]/t', '<b><t c="y">1</t></b><b><t c="x">2</t></b>', "2"),
        (
            'b[@k="1" and t="x"][u=""]/v',
            '<b k="1"><v>1</v><t>x</t></b><b k="1"><u/><t>x</t><v>2</v></b>',
            "2",
        ),
        (
            'b[t="x"]/c[t="y"]/v',
            "<b><c><v>1</v><t>y</t></c></b><b><c><t>y</t><v>2</v></c><t>x</t></b>",
            "2",
        ),
        ('b[t="x"]/v', "<b><v>1</v><v>1</v></b><b><t>x</t></b>", NULL),
        ('b[@k="1"][2]', '<b k="1">1</b><b>2</b><b k="1">3</b>', "3"),
        ("b[2]/c[1]", "<b><c>1</c></b><b><c>2</c><c>3</c></b>", "2"),
        ("b/c[2]", "<b><c>1</c></b><b><c>2</c></b>", NULL),
    ],
)
def test_choices(tmp_path, path, content, expected):
    assert value(tmp_path, path, content) == expected


@pytest.mark.parametrize("second", ["<v>2</v>", ""])
def test_two_that_fit_make_the_row_bad(tmp_path, second):
    data = f'<d><r id="1"><b><t>x</t><v>1</v></b>\n<b><t>x</t>{second}</b></r></d>'
    done = read(tmp_path, XML, ID + column('b[t="x"]/v'), data)
    assert_fails(done, "column V: its node stands twice", "on line 2", "joined-by")


def test_a_choice_beside_the_key_may_follow_the_rows(tmp_path):
    columns = '<column name="K" path="/d/r/k" key="true"/>' + column('b[t="x"]/v')
    data = "<d><r><k>1</k><k>2</k><b><v>A</v><t>x</t></b></r><r><k>3</k></r></d>"
    assert rows(read(tmp_path, XML, columns, data)) == [["1", "A"], ["2", "A"], ["3", NULL]]


@pytest.mark.parametrize(("path", "more"), [("b[2]", ""), ("b", 'joined-by=""')])
def test_what_is_chosen_or_joined_makes_no_rows(tmp_path, path, more):
    data = "<d><r><b/><b>1</b></r><r><b/><b>2</b></r></d>"
    assert rows(read(tmp_path, XML, column(path, more), data)) == [["1"], ["2"]]


def test_random_documents_agree_with_element_tree(tmp_path):
    chance = random.Random(53)

    def element(depth):
        name = chance.choice("ab")
        if depth == 0:
            return f"<t>{chance.choice('xy')}</t>" if name == "a" else f"<v>{chance.random()}</v>"
        children = [element(chance.randrange(depth)) for _ in range(chance.randrange(7))]
        return f"<{name}>{''.join(children)}</{name}>"

    body = "".join(f"<r id='{n}'>{''.join(element(2) for _ in range(4))}</r>" for n in range(200))
    paths = ['a[t="x"]/v', 'a[t="y"]/b[t="x"]/v', "b[2]/v[1]", 'b/a[t="x"][t="y"]/v[2]', "a/a/v"]
    columns = ID + "".join(
        column(path, 'joined-by=";"').replace("'V'", f"'V{n}'") for n, path in enumerate(paths)
    )
    expected = [
        [r.get("id")] + [";".join(v.text for v in r.findall(path)) or NULL for path in paths]
        for r in ElementTree.fromstring(f"<d>{body}</d>")
    ]
    assert all(any(row[n] != NULL for row in expected) for n in range(1, 6))
    assert rows(read(tmp_path, XML, columns, f"<d>{body}</d>")) == expected


@pytest.mark.parametrize("path", ["v", 'b[t="x"]/v'])
def test_what_is_gathered_is_bounded(tmp_path, path):
    many = "<v>0123456789</v>" * 200
    columns = ID + column(path, 'joined-by=" "')
    done = read(tmp_path, XML + ' max-row="1K"', columns, f"<d><r>{many}<b>{many}</b></r></d>")
    assert_fails(done, "longer than max-row")


@pytest.mark.parametrize(
    ("path", "nearest"), [('b[t="X"]/v', '/d/r/b[t="x"]'), ('b[tt="x"]/v', '/d/r/b[tt="x"]/t')]
)
def test_a_choice_that_nothing_fits_is_a_warning(tmp_path, path, nearest):
    done = read(tmp_path, XML, ID + column(path), '<d><r id="1"><b><t>x</t><v/></b></r></d>')
    assert done.messages.endswith(f"matched nothing; the nearest here is {nearest}\n")


def test_fill(tmp_path):
    data = '<d><r id="1"><v>a</v></r><r id="2"/></d>'
    done = read(tmp_path, XML, ID + column("v", 'fill="down"'), data)
    assert rows(done) == [["1", "a"], ["2", "a"]]


def test_a_final_star_fits_versions_only(tmp_path):
    columns = '<namespace uri="urn:x.*"/><namespace prefix="p" uri="urn:p*"/>' + column(
        'v[@p:k="1"]'
    )
    data = '<d xmlns="urn:x.2" xmlns:q="urn:p3"><r><v q:k="1">a</v><v k="1">b</v></r></d>'
    assert rows(read(tmp_path, XML, columns, data)) == [["a"]]
    assert_fails(read(tmp_path, XML, columns, '<d xmlns="urn:y.2"/>'), "a final * fits")


def test_sql_on_a_path_that_is_written_again(tmp_path):
    columns = ID + column("v", 'sql="upper(V)"') + '<column name="W" path="/d/r/w" sql="ID + 1"/>'
    job = f'<job version="1"><input {XML}>{columns}</input><output indent="none"/></job>'
    done = convert(tmp_path, job, '<d><r id="1"><v>a</v></r></d>')
    assert '<d><r id="1"><v>A</v><w>2</w></r></d>' in done.text


@pytest.mark.parametrize(
    ("columns", "output", "message"),
    [
        (column("b[0]"), "csv", "count from 1"),
        (column('b[t="x"][1]'), "csv", "no test of what is below"),
        (column("b[t]"), "csv", "choose as in"),
        (column('b[t="x"]/v', 'key="true"'), "csv", "<input where="),
        ("<column name='V' path='/d[1]/r'/>", "csv", "<input where="),
        (column("v", 'key="true" joined-by=""'), "csv", "not the key"),
        (ID + column("v", 'sql="ID"'), "csv", "applies only"),
        (column("b[2]"), "xml", "a step that is written"),
        ('<namespace uri="urn:*"/>' + column("v"), "xml", "cannot be written"),
    ],
)
def test_refusals(tmp_path, columns, output, message):
    job = f'<job version="1"><input {XML}>{columns}</input><output format="{output}"/></job>'
    done = convert(tmp_path, job, "<d/>")
    assert (done.status, message in done.messages) == (2, True), done.messages


SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="d">
    <xs:complexType><xs:sequence><xs:element name="r" maxOccurs="unbounded"><xs:complexType>
      <xs:sequence><xs:element name="v" type="xs:decimal"/></xs:sequence>
      <xs:attribute name="id" type="xs:int"/>
    </xs:complexType></xs:element></xs:sequence></xs:complexType>
    <xs:unique name="u"><xs:selector xpath="r"/><xs:field xpath="@id"/></xs:unique>
  </xs:element>
</xs:schema>"""


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('<r id="2"><v><![CDATA[2]]>&#46;5</v></r>', None),
        ('<r id="2">\n<v>\nx\n</v></r>', "in.csv:4: the document fails its schema: Element 'v'"),
        ('<r id="x"><v>1</v></r>', "in.csv:3: the document fails its schema"),
        ('<r id="1"><v>1</v></r>', "in.csv:3: the document fails its schema"),
        ('<r id="2"/>', "in.csv:3: the document fails its schema"),
        ('<r id="2"><v>1</v><w/></r>', "Element 'w'"),
        ('<r id="2"><v>1', "well-formed"),
    ],
)
def test_schema(tmp_path, row, message):
    write(tmp_path / "d.xsd", SCHEMA)
    data = f'<d>\n<r id="1"><v>1</v></r>\n{row}\n</d>'
    done = read(tmp_path, XML + ' schema="d.xsd" on-error="reject"', ID + column("v"), data)
    if message:
        assert_fails(done, message)
    else:
        assert rows(done) == [["1", "1"], ["2", "2.5"]]


def signed(node):
    return Decimal(node.findtext("{*}Amt")) * (-1 if node.findtext("{*}CdtDbtInd") == "DBIT" else 1)


def joined(entry, path):
    path = "/".join("{*}" + step for step in f"NtryDtls/TxDtls/{path}".split("/"))
    return " ".join(node.text for node in entry.findall(path))


@pytest.mark.parametrize(
    "name",
    [
        "camt053.v2.multi.statement.xml",
        "valid_example_v4.xml",
        "valid_example_with_batch.xml",
        "camt054.v8.xml",
    ],
)
def test_the_camt_example_on_real_statements(tmp_path, name):
    data = public_data(f"camt/{name}").read_bytes()
    job = (EXAMPLES / "camt/job.xml").read_text()
    job = job.replace("</output>", '<field name="OPENING"/><field name="CLOSING"/></output>')
    job = job.replace("<output ", '<output formulas="keep" ')
    if "054" in name:  # A notification has the same entries, and no balances.
        job = job.replace("camt.053", "camt.054").replace(' required="true"', "")
        job = job.replace("BkToCstmrStmt/Stmt", "BkToCstmrDbtCdtNtfctn/Ntfctn")
    expected, adds_up = [], True
    for statement in ElementTree.fromstring(data).findall("*/*/{*}Ntry/.."):
        balances = {b.findtext(".//{*}Cd"): signed(b) for b in statement.findall("{*}Bal")}
        reached = sum(map(signed, statement.findall("{*}Ntry")), balances.get("OPBD", 0))
        adds_up &= reached == balances.get("CLBD", reached)
        expected += [
            (
                statement.findtext("{*}Id"),
                entry.findtext("{*}BookgDt/*"),
                entry.find("{*}Amt").get("Ccy"),
                joined(entry, "Refs/EndToEndId"),
                joined(entry, "RmtInf/Ustrd"),
                signed(entry),
                balances.get("OPBD"),
                balances.get("CLBD"),
            )
            for entry in statement.findall("{*}Ntry")
        ]
    assert adds_up == ("batch" not in name)
    if not adds_up:
        assert_fails(convert(tmp_path, job, data), f"adds up to {reached}, and its closing")
        job = job.replace("REACHED = CLOSING", "REACHED != CLOSING")
    found = [
        tuple(row[text] for text in ["STATEMENT", "BOOKED", "CURRENCY", "REFERENCES", "TEXT"])
        + tuple(Decimal(row[n]) if row[n] else None for n in ["AMOUNT", "OPENING", "CLOSING"])
        for row in table(convert(tmp_path, job, data).text.encode())
    ]
    assert found == expected != []
