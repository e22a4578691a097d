"""check --html: what the page shows, what it joins to what, and that it is only a drawing."""

import itertools
import random
import re
import xml.etree.ElementTree as ET

import pytest

from harness import EXAMPLES, rowtree, write
from page.picture import PICTURE, picture

ROW, LETTER = 18, 7
JOB = """<job version="1">
  <input name="orders" on-error="reject" where="ID != 'void'">
    <column name="SPARE"/>
    <column name="DAY" type="date" date-format="%d.%m.%Y"/>
  </input>
  <input name="lines" parent="orders" on="ORDER=ID">
    <column name="NET" sql="QTY * PRICE" type="decimal" scale="2"/>
    <check sql="QTY > 0">none</check>
  </input>
  <output pattern="{ID}.xml">
    <total name="GROSS" sql="sum(lines.NET) * 2" scale="2"/>
    <check sql="max(lines.NET) > 0" per="ID">{DAY}</check>
    <template xmlns:rt="urn:rowtree:template">
      <orders><order rt:each="ID" day="{DAY}" gross="{GROSS}">
        <fee rt:from="lines" rt:each="" rt:if="KIND" rt:is="fee">{NET}</fee>
        <item rt:from="lines" rt:each="" rt:if="KIND" rt:is="item">{NET}</item>
        <never rt:from="lines" rt:each="" rt:if="KIND" rt:is="other">{NET}</never>
      </order></orders>
    </template>
  </output>
</job>"""


class Page:
    """The rows of text on each side, and the wires between them."""

    def __init__(self, folder, job, *words, status=0):
        done = rowtree("check", job, *words, "--html", "page.html", cwd=folder, text=True)
        assert done.returncode == status, done.stderr
        self.source = (folder / "page.html").read_text()
        self.root = ET.fromstring(self.source)
        self.texts = [
            (int(t.get("y")) // ROW, int(t.get("x")), t.text) for t in self.root.iter("text")
        ]
        self.wires = [
            (path.get("class").split()[-1], *map(int, re.findall(r"-?\d+", path.get("d"))[:8]))
            for path in self.root.find(".//defs").iter("path")
            if "wire" in path.get("class")
        ]
        self.middle = max(int(box.get("x")) for box in self.root.findall(".//*[@class='box']"))

    def rows(self, right):
        texts = sorted(t for t in self.texts if (t[1] >= self.middle) == right)
        return {row: [t[2] for t in own] for row, own in itertools.groupby(texts, lambda t: t[0])}

    def lines(self, right):
        return [" ".join(texts) for texts in self.rows(right).values()]

    def links(self):
        sides = self.rows(False), self.rows(True)
        return {
            (sides[0][start // ROW][0], kind, sides[x >= self.middle][end // ROW][0])
            for kind, _, start, *_, x, end in self.wires
        }


@pytest.fixture
def orders(tmp_path):
    write(tmp_path / "job.xml", JOB)
    days = "void,,01.01.2024\nbad,,never\nA,x,24.12.2024\nB,,25.12.2024\n"
    write(tmp_path / "orders.csv", "ID,SPARE,DAY\n" + days)
    lines = "B,item,9,9\nA,item,2,1.5\nA,fee,1,4\n"
    write(tmp_path / "lines.csv", "ORDER,KIND,QTY,PRICE\n" + lines)
    return tmp_path


def test_wires_lead_from_each_column_to_its_uses(orders):
    page = Page(orders, "job.xml")
    branches = "fee", "item", "never"
    assert page.links() == {
        ("ID", "choice", "input orders"),
        ("ID", "choice", "input lines"),
        ("ORDER", "choice", "input lines"),
        ("ID", "choice", "order"),
        ("ID", "wire", "output {ID}.xml"),
        ("NET", "total", "check"),
        ("DAY", "wire", "@day"),
        ("QTY", "wire", "NET"),
        ("PRICE", "wire", "NET"),
        ("QTY", "total", "check"),
        ("NET", "total", "total GROSS"),
        *(("NET", "wire", name) for name in branches),
        *(("KIND", "choice", name) for name in branches),
    }
    assert [text.text for text in page.root.findall(".//*[@class='unused']/*[@class='name']")] == [
        "SPARE"
    ]
    assert len(page.root.findall(".//defs//*[@class='group']")) == 4
    assert "“" not in page.source


def test_values_are_those_of_the_first_rows_that_are_written(orders):
    page = Page(orders, "job.xml", "orders.csv", "lines.csv", status=3)

    def values(right):
        return {t[0]: v[1:-1] for t in page.rows(right).values() for v in t if v[0] == "“"}

    assert values(False).items() >= {"ID": "A", "DAY": "24.12.2024", "ORDER": "A"}.items()
    assert values(True) == {
        "@day": "2024-12-24",
        "@gross": "14.00",
        "fee": "4.00",
        "item": "3.00",
        "total GROSS": "14.00",
    }
    assert "1 bad row" in page.root.find(".//pre").text


def test_a_flat_file(tmp_path):
    fields = '<field name="B" size="3"/><field name="A" size="2"/>'
    write(
        tmp_path / "job.xml",
        f'<job version="1"><input/><output format="fixed">{fields}</output></job>',
    )
    write(tmp_path / "in.csv", "A,B\n1,2\n")
    page = Page(tmp_path, "job.xml", "in.csv")
    assert page.links() == {("A", "wire", "A"), ("B", "wire", "B")}
    assert page.lines(True)[1:] == ["B “2” 1-3, left", "A “1” 4-5, left"]


def words_of(page, right):
    return " ".join(" ".join(page.lines(right)).split())


def test_rules_that_change_a_value_or_leave_out_a_row_are_shown(tmp_path):
    job = """<job version="1">
      <input skip-first="2" skip-lines="^Page" on-error="reject">
        <column name="LAND" default="NO" fill="down" unmapped="keep">
          <map from="UK" to="GB"/><map from="D" to="DE"/>
        </column>
        <column name="NAME" max-length="5" too-long="keep-left"/>
        <column name="NET" type="decimal" scale="2" round="half-up"/>
        <column name="DAY" type="date" write-format="%y%m%d"/>
        <column name="KIND" value="K"/>
      </input>
      <output format="fixed">
        <field name="NAME" size="3" pad="*" too-long="keep-right"/><field name="KIND" size="1"/>
      </output>
    </job>"""
    page = Page(tmp_path, write(tmp_path / "job.xml", job))
    for text in (
        "leaves out lines 1-2, leaves out lines like ^Page, bad rows are left out",
        'filled down, "NO" if empty, D → DE, UK → GB, others stay',
        "NAME cut to 5 characters",
        "NET decimal, rounded to 2 decimals",
        "DAY date, written as %y%m%d",
    ):
        assert text in words_of(page, False)
    assert page.lines(True)[1:] == [
        "NAME 1-3, left, padded with *, cut at its start if too long",
        'KIND 4-4, left, always "K"',
    ]


def test_lines_and_control_totals(tmp_path):
    job = """<job version="1">
      <input>
        <record tag="D" row="true"><column name="WHO"/><column name="NET" type="decimal"/></record>
        <record tag="T"><column name="SUM" equals="{sum(NET)}"/></record>
      </input>
      <output format="fixed">
        <repeat each="WHO">
          <line><field size="4" value="5{WHO}"/></line>
          <line each=""><field size="6" name="NET" implied-scale="2" pad="0" align="right"/></line>
          <line><field size="4" value="{sum(NET)}" usage="packed" implied-scale="2"/></line>
        </repeat>
      </output>
    </job>"""
    write(tmp_path / "in.csv", "D,ann,1.50\nD,ann,2.00\nT,3.50\n")
    page = Page(tmp_path, write(tmp_path / "job.xml", job), "in.csv")
    assert page.links() == {
        ("WHO", "choice", "repeat"),
        ("WHO", "wire", "1-4"),
        ("NET", "wire", "1-6"),
        ("NET", "total", "1-4"),
    }
    assert "1-6 = {NET} “1.50” right, padded with 0, 2 implied decimals" in page.lines(True)
    assert "1-4 = {sum(NET)} “3.50” packed, 2 implied decimals" in page.lines(True)
    for text in ("record D makes a row", "must equal {sum(NET)}"):
        assert text in words_of(page, False)
    assert not page.root.findall(".//*[@class='unused']")


def test_copybooks(tmp_path):
    items = "01 R. 05 KIND PIC X. 05 A PIC X(2). 05 B REDEFINES A. 10 NET PIC S9V99 COMP-3."
    write(tmp_path / "R.cpy", items.replace(". ", ".\n"))
    job = """<job version="1">
      <input format="fixed" copybook="R.cpy" newline="none">
        <record item="B" when="KIND = 'B'" row="true"/>
      </input>
      <output format="fixed" copybook="R.cpy" newline="none"><line each="" item="B"/></output>
    </job>"""
    write(tmp_path / "in.dat", b"B\x12\x5d")
    page = Page(tmp_path, write(tmp_path / "job.xml", job), "in.dat")
    assert page.links() == {("KIND", "wire", "1-1"), ("NET", "wire", "2-3")}
    assert "record B when KIND = 'B' makes a row" in words_of(page, False)
    assert page.lines(True)[-1] == "2-3 = {NET} “-1.25” packed, 2 implied decimals"


def test_the_readmes_picture_is_what_rowtree_draws():
    assert PICTURE.read_text() == picture(), "in tests/, run: python3 -m page.picture"


def assert_only_a_drawing(page):
    tags = "html head meta title style body h1 p span pre svg defs g use rect path text"
    assert {element.tag for element in page.root.iter()} <= set(tags.split())
    attributes = "lang charset class id href viewBox x y width height rx d"
    assert {name for e in page.root.iter() for name in e.attrib} <= set(attributes.split())
    assert {element.get("href") for element in page.root.iter()} == {None, "#lines"}
    assert not re.search(r"url\(|@import", page.root.find(".//style").text)


def assert_nothing_overlaps(page):
    width = int(page.root.find(".//use/..").get("viewBox").split()[2])
    texts = sorted(page.texts)
    for (row, x, text), (next_row, next_x, _) in zip(texts, [*texts[1:], (-1, 0, "")], strict=True):
        assert x + len(text) * LETTER <= (next_x if next_row == row else width), text


def test_a_hundred_columns_in_any_order_cross_no_wires(tmp_path):
    names = [f"COLUMN_{i}" + "_LONG" * (i % 5) for i in range(100)]
    columns = "".join(f'<column name="{name}" required="true"/>' for name in names)
    write(tmp_path / "in.csv", ",".join(names) + "\n" + ",".join("v" * (i + 1) for i in range(100)))
    random.Random(3).shuffle(names)
    elements = "".join(f"<e{name}>{{{name}}}</e{name}>" for name in names)
    output = f"<output><template><r>{elements}</r></template></output>"
    write(tmp_path / "job.xml", f'<job version="1"><input>{columns}</input>{output}</job>')
    page = Page(tmp_path, "job.xml", "in.csv")
    assert page.links() == {(name, "wire", f"e{name}") for name in names}
    ends = [wire[-1] for wire in sorted(page.wires)]
    assert ends == sorted(ends)
    assert_nothing_overlaps(page)


def test_users_text_stays_text(tmp_path):
    markup = "</text><script>a()</script>"
    name = markup.replace("<", "&lt;")
    job = f'<job version="1"><input><column name="{name}" path="/r/a"/></input><output/></job>'
    write(tmp_path / "<b>.xml", job)
    write(tmp_path / "<i>.csv", f'{markup}\n"{markup}&\t\n"\n')
    page = Page(tmp_path, "<b>.xml", "<i>.csv")
    assert_only_a_drawing(page)
    assert markup in page.lines(False)[1] and page.root.find(".//h1").text == "<b>.xml"


@pytest.mark.parametrize("job", sorted(EXAMPLES.glob("*/job.xml")), ids=lambda p: p.parent.name)
def test_each_example_has_a_page(tmp_path, job):
    params = [
        f"--param={name}=1" for name in re.findall(r'<param name="([^"]+)"/>', job.read_text())
    ]
    page = Page(tmp_path, job, *params)
    assert page.links()
    assert_only_a_drawing(page)
    assert_nothing_overlaps(page)


def test_only_a_page_is_replaced(orders):
    Page(orders, "job.xml")
    Page(orders, "job.xml")
    before = (orders / "orders.csv").read_bytes()
    done = rowtree("check", "job.xml", "--html", "orders.csv", cwd=orders, text=True)
    assert done.returncode == 2 and "no page" in done.stderr
    assert (orders / "orders.csv").read_bytes() == before
    for path in ("no/page.html", "/dev/full"):
        done = rowtree("check", "job.xml", "--html", path, cwd=orders, text=True)
        assert done.returncode == 1 and f"{path}: cannot write the page" in done.stderr
