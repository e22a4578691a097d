"""Talend's sources: imported, and then run."""

import pytest

from talend.items import Item
from talend.samples import CATALOGUE, reads_xml, rows_of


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


def test_xml_input(tmp_path):
    item = Item()
    queries = {"shelf": "../@code", "id": "@id", "name": "./name/text()"}
    source = reads_xml(item, "shelf, id:Integer, name", "/shop/shelf/item", **queries)
    item.maps(source, "a, b", "row1.shelf + row1.id", 'row1.name == null ? "?" : row1.name')
    assert item.text(tmp_path, CATALOGUE, file="in.xml") == "A1;Nut\nA2;?\nC3;Bolt\n"


def test_trimming_takes_tabs_and_goes_inside_quotes(tmp_path):
    item = Item()
    quotes = {"CSV_OPTION": True, "TEXT_ENCLOSURE": '"""', "ESCAPE_CHAR": '"""'}
    item.writes("a, b", item.reads("a, b", TRIMALL=True, **quotes))
    assert item.text(tmp_path, '" a ";\tb\t\n') == "a;b\n"


def test_defaults_stand_in_for_empty_cells(tmp_path):
    item = Item(land="NO")
    schema = "id, s, n:int, m:BigDecimal, ok:boolean, d:Date:dd.MM.yyyy"
    marks = {"ADVANCED_SEPARATOR": True, "THOUSANDS_SEPARATOR": '"."', "DECIMAL_SEPARATOR": '","'}
    item.writes(schema, item.reads(schema, TRIMALL=True, **marks))
    day = 'TalendDate.parseDate("yyyyMMdd", "20240301")'
    item.defaults(s="context.land", n='"7"', m='new BigDecimal("1.500")', ok="true", d=day)
    assert item.text(tmp_path, "1;\t;;;;\n2;CH;8;2,5;false;02.03.2024\n").splitlines() == [
        "1;NO;7;1.500;true;01.03.2024",
        "2;CH;8;2.5;false;02.03.2024",
    ]


@pytest.mark.parametrize("empty", ["", "null"])
def test_a_number_of_the_context_may_be_null(tmp_path, empty):
    item = Item(n=("Integer", empty))
    name = '"out" + context.n + ".txt"'
    item.maps(
        item.reads("a"), "x, y:Boolean", "row1.a + context.n", "context.n == null", FILENAME=name
    )
    assert item.text(tmp_path, "a\n") == "anull;true\n"
    assert item.run(tmp_path, "a\n", "--param=n=4") == {"out4.txt": b"a4;false\n"}


@pytest.mark.parametrize("separator", ["\x01", "\x1f|"])
def test_a_separator_of_control_characters(tmp_path, separator):
    item = Item()
    escaped = "".join(f"\\u{ord(character):04x}" for character in separator)
    item.writes("a, b", item.reads("a, b", FIELDSEPARATOR=f'"{escaped}"'))
    assert item.text(tmp_path, f"x{separator}y\n") == "x;y\n"
