"""What has no counterpart is named, and keeps the job from loading."""

import re
import xml.etree.ElementTree as ET

import pytest

from harness import rowtree, write
from talend.items import Item, option, table
from talend.samples import ORDERS, reads_xml, rows_of, sorts

SECRET = "hunter2"


def assert_unsettled(item, folder, *says):
    done = item.imported(folder)
    assert done.returncode == 3
    for text in says:
        assert text in done.stderr
    for line in done.stderr.splitlines():
        assert re.match(r"job\.item:\d+: ", line)
        assert line.replace("--", "- -") in done.stdout
    ET.fromstring(done.stdout)
    checked = rowtree("check", folder / "job.xml", text=True)
    assert checked.returncode == 2
    return done


@pytest.mark.parametrize(
    ("kind", "java", "says"),
    [
        ("String", "MyRoutines.clean(row1.s)", "x: this call of MyRoutines.clean has no"),
        ("String", 'row1.s.split(",")[0]', "this call of split"),
        ("String", "row1.typo", "the unknown name row1.typo"),
        ("String", "context.none", "the context variable none"),
        ("String", 'row1.s == "a" ? "1" : "2"', "== between objects"),
        ("String", 'row1.s.replaceAll(row1.s, "")', "this call of replaceAll"),
        ("String", 'row1.s.replaceAll("[a&&b]", "")', "this call of replaceAll"),
        ("String", 'row1.s.replaceAll("(", "")', "as imported, it does not load"),
        ("String", 'String.format("%x", row1.n)', "this call of String.format"),
        ("String", 'TalendDate.formatDate("ww", new java.util.Date())', "TalendDate.formatDate"),
        ("String", '"a" + row1.n / 3.0', "this use of +"),
        ("Date", 'TalendDate.parseDate("yyyy\\1MMdd", row1.s)', "TalendDate.parseDate"),
        ("String", '"open', "a string with no end"),
        ("String", "row1.s; System.exit(1)", "this form of Java"),
        ("Integer", "row1.n++ + 1", "this form of Java"),
        ("Integer", "row1.n << 2", "this form of Java"),
        ("Integer", "010", "an octal number"),
        ("Integer", 'row1.s.compareTo("a")', "this form of Java"),
        ("Integer", "row1.s", "this change of type"),
        ("Double", "row1.n / 3.0", "the digits of a quotient"),
        pytest.param("Integer", "(" * 5000 + "1" + ")" * 5000, "so deep an", id="deep"),
        pytest.param("Integer", "true?1:" * 2000 + "1", "so deep an", id="chained"),
        pytest.param("Integer", "1+" * 50000 + "1", "so long an", id="long"),
        pytest.param(
            "String", "StringHandling.RIGHT(" * 60 + "row1.s" + ", 1)" * 60, "RIGHT", id="doubling"
        ),
    ],
)
def test_java_with_no_counterpart(tmp_path, kind, java, says):
    item = Item()
    item.maps(item.reads("s, n:int"), f"x:{kind}", java)
    done = assert_unsettled(item, tmp_path, says)
    # To take out the mark is not enough.
    write(tmp_path / "job.xml", done.stdout.replace("  <unsettled/>\n", ""))
    assert rowtree("check", tmp_path / "job.xml").returncode == 2


@pytest.mark.parametrize(
    ("reading", "writing", "says"),
    [
        ({"RANDOM": True}, {}, "tFileInputDelimited_1: the option RANDOM"),
        ({}, {"SOME_NEW_OPTION": True}, "tFileOutputDelimited_1: the option SOME_NEW_OPTION"),
        ({"ROWSEPARATOR": '"|"'}, {}, "this row separator"),
        ({"HEADER": "context.n + 1"}, {}, "HEADER: a calculation"),
        ({"FILENAME": '(String)globalMap.get("f")'}, {}, "FILENAME: this call of globalMap.get"),
        ({"ENCODING": '"no--such"'}, {}, "as imported, it does not load"),
        ({}, {"CSV_OPTION": True, "TEXT_ENCLOSURE": '"""', "ESCAPE_CHAR": '"\\\\"'}, "ESCAPE_CHAR"),
        ({}, {"kind": "tFileOutputXML", "ROW_TAG": '"a><b"'}, "no fixed name of XML"),
        ({}, {"kind": "tAdvancedFileOutputXML", "MERGE": True}, "the option MERGE"),
        ({}, {"FILENAME": '"100%free.txt"'}, "a % in its file's name"),
        ({"CSV_OPTION": True, "TEXT_ENCLOSURE": '"""', "ESCAPE_CHAR": '"\\\\"'}, {}, "each backsl"),
        ({}, {"FILENAME": '"a\\u000e.txt"'}, "FILENAME: a control character"),
        ({}, {"kind": "tLogRow"}, "tLogRow_1: tLogRow has no counterpart"),
    ],
)
def test_options_with_no_counterpart(tmp_path, reading, writing, says):
    item = Item(n=("Integer", "1"))
    item.writes("a", item.reads("a", **reading), **writing)
    assert_unsettled(item, tmp_path, says)


def test_the_rest_is_imported_around_an_unknown_step(tmp_path):
    item = Item()
    item.writes("a", item.add("tUniqRow", "a", item.reads("a, b")))
    done = assert_unsettled(item, tmp_path, "tUniqRow_1: tUniqRow has no counterpart")
    write(tmp_path / "job.xml", done.stdout.replace("  <unsettled/>\n", ""))
    assert rowtree("convert", tmp_path / "job.xml", input=b"x;y\n").stdout == b"x\n"


def test_what_stands_beside_the_rows_is_named_unless_it_is_switched_off(tmp_path):
    item = Item()
    source = item.reads("a")
    item.writes("a", source)
    item.link(source, "1", item.add("tJava", "a", ACTIVATE=False), None, "SUBJOB_OK")
    assert item.text(tmp_path, "x\n") == "x\n"
    item.link(source, "7", item.add("tFileList", "a"), None, "ITERATE")
    item.reads("b")
    item.root.append(ET.Element("parameters"))
    item.root[-1].append(option("IMPLICIT_TCONTEXTLOAD", True))
    says = "tFileList has no", "the ITERATE link", "tFileInputDelimited_2: it is left", "implicit"
    assert_unsettled(item, tmp_path, *says)


def test_several_targets(tmp_path):
    item = Item()
    copies = item.add("tReplicate", "a, b", item.reads("a, b"))
    first, second = item.writes("a", copies), item.writes("b", copies)
    assert_unsettled(item, tmp_path, f"{first}, {second} with --target")
    assert item.text(tmp_path, "x;y\n", target=second) == "y\n"
    assert f"{first} is left out" in (tmp_path / "job.xml").read_text()
    done = item.imported(tmp_path, "--target", "tMap_1")
    assert (done.returncode, done.stdout) == (2, "")
    assert f'no target "tMap_1"; the job has {first}, {second}' in done.stderr


@pytest.mark.parametrize(
    ("keys", "how", "says"),
    [
        ([], {}, "has no key"),
        (["row1.a"], {"matchingMode": "ALL_MATCHES"}, "all matches of row2"),
    ],
)
def test_look_ups_with_no_counterpart(tmp_path, keys, how, says):
    item = Item()
    tables = [
        table("inputTables", "row2", "a", *keys, **how),
        table("outputTables", "out", "a", "row2.a"),
    ]
    step = item.add("tMap", {"out": "a"}, item.reads("a"), item.reads("a"), data=tables)
    item.writes("a", (step, "out"))
    assert_unsettled(item, tmp_path, says)


def test_a_header_that_an_append_would_repeat(tmp_path):
    item = Item()
    rows = sorts(item, item.reads(ORDERS), ("id", "num", "asc"))
    item.writes(ORDERS, rows, APPEND=True, INCLUDEHEADER=True)
    assert_unsettled(item, tmp_path, "come again at each append")


def test_defaults_with_no_counterpart(tmp_path):
    item = Item()
    item.writes("a", reads_xml(item, "a, n:int", "/r/i", a="a", n="n"))
    item.defaults(a='"x"', n="Numeric.random(1, 2)")
    assert_unsettled(item, tmp_path, "the default of a has", "the default of n has")


def writes_tree(item, source, name, column, value):
    cells = "PATH", "COLUMN", "VALUE", "ATTRIBUTE"
    loop = [("/r/i", "", "", "main"), (f"/r/i/{name}", column, value, "branch")]
    root = rows_of(*cells, rows=[("/r", "", "", "main")])
    item.writes(
        ORDERS, source, "tAdvancedFileOutputXML", ROOT=root, LOOP=rows_of(*cells, rows=loop)
    )


def test_a_static_value_beside_a_column(tmp_path):
    item = Item()
    writes_tree(item, item.reads(ORDERS), "sum", "amount", "0.00")
    assert_unsettled(item, tmp_path, "sum has a static value beside its column")


def test_a_ring_of_links(tmp_path):
    item = Item()
    item.writes("a", item.add("tJoin", "a", "tJoin_1", "tJoin_1"))
    assert_unsettled(item, tmp_path, "go in a ring")


def test_no_password_is_printed(tmp_path):
    item = Item(
        typed=("Password", SECRET + "a"),
        db_Password=SECRET + "b",
        login=SECRET + "c",
        copy=SECRET + "d",
        url=f"jdbc:mysql://db/x?user=u&password={SECRET}",
        site=f"sftp://u:{SECRET}@host/",
        plain="shown",
    )
    item.add("tMysqlConnection", "a", PASS="context.login")
    item.add("tFTPPut", "a", PASSWORD=f'"{SECRET}d"')
    item.add("tJava", "a", CODE=f'connect("{SECRET}");')
    expressions = f'Crypto.seal(row1.a, "{SECRET}")', "context.typed"
    item.maps(item.reads("a"), "x, y", *expressions, FILENAME='context.site + "out.csv"')
    done = assert_unsettled(item, tmp_path, "Crypto.seal")
    assert SECRET not in done.stdout + done.stderr
    assert '<param name="typed"/>' in done.stdout
    assert '<param name="plain" default="shown"/>' in done.stdout


@pytest.mark.parametrize(
    ("context", "column", "java"),
    [
        ({"key": ("Password", SECRET), "copy": SECRET}, "x", f'row1.a + "{SECRET}"'),
        ({"db_pw": SECRET}, "x", f'"{SECRET}"'),
        ({}, "x", f'"ftp://u:{SECRET}@host/" + row1.a'),
        ({}, "x", f'"user=u;Password={SECRET}"'),
        ({}, "userPassword", f'"{SECRET}"'),
    ],
)
def test_a_password_in_an_expression_is_not_printed(tmp_path, context, column, java):
    item = Item(**context)
    item.maps(item.reads("a"), column, java)
    done = assert_unsettled(item, tmp_path, "may be a password")
    assert SECRET not in done.stdout + done.stderr


def test_a_password_in_a_tree_is_not_printed(tmp_path):
    item = Item()
    writes_tree(item, item.reads(ORDERS), "Password", "", SECRET)
    done = assert_unsettled(item, tmp_path, "Password may be a password")
    assert SECRET not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "content",
    [
        "",
        "package routines;",
        "<job/>",
        "<TalendProperties:Property/>",
        f'<ProcessType><node password="{SECRET}<"/></ProcessType>',
        '<!DOCTYPE a [<!ENTITY e SYSTEM "job.item">]><ProcessType>&e;</ProcessType>',
        b"\xff\xfe\x00",
        None,
    ],
)
def test_a_file_that_is_no_job(tmp_path, content):
    if content is not None:
        write(tmp_path / "job.item", content)
    done = rowtree("import", "job.item", cwd=tmp_path, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("job.item:") and done.stderr.count("\n") == 1
    assert SECRET not in done.stderr
