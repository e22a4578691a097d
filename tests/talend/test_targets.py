"""Talend's targets: imported, and then run."""

import io
import zipfile

import pytest

from harness import rowtree, tree
from talend.items import Item, element, table
from talend.samples import CATALOGUE, ORDERS, ROWS, reads_xml, rows_of, sorts, xml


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


def test_append_overrides_the_boxes_that_it_hides(tmp_path):
    item = Item()
    hidden = {"COMPRESS": True, "FILE_EXIST_EXCEPTION": True}
    item.writes("a", item.reads("a"), APPEND=True, INCLUDEHEADER=True, **hidden)
    assert item.text(tmp_path, "1\n") == "a\n1\n"
    assert rowtree("convert", "job.xml", "in.csv", "-o", "out", cwd=tmp_path).returncode == 0
    assert tree(tmp_path / "out") == {"out.txt": b"a\n1\n1\n"}


def test_sorted_positional_output_cuts_no_number(tmp_path):
    item = Item()
    rows = sorts(item, item.reads(ORDERS), ("id", "num", "desc"))
    layout = formats(("id", "2", "'0'", "'R'", "'L'"), ("customer", "2", "' '", "'L'", "'L'"))
    item.writes(
        "id:int, customer", rows, "tFileOutputPositional", FORMATS=layout, INCLUDEHEADER=True
    )
    assert item.text(tmp_path, ROWS).split() == ["idcu", "04an", "03cy", "02bo", "01an"]
    assert item.run(tmp_path, "100;ann;1\n", status=1) == {}
