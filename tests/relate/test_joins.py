"""Several inputs. Every row is written, listed as bad, or counted as filtered."""

import random
import re
import xml.etree.ElementTree as ET

import pytest

from harness import convert, table, write

ORDERS = """<all><order rt:each="" no="{no}">
  <line rt:each="" rt:from="lines" item="{item}"/></order></all>"""
TOTAL = '<order total="{sum(lines.amount)}"/>'


def job(inputs, body=ORDERS, output=""):
    return f"""<job version="1">{inputs}<output {output}>
      <template xmlns:rt="urn:rowtree:template">{body}</template></output></job>"""


def inputs(first="", second="", first_columns="", second_columns="", on="no"):
    return f"""
      <input name="orders" match="orders*.csv" on-error="reject" {first}>{first_columns}</input>
      <input name="lines" match="lines*.csv" parent="orders" on="{on}" {second}>
        {second_columns}</input>"""


def table_of_products():
    return """<input name="products" file="products.csv" parent="lines" on="code=item">
      <column name="price" type="decimal"/></input>"""


def items(done):
    return [(o.get("no"), *(line.get("item") for line in o)) for o in ET.fromstring(done.text)]


def rejected(done):
    return sorted(f"{r['input'].removesuffix('.csv')}:{r['line']}" for r in done.rejects)


def filtered(folder):
    (status,) = table((folder / "status.csv").read_bytes())
    found = re.search(r"left out (\d+)", status["message"])
    return int(found[1]) if found else 0


def test_files_and_rows_come_in_any_order(tmp_path):
    data = {"lines": "no,item\n2,a\n1,b\n2,c\n", "orders": "no\n1\n3\n2\n"}
    done = convert(tmp_path, job(inputs()), data)
    assert items(done) == [("1", "b"), ("3",), ("2", "a", "c")]
    assert done.status == 0


def test_keys_compare_as_values(tmp_path):
    first = '<column name="no" type="decimal"/><column name="day" type="date"/>'
    second = """<column name="of" type="decimal" decimal=","/>
      <column name="day" type="date" date-format="%d.%m.%Y"/>"""
    text = job(inputs("", "", first, second, on="of=no, day, town"))
    data = {
        "orders": "no,day,town\n1.50,2026-12-24,K\u00f6ln\n10,2026-12-24,\n",
        "lines": "of;day;town;item\n01,5;24.12.2026;Ko\u0308ln;a\n10,0;24.12.2026;;b\n"
        "1;24.12.2026;;c\n",
    }
    done = convert(tmp_path, text, data)
    assert items(done) == [("1.50", "a"), ("10", "b")]
    assert rejected(done) == ["lines:4"]
    assert 'no row of orders matches of "1" and day "2026-12-24" and town ""' in done.messages


def test_a_number_finds_its_untyped_twin(tmp_path):
    text = job(inputs(first_columns='<column name="no" type="integer"/>'))
    done = convert(tmp_path, text, {"orders": "no\n007\n0\n", "lines": "no,item\n007,a\n-0.0,b\n"})
    assert (items(done), done.messages) == ([("7", "a"), ("0", "b")], "")


def test_a_date_that_only_one_side_reads_gets_a_warning(tmp_path):
    text = job(inputs(first_columns='<column name="no" type="date" date-format="%d.%m.%Y"/>'))
    done = convert(tmp_path, text, {"orders": "no\n1.2.2026\n", "lines": "no,item\n"})
    assert "warning: only one side of on has a type" in done.messages


@pytest.mark.parametrize("key", ["NULL", ""])
def test_no_value_joins_nothing(tmp_path, key):
    data = {"orders": f"no,x\n{key},x\n", "lines": f"no,item\n{key},a\n"}
    done = convert(tmp_path, job(inputs('null-text="NULL"', 'null-text="NULL"')), data)
    assert "<line" not in done.text
    assert rejected(done) == ["lines:2"]


def test_required_wants_a_good_row(tmp_path):
    second = 'required="true" where="item != \'-\'"'
    text = job(inputs("", second, "", '<column name="item" max-length="1"/>'))
    data = {"orders": "no\n1\n2\n3\n4\n", "lines": "no,item\n1,long\n1,a\n3,-\n4,long\n"}
    done = convert(tmp_path, text, data, "--status", "status.csv")
    assert items(done) == [("1", "a")]
    assert rejected(done) == ["lines:2", "lines:5", "orders:3", "orders:4", "orders:5"]
    assert 'orders.csv:3: column no: no row of lines matches no "2"' in done.messages
    assert filtered(tmp_path) == 1


def test_look_ups_go_up_down_and_sideways(tmp_path):
    write(tmp_path / "products.csv", "code,price\na,1.50\nb,2\nunused,3\n")
    write(tmp_path / "customers.csv", "id,name\nc,Ann\n")
    amount = '<column name="amount" sql="decimal_mul(products.price, orders.rate)" type="decimal"/>'
    customers = '<input name="customers" file="customers.csv" parent="orders" on="id=customer"/>'
    body = """<all><order rt:each="" total="{sum(lines.amount)}" dock="{lines.dock}">
      <line rt:each="" rt:from="lines" to="{customers.name}">{amount}</line></order></all>"""
    text = job(inputs(second_columns=amount) + table_of_products() + customers, body)
    data = {"orders": "no,rate,customer\n1,2,c\n", "lines": "no,item,dock\n1,a,4\n1,b,4\n1,z,4\n"}
    (order,) = ET.fromstring(convert(tmp_path, text, data).text)
    assert order.attrib == {"total": "7.00", "dock": "4"}
    assert [(x.get("to"), x.text) for x in order] == [("Ann", "3.00"), ("Ann", "4"), ("Ann", None)]


def test_a_look_up_with_two_values_names_both_lines(tmp_path):
    write(tmp_path / "products.csv", "code,price\na,1\nb,2\na,1\nb,3\n")
    text = job(inputs() + table_of_products(), ORDERS.replace("{item}", "{products.price}"))
    done = convert(tmp_path, text, {"orders": "no\n1\n", "lines": "no,item\n1,a\n1,b\n"})
    assert items(done) == [("1", "1")]
    assert rejected(done) == ["lines:3"]
    assert re.search(r'"2" at \S*products.csv:3 and "3" at \S*products.csv:5', done.messages)


@pytest.mark.parametrize("row", ["unused,free", "too,many,cells"])
def test_a_bad_row_in_a_table_fails_the_run(tmp_path, row):
    write(tmp_path / "products.csv", f"code,price\na,1\n{row}\n")
    text = job(inputs() + table_of_products())
    done = convert(tmp_path, text, {"orders": "no\n1\n", "lines": "no,item\n1,a\n"})
    assert (done.status, done.documents) == (1, {})
    assert "products.csv:3" in done.messages


def test_rows_under_two_parents_get_a_warning_and_are_reported_once(tmp_path):
    text = job(inputs("", "where=\"item != '-'\"", "", '<column name="item" max-length="1"/>'))
    data = {"orders": "no\n1\n1\n", "lines": "no,item\n1,a\n1,long\n1,\x01\n1,-\n"}
    done = convert(tmp_path, text, data, "--status", "status.csv")
    assert items(done) == [("1", "a"), ("1", "a")]
    assert rejected(done) == ["lines:3", "lines:4"]
    assert filtered(tmp_path) == 1
    assert 'orders.csv:3: warning: line 2 has no "1" too' in done.messages


def test_a_parents_mended_value_reaches_all_its_children(tmp_path):
    body = ORDERS.replace("{item}", "{item}{orders.note}")
    data = {"orders": "no,note\n1,x\x01y\n", "lines": "no,item\n1,a\x01a\n1,bbbb\x01\n"}
    done = convert(tmp_path, job(inputs(), body, 'invalid-chars="drop"'), data)
    assert items(done) == [("1", "aaxy", "bbbbxy")]


def test_a_bad_row_takes_the_document_that_has_its_total(tmp_path):
    text = job(
        inputs(first_columns='<column name="day" type="date"/>'), TOTAL, 'pattern="{no}.xml"'
    )
    data = {
        "orders": "no,day\n1,2026-01-01\n2,2026-01-01\n3,never\n",
        "lines": "no,amount\n1,5\n2,6\n1,x\n3,7\n9,8\n",
    }
    done = convert(tmp_path, text, data)
    assert list(done.documents) == ["2.xml"]
    assert rejected(done) == ["lines:2", "lines:4", "lines:5", "lines:6", "orders:2", "orders:4"]


@pytest.mark.parametrize("row", ["x,5", "1,5,5"])
def test_a_bad_row_of_no_known_parent_fails_a_run_with_totals(tmp_path, row):
    text = job(inputs(second_columns='<column name="no" type="integer"/>'), TOTAL)
    done = convert(tmp_path, text, {"orders": "no\n1\n", "lines": f"no,amount\n1,5\n{row}\n"})
    assert (done.status, done.documents) == (1, {})
    assert "lines.csv:3" in done.messages


@pytest.mark.parametrize(
    "text",
    [
        job(inputs(second_columns='<column name="k" sql="orders.no"/>', on="k=no")),
        job(
            inputs("", 'where="orders.kind = item"', '<column name="kind" sql="lines.item"/>'),
        ),
    ],
)
def test_a_join_that_needs_its_own_result_is_refused(tmp_path, text):
    done = convert(tmp_path, text, {"orders": "no\n1\n", "lines": "no,item\n1,a\n"})
    assert done.status in (1, 2) and not done.documents
    assert re.search("look-up|itself", done.messages), done.messages


TREE = {"a": None, "b": "a", "c": "b", "d": "a"}
TREE_BODY = """<all><a rt:each="" n="{n}">
  <b rt:each="" rt:from="b" n="{n}"><c rt:each="" rt:from="c" n="{n}"/></b>
  <d rt:each="" rt:from="d" n="{n}"/></a></all>"""


def tree_input(name, parent):
    link = f'parent="{parent}" on="up=key"' if parent else 'on-error="reject"'
    return f"""<input name="{name}" match="{name}*.csv" {link} where="state != 'filtered'">
      <column name="state" max-length="8"/></input>"""


class Reference:
    """What the join must make of rows (line, key, parent's key, state)."""

    def __init__(self, rows):
        self.rows = rows
        self.written = set()
        self.shape = [node for row in rows["a"] for node in self.write("a", row)]
        self.fates = {}
        for name, parent in TREE.items():
            for row in rows[name]:
                self.fates[name, row[0]] = self.fate(name, parent, row)

    def write(self, name, row):
        if row[3] != "good":
            return []
        self.written.add((name, row[0]))
        below = [(n, r) for n in TREE if TREE[n] == name for r in self.rows[n] if r[2] == row[1]]
        return [(name, str(row[0]), [node for n, r in below for node in self.write(n, r)])]

    def fate(self, name, parent, row):
        above = {self.fates[parent, r[0]] for r in self.rows.get(parent, []) if r[1] == row[2]}
        if (name, row[0]) in self.written:
            return "written"
        return "filtered" if row[3] == "filtered" or above == {"filtered"} else "bad"


def shape(element):
    return [(child.tag, child.get("n"), shape(child)) for child in element]


@pytest.mark.parametrize("seed", range(20))
def test_each_row_of_a_random_join_has_one_fate(tmp_path, seed):
    dice = random.Random(seed)
    states = ["good"] * 4 + ["filtered", "much too long"]
    keys = dice.choice([3, 12, 40])
    rows = {
        name: [
            (line, dice.randrange(keys), dice.randrange(keys), dice.choice(states))
            for line in range(2, 2 + dice.choice([0, 5, 30, 30, 30]))
        ]
        for name in dice.sample(list(TREE), len(TREE))
    }
    data = {
        name: "n,key,up,state\n" + "".join(",".join(map(str, row)) + "\n" for row in rows[name])
        for name in rows
    }
    text = job("".join(tree_input(*link) for link in TREE.items()), TREE_BODY)
    done = convert(tmp_path, text, data, "--status", "status.csv")

    expected = Reference(rows)
    assert shape(ET.fromstring(done.text)) == expected.shape
    assert rejected(done) == sorted(
        f"{n}:{k}" for (n, k), f in expected.fates.items() if f == "bad"
    )
    assert filtered(tmp_path) == list(expected.fates.values()).count("filtered")
