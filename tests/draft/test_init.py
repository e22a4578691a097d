"""rowtree init: the jobs that it prints load, run, and say what is left to do."""

import xml.etree.ElementTree as ET

import pytest

from harness import convert, need_program, public_data, rowtree, run, write

XS = 'xmlns:xs="http://www.w3.org/2001/XMLSchema"'
EACH = "{urn:rowtree:template}each"


def init(folder, sample, *words):
    write(folder / "in.csv", sample)
    done = rowtree("init", "in.csv", *words, cwd=folder)
    assert (done.returncode, done.stderr) == (0, b"")
    write(folder / "job.xml", done.stdout)
    checked = rowtree("check", "job.xml", cwd=folder)
    assert checked.returncode == 0, checked.stderr
    return done.stdout.decode()


def compact(text):
    return ET.canonicalize(text, strip_text=True)


def document(folder, sample, *words):
    return compact(convert(folder, init(folder, sample, *words), sample).text)


def template(job):
    return ET.fromstring(job).find("output/template")[0]


PLAIN = 'Name,Preis\nKöln,"1,5"\nBonn,"2,5"\n'
SEMICOLONS = "Name;Preis\r\nKöln;1,5\r\nBonn;2,5\r\n"


@pytest.mark.parametrize(
    "sample",
    [
        PLAIN,
        PLAIN.replace("\n", "\r"),
        "\ufeff" + SEMICOLONS,
        SEMICOLONS.encode("windows-1252"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        SEMICOLONS.encode("utf-16-be"),
        SEMICOLONS.replace(";", "|").rstrip(),
        "sep=;\r\n" + SEMICOLONS,
        "Preise, Stand März;\r\n;\r\n" + SEMICOLONS,
        "Preise\n\n" + PLAIN,
        SEMICOLONS.replace("\r", ";;\r"),
        ' Name , "Preis"\n Köln , "1,5"\nBonn,"2,5"\n',
    ],
    ids=range(12),
)
def test_csv_as_people_save_it(tmp_path, sample):
    assert document(tmp_path, sample) == (
        "<rows><row><Name>Köln</Name><Preis>1,5</Preis></row>"
        "<row><Name>Bonn</Name><Preis>2,5</Preis></row></rows>"
    )


def test_named_encoding(tmp_path):
    sample = "名前,x\n山田,1\n".encode("shift_jis")
    assert "<名前>山田</名前>" in document(tmp_path, sample, "--encoding", "Shift_JIS")


@pytest.mark.parametrize(
    "header, expected",
    [
        ("Unit price (€),2026", "<row><Unit_price>1</Unit_price><_2026>2</_2026></row>"),
        ("a b,a_b", "<row><a_b>1</a_b><a_b_2>2</a_b_2></row>"),
        ('#,"<x> & ""y""\n--z"', "<row><column>1</column><x_y_--z>2</x_y_--z></row>"),
        ("p:q,Price / kg", "<row><p_q>1</p_q><Price_kg>2</Price_kg></row>"),
        ("@id,address/city", '<row id="1"><address><city>2</city></address></row>'),
        ("customer/@name,customer/city", '<customer name="1"><city>2</city></customer>'),
        ("a,a/text()", "<row><a>1</a><a_text>2</a_text></row>"),
        ("id,tel[@type='home']", '<row><id>1</id><tel type="home">2</tel></row>'),
    ],
)
def test_headers_become_names_or_paths(tmp_path, header, expected):
    assert document(tmp_path, f"{header}\n1,2\n1,2\n") == f"<rows>{expected}{expected}</rows>"


def test_whole_paths_need_no_root_added(tmp_path):
    assert document(tmp_path, "/d/c/@n,/d/c/x\n1,2\n") == '<d><c n="1"><x>2</x></c></d>'


def test_one_column(tmp_path):
    assert (
        document(tmp_path, "N\nAl\nBo, Jr\nCy\n") == "<rows><N>Al</N><N>Bo, Jr</N><N>Cy</N></rows>"
    )


@pytest.mark.parametrize(
    "sample, note",
    [
        ("a,b\né,1\n".encode("latin-1"), "windows-1252 is a guess"),
        ("a,b--,b--\n1,2,3\n", "b- -_3 goes by its position, since another has the same name"),
        ("a,,c\n1,2,3\n", 'name="column2" position="2"'),
        ("a,b\nNULL,1\n", 'null-text="NULL"'),
        ("a,b,c\n1,2\n1,2,3\n", "fewer cells"),
        ("1,Chai\n2,Chang\n", 'header="false"'),
        ("id,cbc:a/@x:b\n1,2\n", "the real URI of the prefix cbc"),
    ],
)
def test_doubts_stand_as_comments(tmp_path, sample, note):
    job = init(tmp_path, sample)
    assert note in job
    assert convert(tmp_path, job, sample).status == 0


@pytest.mark.slow
def test_widest_sample(tmp_path):
    header = ",".join(f"c{n}" for n in range(16384))
    assert init(tmp_path, f"{header}\n{header.upper()}x\n").count("<column ") == 16384


@pytest.mark.parametrize(
    "sample, words, status, message",
    [
        ("", [], 1, "in.csv: the file has no header"),
        ('"a,b\n1,2\n', [], 1, "in.csv:1: a quote opens here"),
        ('<?xml version="1.0"?><a/>', ["--like", "a"], 1, "after --like"),
        (b"a,b\n\x81\x8d\n", [], 1, "--encoding"),
        (",".join(["a"] * 16385), [], 1, "16,384 columns"),
        ("a\n", ["--like", "gone.xml"], 1, "cannot read gone.xml"),
        ("a\n", ["--like", "in.csv"], 1, "in.csv:1: "),
        ("a\n", ["--schema", "gone.xsd"], 2, "gone.xsd: cannot read"),
        ("a\n", ["--like", "a", "--schema", "b"], 2, "not both"),
        ("a\n", ["--root", "a"], 2, "--root needs --schema"),
        ("a\n", ["--encoding", "none"], 2, 'no encoding "none"'),
    ],
    ids=range(11),
)
def test_refusals(tmp_path, sample, words, status, message):
    write(tmp_path / "in.csv", sample)
    done = rowtree("init", "in.csv", *words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, b"")
    assert message in done.stderr.decode()


ORDERS = """Auftrag;Datum;Kunde;Straße;Ort;Artikel;Menge;Preis;Lager
A-100;24.12.2026;Acme;Hauptstr. 1;Köln;Schraube;1;1.234,50;7
A-100;24.12.2026;Acme;Hauptstr. 1;Köln;Mutter;2;0,25;8
A-101;27.12.2026;Bolt;Ring 2;Bonn;Nagel;7;3,00;1
A-101;27.12.2026;Bolt;Ring 2;Bonn;Haken;8;4,00;9
"""
ORDER = """<order id="A-100" date="2026-12-24">
  <kunde>Acme</kunde>
  <a:line xmlns:a="urn:a">Hauptstr. 1</a:line><a:line xmlns:a="urn:a">Köln</a:line>
  <item><name>Schraube</name><qty>1</qty><price currency="EUR">1234.50</price></item>
  <item><name>Mutter</name><qty>2</qty><price currency="EUR">0.25</price></item>
  <terms>net {30}</terms>
</order>"""
SECOND_ORDER = """<order id="A-101" date="2026-12-27">
  <kunde>Bolt</kunde><a:line xmlns:a="urn:a">Ring 2</a:line><a:line xmlns:a="urn:a">Bonn</a:line>
  <item><name>Nagel</name><qty>7</qty><price currency="EUR">3.00</price></item>
  <item><name>Haken</name><qty>8</qty><price currency="EUR">4.00</price></item>
  <terms>net {30}</terms>
</order>"""


def test_like_one_order_makes_a_document_for_each(tmp_path):
    write(tmp_path / "like.xml", ORDER)
    job = init(tmp_path, ORDERS, "--like", "like.xml")
    documents = convert(tmp_path, job, ORDERS).documents
    assert {name: compact(text) for name, text in documents.items()} == {
        "in-A-100.xml": compact(ORDER),
        "in-A-101.xml": compact(SECOND_ORDER),
    }
    assert 'item/price/@currency = "EUR"' in job
    assert "{Lager}" in job.partition("<input")[0]
    assert not any(b"<!--" in text for text in documents.values())


def test_like_nested_repeats_gives_the_example_back(tmp_path):
    example = f'<orders xmlns="urn:o"><!-- two -->{ORDER}{SECOND_ORDER}</orders>'
    write(tmp_path / "like.xml", example.encode("utf-16"))
    job = init(tmp_path, ORDERS, "--like", "like.xml")
    assert template(job)[0].get(EACH) == "Auftrag"
    (written,) = convert(tmp_path, job, ORDERS).documents.values()
    assert compact(written) == compact(example)


def test_like_folds_what_only_some_siblings_have(tmp_path):
    write(tmp_path / "like.xml", '<r><p><a/><c/></p><p x="?"><a/><b xmlns="urn:b"/><c/></p></r>')
    assert document(tmp_path, "A,B,C,X\n1,2,3,4\n", "--like", "like.xml") == (
        '<r><p x="4"><a>1</a><b xmlns="urn:b">2</b><c>3</c></p></r>'
    )


def test_like_does_not_take_chance_for_a_match(tmp_path):
    write(
        tmp_path / "like.xml", "<r><v>1</v><buyer><id>x</id></buyer><seller><id>y</id></seller></r>"
    )
    job = init(tmp_path, "id,count\n5,1\n", "--like", "like.xml")
    assert "".join(template(job).itertext()).split() == ["1", "x", "y"]
    assert 'v = "1"; perhaps {count}' in job
    assert 'seller/id = "y"; perhaps {id}' in job


def test_like_loads_no_external_entity(tmp_path):
    write(tmp_path / "secret", "swordfish")
    write(tmp_path / "like.xml", '<!DOCTYPE r [<!ENTITY e SYSTEM "secret">]><r><a>&e;</a></r>')
    assert "swordfish" not in init(tmp_path, "x\n1\n", "--like", "like.xml")


def test_like_ubl(tmp_path):
    sample = (
        "InvoiceID,IssueDate,Item name,InvoicedQuantity\n7,2026-12-24,Chai,3\n7,2026-12-24,Tofu,4\n"
    )
    job = init(tmp_path, sample, "--like", public_data("ubl/UBL-Invoice-2.1-Example.xml"))
    assert len(template(job).findall("{*}InvoiceLine")) == 1
    assert 'AccountingSupplierParty/Party/PartyName/Name = "Salescompany ltd."' in job
    invoice = ET.fromstring(convert(tmp_path, job, sample).text)
    assert invoice.findtext("{*}ID") == "7"
    assert [name.text for name in invoice.findall("{*}InvoiceLine/{*}Item/{*}Name")] == [
        "Chai",
        "Tofu",
    ]
    schema = public_data("ubl/maindoc/UBL-Invoice-2.2.xsd")
    lint = run(need_program("xmllint"), "--noout", "--schema", schema, tmp_path / "out/in.xml")
    assert lint.returncode == 0, lint.stderr


def filled(job, values):
    """The job with its TODOs replaced, in order."""
    head, *rest = job.replace("each TODO", "").split("TODO")
    return head + "".join(value + text for value, text in zip(values, rest, strict=True))


def test_schema_sepa(tmp_path):
    sample = "EndToEndId;InstdAmt;Cdtr/Nm\nE1;1.234,50;Acme\nE2;5,00;Bolt\n"
    job = init(tmp_path, sample, "--schema", public_data("sepa/pain.001.001.09.xsd"))
    assert "GrpHdr/MsgId (string, minLength 1, maxLength 35)" in job
    assert "PmtMtd (string, one of CHK, TRF, TRA)" in job
    assert "DbtrAcct/Id: it takes one of IBAN, Othr" in job
    assert "Dbtr: all its children are optional: Nm, " in job
    assert convert(tmp_path, job, sample).status == 1

    iban = "DE89370400440532013000"
    values = ["M1", "2026-12-24T10:00:00", "{count()}", "P1", "TRF", "2026-12-27", iban, "EUR"]
    payments = ET.fromstring(convert(tmp_path, filled(job, values), sample).text)
    assert [
        (payment.findtext(".//{*}InstdAmt"), payment.findtext("{*}Cdtr/{*}Nm"))
        for payment in payments.findall(".//{*}CdtTrfTxInf")
    ] == [("1234.50", "Acme"), ("5.00", "Bolt")]


def test_schema_ubl_with_its_imports(tmp_path):
    sample = "InvoiceID,IssueDate,InvoiceLine ID,Net\n7,2026-12-24,1,2.50\n7,2026-12-24,2,4.00\n"
    job = init(tmp_path, sample, "--schema", public_data("ubl/maindoc/UBL-Invoice-2.2.xsd"))
    assert "LegalMonetaryTotal/PayableAmount/@currencyID (normalizedString)" in job
    job = filled(job, ["EUR", "{sum(Net)}", "EUR", "{Net}"])
    assert '<cbc:PayableAmount currencyID="EUR">6.50<' in convert(tmp_path, job, sample).text


PARTS = f"""<xs:schema {XS}>
  <xs:complexType name="Base">
    <xs:sequence><xs:element name="id" type="xs:int"/></xs:sequence>
    <xs:attributeGroup ref="Versioned"/>
  </xs:complexType>
  <xs:attributeGroup name="Versioned">
    <xs:attribute name="version" use="required" fixed="2"/><xs:attribute name="spare"/>
  </xs:attributeGroup>
  <xs:group name="Contact"><xs:choice>
    <xs:element name="fax" type="xs:string"/><xs:element name="mail" type="xs:string"/>
  </xs:choice></xs:group>
</xs:schema>"""
PEOPLE = f"""<xs:schema {XS} xmlns:p="urn:p" targetNamespace="urn:p">
  <xs:include schemaLocation="parts.xsd"/>
  <xs:element name="note" type="xs:string"/>
  <xs:element name="role" type="xs:string" abstract="true"/>
  <xs:element name="clerk" substitutionGroup="p:role"/>
  <xs:element name="people"><xs:complexType><xs:sequence>
    <xs:element name="person" type="p:Person" minOccurs="0" maxOccurs="unbounded"/>
  </xs:sequence></xs:complexType></xs:element>
  <xs:complexType name="Person"><xs:complexContent><xs:extension base="p:Base"><xs:sequence>
    <xs:group ref="p:Contact"/><xs:element ref="p:role"/>
    <xs:element name="age" type="xs:int" minOccurs="0"/>
    <xs:element name="town" type="xs:string" minOccurs="0"/>
    <xs:element name="child" type="p:Person" minOccurs="0" maxOccurs="unbounded"/>
  </xs:sequence></xs:extension></xs:complexContent></xs:complexType>
</xs:schema>"""


def test_schema_with_derived_types_groups_and_choices(tmp_path):
    write(tmp_path / "parts.xsd", PARTS)
    write(tmp_path / "people.xsd", PEOPLE)
    sample = "Town,Mail,ID,Clerk\nBonn,a@example.org,1,x\n"
    assert document(tmp_path, sample, "--schema", "people.xsd", "--root", "people") == (
        '<p:people xmlns:p="urn:p"><person version="2"><id>1</id><mail>a@example.org</mail>'
        "<p:clerk>x</p:clerk><town>Bonn</town></person></p:people>"
    )
    for words, message in [([], "several roots (note, people)"), (["--root", "x"], 'no root "x"')]:
        done = rowtree("init", "in.csv", "--schema", "people.xsd", *words, cwd=tmp_path)
        assert done.returncode == 2
        assert message in done.stderr.decode()


def test_schema_that_requires_itself_or_doubles_without_end(tmp_path):
    types = "".join(
        f'<xs:complexType name="T{n}"><xs:sequence><xs:element name="a" type="T{(n + 1) % 40}"/>'
        f'<xs:element name="b" type="T{(n + 1) % 40}"/></xs:sequence></xs:complexType>'
        for n in range(40)
    )
    write(
        tmp_path / "s.xsd", f'<xs:schema {XS}><xs:element name="r" type="T0"/>{types}</xs:schema>'
    )
    write(tmp_path / "in.csv", "x\n1\n")
    done = rowtree("init", "in.csv", "--schema", "s.xsd", cwd=tmp_path)
    assert b"it would go on and on" in done.stdout or b"over 4 MiB" in done.stderr
