"""Each component of Talend: imported, and then run."""

import io
import zipfile
from xml.etree.ElementTree import canonicalize

import pytest

from harness import write
from talend.items import Item, element, java, table

ORDERS = "id:int, customer, amount:Double"
ROWS = "1;ann;10\n2;bob;2.50\n3;cy;\n4;ann;7\n"
CUSTOMERS = "ann;Oslo\nbob;Bern\nzed;Rome\n"


def xml(text):
    return canonicalize(text[text.index("?>") + 2 :], strip_text=True)


def rows_of(*names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


# Sources


def test_cells_are_read_by_place_and_written_as_java_writes_them(tmp_path):
    item = Item()
    source = item.reads(
        "n:Integer, x:Float, net:BigDecimal, day:Date:dd.MM.yyyy, ok:Boolean, c:Character, text",
        HEADER="2",
        FOOTER="1",
    )
    schema = (
        "n:Integer, x:Float, net:BigDecimal:2, day:Date:d MMM yy, ok:Boolean, c:Character, text"
    )
    item.writes(schema, source, INCLUDEHEADER=True)
    data = 'Title\nother;names\n007;1.50;0.125;01.02.2024;TRUE;xyz; "a" ;unread\n;3;1;;yes\nEnd\n'
    assert item.text(tmp_path, data).splitlines() == [
        "n;x;net;day;ok;c;text",
        '7;1.5;0.13;1 Feb 24;true;x; "a" ',
        ";3.0;1.00;;false;;",
    ]


def test_csv_options_trimming_and_marks(tmp_path):
    item = Item()
    marks = {"ADVANCED_SEPARATOR": True, "THOUSANDS_SEPARATOR": '"."', "DECIMAL_SEPARATOR": '","'}
    source = item.reads(
        "a, b, n:BigDecimal",
        CSV_OPTION=True,
        TEXT_ENCLOSURE='"""',
        ESCAPE_CHAR='"""',
        FIELDSEPARATOR='"\\t"',
        ENCODING='"ISO-8859-15"',
        TRIMSELECT=[{"SCHEMA_COLUMN": "b", "TRIM": "true"}],
        **marks,
    )
    item.writes("a, b, n:BigDecimal", source, CSV_OPTION=True, TEXT_ENCLOSURE='"\'"')
    data = '"x;""€"\t y \t1.234,50\n=1\t\t2\n'.encode("iso-8859-15")
    assert item.text(tmp_path, data) == "'x;\"€';y;1234.50\n=1;;2\n"


@pytest.mark.parametrize(("dies", "status", "documents"), [(True, 1, 0), (False, 3, 1)])
def test_die_on_error_decides_what_a_bad_row_does(tmp_path, dies, status, documents):
    item = Item()
    item.writes("a", item.reads("a, unused:int", DIE_ON_ERROR=dies, CHECK_FIELDS_NUM=True))
    for bad in ("b;x\n", "b;\n", "b;1;2\n"):
        made = item.run(tmp_path, "a;1\n" + bad, status=status)
        assert list(made.values()) == [b"a\n"] * documents


def test_a_limit_refuses_more_rows(tmp_path):
    item = Item()
    item.writes("a", item.reads("a", LIMIT="2"))
    assert item.text(tmp_path, "1\n2\n") == "1\n2\n"
    assert item.run(tmp_path, "1\n2\n3\n", status=1) == {}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"PATTERN": '"4,3,*"', "TRIMALL": True}, "a;7;0rest\n"),
        ({"PATTERN": '"4,3,2,*"'}, " a  ;7;0r\n"),
        (
            {
                "ADVANCED_OPTION": True,
                "TRIMALL": True,
                "FORMATS": rows_of(
                    "SCHEMA_COLUMN",
                    "SIZE",
                    "PADDING_CHAR",
                    "ALIGN",
                    rows=[
                        ("a", "4", "' '", "'L'"),
                        ("n", "3", "'0'", "'R'"),
                        ("b", "5", "'t'", "'L'"),
                    ],
                ),
            },
            "a;7;0res\n",
        ),
    ],
)
def test_positional_input(tmp_path, options, expected):
    item = Item()
    source = item.add(
        "tFileInputPositional", "a, n:Integer, b", FILENAME='"in.dat"', HEADER="1", **options
    )
    item.writes("a, n:Integer, b", source)
    assert item.text(tmp_path, "head\n a  0070rest\n") == expected


CATALOGUE = """<shop><shelf code="A"><item id="1"><name>Nut</name></item><item id="2"/></shelf>
<shelf code="B"/><shelf code="C"><item id="3"><name>Bolt</name></item></shelf></shop>"""


def reads_xml(item, schema, loop, **queries):
    mapping = [{"SCHEMA_COLUMN": name, "QUERY": java(path)} for name, path in queries.items()]
    options = {"FILENAME": '"in.xml"', "LOOP_QUERY": java(loop), "LIMIT": "-1"}
    return item.add("tFileInputXML", schema, MAPPING=mapping, **options)


def test_xml_input(tmp_path):
    item = Item()
    queries = {"shelf": "../@code", "id": "@id", "name": "./name/text()"}
    source = reads_xml(item, "shelf, id:Integer, name", "/shop/shelf/item", **queries)
    item.maps(source, "a, b", "row1.shelf + row1.id", 'row1.name == null ? "?" : row1.name')
    assert item.text(tmp_path, CATALOGUE, file="in.xml") == "A1;Nut\nA2;?\nC3;Bolt\n"


# Steps


def condition(column, operator, value, function=""):
    return {"INPUT_COLUMN": column, "FUNCTION": function, "OPERATOR": operator, "RVALUE": value}


LENGTH = "$source == null? false : $source.length() $operator $target"


@pytest.mark.parametrize(
    ("joint", "passed", "rejected"),
    [
        (
            "&&",
            "4\n",
            "1;advanced condition failed\n"
            '2;amount.compareTo("5") > 0 failed\n'
            '3;amount.compareTo("5") > 0 failed| customer.length() == 3 failed|'
            "advanced condition failed\n",
        ),
        (
            "||",
            "1\n2\n4\n",
            '3;amount.compareTo("5") > 0 failed| customer.length() == 3 failed|'
            "advanced condition failed\n",
        ),
    ],
)
def test_a_filter_and_its_rejects(tmp_path, joint, passed, rejected):
    item = Item()
    step = item.add(
        "tFilterRow",
        ORDERS,
        item.reads(ORDERS),
        LOGICAL_OP=joint,
        CONDITIONS=[condition("amount", ">", '"5"'), condition("customer", "==", "3", LENGTH)],
        USE_ADVANCED=True,
        ADVANCED_COND="// even\ninput_row.id % 2 == 0",
    )
    kept = item.writes("id:int", (step, None, "FILTER"))
    others = item.writes("id:int, errorMessage", (step, None, "REJECT"))
    assert item.text(tmp_path, ROWS, target=kept) == passed
    assert item.text(tmp_path, ROWS, target=others) == rejected


def sorts(item, source, *keys):
    return item.add(
        "tSortRow", ORDERS, source, CRITERIA=rows_of("COLNAME", "SORT", "ORDER", rows=keys)
    )


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ([("amount", "num", "asc")], "3241"),
        ([("amount", "alpha", "desc")], "4213"),
        ([("customer", "alpha", "asc"), ("id", "num", "desc")], "4123"),
    ],
)
def test_sorting(tmp_path, keys, order):
    item = Item()
    item.writes("id:int", sorts(item, item.reads(ORDERS), *keys), INCLUDEHEADER=True)
    assert item.text(tmp_path, ROWS).split() == ["id", *order]


@pytest.mark.parametrize(
    ("inner", "connector", "expected"),
    [
        (False, "FLOW", "1;Oslo\n2;Bern\n3;\n4;Oslo\n"),
        (True, "FLOW", "1;Oslo\n2;Bern\n4;Oslo\n"),
        (True, "REJECT", "3;\n"),
    ],
)
def test_join(tmp_path, inner, connector, expected):
    item = Item()
    step = item.add(
        "tJoin",
        "number, town",
        item.reads(ORDERS),
        item.reads("name, city", "customers.csv"),
        JOIN_KEY=[{"INPUT_COLUMN": "customer", "LOOKUP_COLUMN": "name"}],
        USE_LOOKUP_COLS=True,
        LOOKUP_COLS=[{"OUTPUT_COLUMN": "town", "LOOKUP_COLUMN": "city"}],
        USE_INNER_JOIN=inner,
    )
    item.writes("number, town", (step, None, connector))
    write(tmp_path / "customers.csv", CUSTOMERS)
    assert item.text(tmp_path, ROWS) == expected


def test_each_row_of_a_map_goes_to_one_of_its_outputs(tmp_path):
    item = Item(least=("Integer", "5"))
    outputs = {
        "large": {"filter": "row1.amount >= context.least"},
        "rest": {"reject": True},
        "unknown": {"rejectInnerJoin": True},
    }
    tables = [
        table("inputTables", "row1"),
        table("inputTables", "row2", "name", "row1.customer.toUpperCase()", innerJoin=True),
        table("inputTables", "row3", "city", "row2.city", filter='!row3.land.equals("CH")'),
        table("varTables", "Var", "label", 'row1.id + ":" + row2.city + ":" + row3.land'),
        *(table("outputTables", name, "a", "Var.label", **how) for name, how in outputs.items()),
    ]
    sources = [
        item.reads(ORDERS),
        item.reads("name, city", "customers.csv"),
        item.reads("city, land", "cities.csv"),
    ]
    step = item.add("tMap", dict.fromkeys(outputs, "a"), *sources, data=tables)
    large, rest, unknown = (item.writes("a", (step, name)) for name in outputs)
    write(tmp_path / "customers.csv", "ANN;Oslo\nBOB;Bern\n")
    write(tmp_path / "cities.csv", "Oslo;NO\nBern;CH\n")
    assert item.text(tmp_path, ROWS, target=large) == "1:Oslo:NO\n4:Oslo:NO\n"
    assert item.text(tmp_path, ROWS, "--param=least=8", target=large) == "1:Oslo:NO\n"
    assert item.text(tmp_path, ROWS, target=rest) == "2:Bern:null\n"
    assert item.text(tmp_path, ROWS, target=unknown) == "3:null:null\n"


def all_matches(item):
    schema = "id:int, customer, city"
    tables = [
        table("inputTables", "row1"),
        table(
            "inputTables",
            "row2",
            "name",
            "row1.customer",
            innerJoin=True,
            matchingMode="ALL_MATCHES",
        ),
        table(
            "outputTables",
            "out",
            schema,
            "row1.id",
            "row1.customer",
            "row2.city",
            filter="row1.id < 4",
        ),
    ]
    sources = item.reads(ORDERS), item.reads("name, city", "customers.csv")
    return schema, (item.add("tMap", {"out": schema}, *sources, data=tables), "out")


def test_all_matches_make_a_row_each(tmp_path):
    write(tmp_path / "customers.csv", CUSTOMERS + "ann;Rome\n")
    item = Item()
    item.writes(*all_matches(item))
    assert item.text(tmp_path, ROWS) == "1;ann;Oslo\n1;ann;Rome\n2;bob;Bern\n"


def test_all_matches_in_groups(tmp_path):
    write(tmp_path / "customers.csv", CUSTOMERS + "ann;Rome\n")
    item = Item()
    groups = [{"COLUMN": "id", "LABEL": '"n"'}]
    item.writes(
        *all_matches(item),
        "tFileOutputXML",
        ROW_TAG='"r"',
        USE_DYNAMIC_GROUPING=True,
        GROUP_BY=groups,
    )
    row = "<r><customer>{}</customer><city>{}</city></r>".format
    assert xml(item.text(tmp_path, ROWS)) == (
        f'<root><id n="1">{row("ann", "Oslo")}{row("ann", "Rome")}</id>'
        f'<id n="2">{row("bob", "Bern")}</id></root>'
    )


def test_a_look_up_that_is_not_unique_is_a_bad_row(tmp_path):
    item = Item()
    tables = [
        table("inputTables", "row1"),
        table("inputTables", "row2", "name", "row1.customer", matchingMode="UNIQUE_MATCH"),
        table("outputTables", "out", "city", "row2.city"),
    ]
    sources = item.reads(ORDERS), item.reads("name, city", "customers.csv")
    item.writes("city", (item.add("tMap", {"out": "city"}, *sources, data=tables), "out"))
    write(tmp_path / "customers.csv", CUSTOMERS + "ann;Rome\n")
    assert item.run(tmp_path, ROWS, status=1) == {}
    assert "Talend takes one of them" in (tmp_path / "job.xml").read_text()


# Targets


def formats(*rows):
    return rows_of("SCHEMA_COLUMN", "SIZE", "PADDING_CHAR", "ALIGN", "KEEP", rows=rows)


def test_positional_output_with_all_its_options(tmp_path):
    item = Item(width=("Integer", "3"))
    schema = "a, b, c, d, n:BigDecimal:2"
    item.writes(
        schema,
        item.reads(schema),
        "tFileOutputPositional",
        FORMATS=formats(
            ("a", "context.width", "'.'", "'L'", "'L'"),
            ("b", "3", "'*'", "'R'", "'R'"),
            ("c", "3", "'-'", "'C'", "'M'"),
            ("d", "2", "' '", "'L'", "'A'"),
            ("n", "9", "'_'", "'R'", "'A'"),
        ),
        ROWSEPARATOR='"|\\n"',
        INCLUDEHEADER=True,
        COMPRESS=True,
        USE_BYTE=True,
        CREATE=True,
        FLUSHONROW=True,
        FLUSHONROW_NUM="10",
        ROW_MODE=True,
        DELETE_EMPTYFILE=True,
        ADVANCED_SEPARATOR=True,
        THOUSANDS_SEPARATOR='"."',
        DECIMAL_SEPARATOR='","',
        ENCODING='"UTF-8"',
    )
    packed = item.run(tmp_path, "12345;12345;12345;12345;1234.5\né;é;x;;1\n")["out.zip"]
    assert zipfile.ZipFile(io.BytesIO(packed)).read("out.txt").decode().splitlines() == [
        "a..**b-c-d ________n|",
        "12334523412345_1.234,50|",
        "é.*é-x-  _____1,00|",
    ]
    assert item.run(tmp_path, "") == {}


def test_a_dynamic_schema_is_appended(tmp_path):
    item = Item()
    layout = formats(("id", "2", "'0'", "'R'", "'A'"), ("more", "3", "' '", "'L'", "'L'"))
    source = item.reads("id:int, more:Dynamic", HEADER="1")
    item.writes(
        "id:int, more:Dynamic", source, "tFileOutputPositional", FORMATS=layout, APPEND=True
    )
    assert item.text(tmp_path, "N;A;B\n1;x;long\n") == "01x  lon\n"
    assert 'append="true"' in (tmp_path / "job.xml").read_text()


def test_a_files_name_keeps_its_variables_and_date(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1709285400")
    item = Item(folder='"C:\\\\out\\\\"', branch="north")
    item.context("Test", folder="/tmp/", branch="test")
    name = 'context.folder + context.branch + "_" + TalendDate.getDate("CCYYMMDD-hhmm") + ".csv"'
    item.writes("a", item.reads("a"), FILENAME=name, SPLIT=True, SPLIT_EVERY="2")
    assert item.run(tmp_path, "1\n2\n3\n") == {
        "north_20240301-0930.csv": b"1\n2\n",
        "north_20240301-0930_1.csv": b"3\n",
    }
    assert list(item.run(tmp_path, "1\n", "--param=branch=b")) == ["b_20240301-0930.csv"]


def test_simple_xml(tmp_path):
    item = Item()
    item.writes(
        ORDERS,
        item.reads(ORDERS),
        "tFileOutputXML",
        ROOT_TAGS=[{"TAG": '"a"'}, {"TAG": '"b"'}],
        ROW_TAG='"order"',
        MAPPING=rows_of(
            "SCHEMA_COLUMN",
            "AS_ATTRIBUTE",
            "SCHEMA_COLUMN_NAME",
            "LABEL",
            rows=[("id", "true", "false", '"n"'), ("customer", "false", "true", "label")],
        ),
        USE_DYNAMIC_GROUPING=True,
        GROUP_BY=[{"COLUMN": "customer", "LABEL": '"name"'}],
    )
    order = '<order n="{}"><amount>{}</amount></order>'.format
    assert xml(item.text(tmp_path, "1;a&b;1\n2;a&b;\n3;c;2\n4;a&b;3\n")) == (
        f'<a><b><customer name="a&amp;b">{order(1, 1.0)}{order(2, "")}</customer>'
        f'<customer name="c">{order(3, 2.0)}</customer>'
        f'<customer name="a&amp;b">{order(4, 3.0)}</customer></b></a>'
    )


def advanced(item, source, **options):
    def rows(*cells):
        return rows_of("PATH", "COLUMN", "VALUE", "ATTRIBUTE", "ORDER", rows=cells)

    item.writes(
        ORDERS,
        source,
        "tAdvancedFileOutputXML",
        ROOT=rows(
            ("/p:all", "", "", "main", "1"),
            ("p", "", "urn:p", "ns", "2"),
            ("/p:all/end", "", "{fixed}", "branch", "9"),
        ),
        GROUP=rows(
            ("/p:all/by", "", "", "main", "3"), ("/p:all/by/who", "customer", "", "branch", "4")
        ),
        LOOP=rows(
            ("/p:all/by/o", "", "", "main", "5"),
            ("id", "id", "", "attri", "6"),
            ("due", "amount", "", "attri", "7"),
            ("/p:all/by/o/sum", "amount", "", "branch", "8"),
        ),
        **options,
    )


@pytest.mark.parametrize(
    ("options", "empty"),
    [
        ({}, '<o id="3"></o>'),
        ({"CREATE_EMPTY_ELEMENT": True}, '<o id="3"><sum></sum></o>'),
        ({"ADD_EMPTY_ATTRIBUTE": True}, '<o due="" id="3"></o>'),
    ],
)
def test_advanced_xml(tmp_path, options, empty):
    item = Item()
    advanced(
        item,
        item.reads(ORDERS),
        FILE_VALID=True,
        XSL_VALID=True,
        XSL_TYPE='"text/xsl"',
        XSL_HREF='"a.xsl"',
        **options,
    )
    order = '<o due="{1}" id="{0}"><sum>{1}</sum></o>'.format
    assert xml(item.text(tmp_path, ROWS)) == (
        '<?xml-stylesheet type="text/xsl" href="a.xsl"?>\n'
        f'<p:all xmlns:p="urn:p"><by><who>ann</who>{order(1, 10.0)}{order(4, 7.0)}</by>'
        f"<by><who>bob</who>{order(2, 2.5)}</by><by><who>cy</who>{empty}</by>"
        "<end>{fixed}</end></p:all>"
    )


def test_sorted_groups(tmp_path):
    item = Item()
    advanced(
        item,
        sorts(item, item.reads(ORDERS), ("customer", "alpha", "desc"), ("amount", "num", "asc")),
    )
    text = item.text(tmp_path, ROWS)
    assert sorted("1234", key=lambda n: text.index(f'id="{n}"')) == list("3241")


def node(name, *children, **attributes):
    return element("children", *children, name=name, type="id_String", **attributes)


def with_document(made, *children):
    made.append(element("nodes", *children, name="doc", type="id_Document"))
    return made


def test_an_xml_map_from_one_document_to_another(tmp_path):
    item = Item()
    attribute = {"nodeType": "ATTRIBUT"}
    items = node("item", node("id", **attribute), node("name"), loop=True)
    shop = node("shop", node("shelf", node("code", **attribute), items))
    shelf = "[row1.doc:/shop/shelf"
    line = node(
        "line",
        node("n", expression=f"Integer.parseInt({shelf}/item/@id]) * 10", **attribute),
        node("text", expression=f"StringHandling.UPCASE({shelf}/item/name])"),
        loop=True,
    )
    place = node("place", node("code", expression=f"{shelf}/@code]", **attribute), line, group=True)
    stock = node("stock", node("(default)", nodeType="NAME_SPACE", defaultValue="urn:s"), place)
    tables = [
        with_document(table("inputTrees", "row1"), shop),
        with_document(table("outputTrees", "out", allInOne=True), stock),
    ]
    source = reads_xml(item, "doc:Document", "/shop", doc=".")
    step = item.add("tXMLMap", {"out": "doc:Document"}, source, data=tables)
    item.writes(
        "doc:Document", (step, "out"), "tFileOutputXML", INPUT_IS_DOCUMENT=True, DOCUMENT_COL="doc"
    )
    assert xml(item.text(tmp_path, CATALOGUE, file="in.xml")) == (
        '<stock xmlns="urn:s"><place code="A"><line n="10"><text>NUT</text></line>'
        '<line n="20"><text></text></line></place>'
        '<place code="C"><line n="30"><text>BOLT</text></line></place></stock>'
    )
