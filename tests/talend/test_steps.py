"""Talend's steps: imported, and then run."""

import pytest

from harness import write
from talend.items import Item, table
from talend.samples import CUSTOMERS, ORDERS, ROWS, sorts, xml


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


@pytest.mark.parametrize(
    ("keys", "order"),
    [
        ([("amount", "num", "asc")], "3241"),
        ([("amount", "num", "desc")], "1423"),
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


PRIMITIVES = "n:int, x:double, ok:boolean, k:Integer"


@pytest.mark.parametrize("kind", ["tMap", "tJoin"])
def test_a_primitive_that_no_look_up_gives_is_zero(tmp_path, kind):
    item = Item()
    names = "n", "x", "ok", "k"
    step = item.add(
        kind,
        {"out": PRIMITIVES},
        item.reads("a"),
        item.reads(f"name, {PRIMITIVES}", "table.csv"),
        data=[
            table("inputTables", "row2", "name", "row1.a"),
            table("outputTables", "out", PRIMITIVES, *(f"row2.{name}" for name in names)),
        ],
        JOIN_KEY=[{"INPUT_COLUMN": "a", "LOOKUP_COLUMN": "name"}],
        LOOKUP_COLS=[{"OUTPUT_COLUMN": name, "LOOKUP_COLUMN": name} for name in names],
        **{"USE_LOOKUP_COLS": True} if kind == "tJoin" else {},
    )
    item.writes(PRIMITIVES, (step, "out"))
    write(tmp_path / "table.csv", "ann;1;2.5;true;3\n")
    assert item.text(tmp_path, "ann\nbob\n") == "1;2.5;true;3\n0;0.0;false;\n"


@pytest.mark.parametrize(
    ("java", "says"),
    [
        ("row1.s.substring(2)", "Java fails"),
        ("Integer.parseInt(row1.s)", "Java fails"),
        ("5 / row1.n", "Java fails"),
        ("row1.k + 1", "Java fails"),
        ("row1.k.toString()", "Java fails"),
        ("row1.n * 1.1", "Java's is binary"),
        ('row1.s.trim() + row1.n / 2 + row1.k + new BigDecimal("1.5")', None),
    ],
)
def test_the_comment_says_where_java_differs(tmp_path, java, says):
    item = Item()
    item.maps(item.reads("s, n:int, k:Integer"), "x", java)
    done = item.imported(tmp_path)
    assert done.returncode == 0
    assert says in done.stdout if says else "Java" not in done.stdout


@pytest.mark.parametrize("key", ["row1.at", 'TalendDate.parseDate("yyyyMMdd", row1.text)'])
def test_a_day_matches_its_midnight(tmp_path, key):
    item = Item()
    tables = [
        table("inputTables", "row2", "day:Date", key),
        table("outputTables", "out", "rate", "row2.rate"),
    ]
    main = item.reads("text, at:Date:yyyy-MM-dd HH:mm")
    rates = item.reads("day:Date:dd.MM.yyyy, rate", "rates.csv")
    item.writes("rate", (item.add("tMap", {"out": "rate"}, main, rates, data=tables), "out"))
    write(tmp_path / "rates.csv", "02.01.2024;1.1\n")
    data = "20240102;2024-01-02 00:00\n20240103;2024-01-02 00:01\n"
    assert item.text(tmp_path, data) == "1.1\n\n"
