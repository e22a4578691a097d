"""<line> and <repeat>: flat files with headers, groups and trailers."""

import random

import pytest

from copybook.records import REJECT, assert_refused
from harness import convert, rowtree, tree, write
from reading import assert_fails

PAY = "FIRM,SUM,NOTE\nb,1.50,x\na,-2,\nb,10,y\n"
SUM = '<column name="SUM" type="decimal" scale="2"/>'
ZEROS = 'pad="0" align="right"'


def job(children, writing='format="csv"', reading=""):
    output = f"<output {writing}>{children}</output>"
    return f'<job version="1"><input {reading}>{SUM}</input>{output}</job>'


def line(*values, on=""):
    return f"<line {on}>" + "".join(f'<field value="{value}"/>' for value in values) + "</line>"


def lines(done):
    return done.text.splitlines()


def test_groups_gather_rows_from_anywhere(tmp_path):
    details = line("D", "{position()}", "{SUM}", "{NOTE}", on='each=""')
    batch = line("H", "{FIRM}", "{sum(SUM)}") + details + line("T{count()}")
    done = convert(
        tmp_path, job(f'{line("{count(FIRM)}")}<repeat each="FIRM">{batch}</repeat>'), PAY
    )
    expected = "2 H,b,11.50 D,1,1.50,x D,2,10.00,y T2 H,a,-2.00 D,1,-2.00, T1"
    assert lines(done) == expected.split()


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ('each="" order="SUM desc"', "10.00 1.50 -2.00"),
        ('each="" if="NOTE"', "1.50 10.00"),
        ('each="" unless="NOTE"', "-2.00"),
        ('each="" if="NOTE" is="y"', "10.00"),
        ('each="FIRM" order="FIRM"', "-2.00 11.50"),
        ('each="FIRM" if="MANY" is="true"', "11.50"),
    ],
)
def test_directives_mean_what_they_do_in_a_template(tmp_path, directives, expected):
    total = '<total name="MANY" sql="count(*) > 1" type="boolean"/>'
    alone = line("{sum(SUM)}", on=directives)
    for children in alone, f"<repeat {directives}>{line('{sum(SUM)}')}</repeat>":
        assert lines(convert(tmp_path, job(total + children), PAY)) == expected.split()


def test_from_goes_over_joined_rows(tmp_path):
    items = line("{ID}", "{SKU}", "{line()}", on='each="" from="items"')
    joined = f"""<job version="1"><input name="orders"/>
        <input name="items" parent="orders" on="ID"/>
        <output format="csv"><repeat each="">{line("{lines()}")}{items}</repeat></output></job>"""
    done = convert(
        tmp_path, joined, {"orders": "ID\n1\n2\n3\n", "items": "ID,SKU\n3,c\n1,a\n1,b\n"}
    )
    assert lines(done) == ["3", "1,a,2", "1,b,3", "1", "2", "3,c,6"]


def test_a_file_with_no_rows_has_its_header_and_trailer(tmp_path):
    children = line("H") + line("{NOTE}", on='each=""') + line("{count()}", "{sum(SUM)}")
    assert lines(convert(tmp_path, job(children), "SUM,NOTE\n")) == ["H", "0,0.00"]


# Counting lines, against a model. A part is (each, if, children); a line's children are its counts.


def random_parts(rng, keys):
    def part():
        each, condition = rng.choice([None, *keys]), rng.choice([None, None, "NOTE"])
        inner = keys if each is None else keys[keys.index(each) + 1 :]
        if not (each == "" or not keys):
            condition = None
        if rng.random() < 0.5 and each is not None:
            return each, condition, random_parts(rng, inner)
        return each, condition, " ".join(c for c in COUNTS if rng.random() < 0.25)

    return [part() for _ in range(rng.randint(1, 3))]


COUNTS = ("{line()}", "{lines()}", "{blocks()}", "{count()}")


def spell(parts):
    markup = ""
    for each, condition, children in parts:
        on = (f' each="{each}"' if each is not None else "") + ' if="NOTE"' * bool(condition)
        if isinstance(children, str):
            markup += f'<line{on}><field size="24" value="L {children}"/></line>'
        else:
            markup += f"<repeat{on}>{spell(children)}</repeat>"
    return markup


def expand(parts, rows):
    made = []
    for each, condition, children in parts:
        groups = {None: rows} if each is None else {}
        for number, row in enumerate(rows if each is not None else []):
            groups.setdefault(row[each] if each else number, []).append(row)
        for group in groups.values():
            if condition and not group[0]["NOTE"]:
                continue
            if isinstance(children, str):
                made.append(f"L {children}".replace("{count()}", str(len(group))))
            else:
                made += expand(children, group)
    return [text.replace("{lines()}", str(len(made))) for text in made]


@pytest.mark.parametrize("seed", range(40))
def test_lines_are_counted_wherever_the_count_stands(tmp_path, seed):
    rng = random.Random(seed)
    parts = random_parts(rng, ["FIRM", "SUM", ""])
    rows = [
        {"FIRM": rng.choice("abc"), "SUM": rng.choice("12"), "NOTE": rng.choice(["", "x"])}
        for _ in range(rng.choice([1, 9, 4000]))
    ]
    adjacent = seed % 2 and 'group="adjacent"'
    if adjacent:
        rows.sort(key=lambda row: row["FIRM"])
        rows = [row | {"SUM": str(number // 5)} for number, row in enumerate(rows)]
    made = expand(parts, rows)
    blocks = -(-len(made) // 7)
    expected = [
        text.replace("{line()}", str(number)).replace("{blocks()}", str(blocks)).ljust(26)
        for number, text in enumerate(made, 1)
    ]
    data = "FIRM,SUM,NOTE\n" + "".join(",".join(row.values()) + "\n" for row in rows)
    writing = 'format="fixed" length="26" block="7" block-fill="9"'
    done = convert(tmp_path, job(spell(parts), writing, adjacent or ""), data)
    assert lines(done) == expected + ["9" * 26] * (blocks * 7 - len(made))


def test_each_file_counts_its_own_lines(tmp_path):
    children = line("{lines()}") + line("{line()}", "{SUM}", on='each=""')
    done = convert(tmp_path, job(children, 'format="csv" max-rows="2"'), PAY)
    assert done.documents == {"in.csv": b"3\n2,1.50\n3,-2.00\n", "in_1.csv": b"2\n2,10.00\n"}


def test_sequence_numbers_the_files_of_a_store(tmp_path):
    children = f"""<line><field size="3" value="{{sequence()}}" {ZEROS}/>
        <field size="2" value="{{lines()}}"/></line>
        <line each=""><field size="5" value="{{FIRM}}{{sequence()}}"/></line>"""
    writing = 'format="fixed" previous="keep" max-rows="2" sequence-from="8"'
    write(tmp_path / "job.xml", job(children, writing))
    for name, data in ("a.csv", PAY), ("b.csv", "FIRM,SUM\nc,1\n"):
        words = ["job.xml", write(tmp_path / name, data), "--store", "store", "-o", "out"]
        assert rowtree("convert", *words, cwd=tmp_path).returncode == 0
    assert tree(tmp_path / "out") == {
        "a.txt": b"0083 \nb8   \na8   \n",
        "a_1.txt": b"0092 \nb9   \n",
        "b.txt": b"0102 \nc10  \n",
    }


# Numbers


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (f'implied-scale="2" {ZEROS}', ["00150", "-0200", "01000"]),
        ('implied-scale="1"', ["15   ", "-20  ", "100  "]),
        (f'implied-scale="1" sign="overpunch" {ZEROS}', ["0001E", "0002}", "0010{"]),
    ],
)
def test_a_number_without_its_point(tmp_path, attributes, expected):
    children = f'<line each=""><field size="5" name="SUM" {attributes}/></line>'
    assert lines(convert(tmp_path, job(children, 'format="fixed"'), PAY)) == expected


@pytest.mark.parametrize(
    ("value", "says"), [("100", "too large"), ("-10", "too large"), ("1.25", "more decimals")]
)
def test_a_number_that_does_not_fit_makes_its_row_bad(tmp_path, value, says):
    children = f'<line each=""><field size="3" name="SUM" implied-scale="1" {ZEROS}/></line>'
    done = convert(tmp_path, job(children, 'format="fixed"', REJECT), f"SUM\n1\n{value}\n-2\n")
    (reject,) = done.rejects
    assert (lines(done), reject["line"]) == (["010", "-20"], "3") and says in reject["reason"]


@pytest.mark.parametrize(
    "field", ['value="{sum(SUM)}" implied-scale="2"', 'value="{count()}"', 'value="{lines()}"']
)
@pytest.mark.parametrize("order", ["{0}{1}", "{1}{0}"], ids=["header", "trailer"])
def test_a_total_that_does_not_fit_fails_the_run(tmp_path, field, order):
    details = '<line each=""><field size="4" name="SUM"/></line>'
    children = order.format(f'<line><field size="1" {field}/></line>', details)
    done = convert(tmp_path, job(children, 'format="fixed"', REJECT), "SUM\n" + "1\n" * 10)
    assert_fails(done, "make the field wider")
    assert "too-long" not in done.messages


def test_a_bad_row_takes_its_totals_file_with_it(tmp_path):
    children = '<line each=""><field size="1" name="NOTE"/></line>'
    children += '<line><field size="5" value="{sum(SUM)}"/></line>'
    done = convert(tmp_path, job(children, 'format="fixed"', REJECT), PAY + "c,1,long\n")
    assert (done.documents, len(done.rejects)) == ({}, 4)


def test_a_rows_text_is_no_formula_and_no_line_end(tmp_path):
    children = line("=1", "{NOTE}", "{SUM}", on='each=""')
    done = convert(tmp_path, job(children), 'SUM,NOTE\n-1,=A1\n2,"a\nb"\n')
    assert done.text == "=1,'=A1,-1.00\n" + '=1,"a\nb",2.00\n'
    children = '<line each=""><field size="5" value="6{NOTE}"/></line>'
    done = convert(tmp_path, job(children, 'format="fixed"'), 'SUM,NOTE\n2,"a\nb"\n')
    assert_fails(done, "in.csv:2: ", "line break")


@pytest.mark.parametrize(
    ("writing", "children", "says"),
    [
        ('length="3"', '<line><field size="2"/><field size="2"/></line>', "take 4 places"),
        ("", '<line><field size="2" value="abc"/></line>', "its field holds 2"),
        ("", '<line><field size="2" value="{blocks()}"/></line>', "add <output block>"),
        ("", '<line><field size="2" name="SUM" value="1"/></line>', "with no name"),
        ("", '<line><field size="2" name="SUM" too-long="keep-right"/></line>', "a cut number"),
        ("", '<line><field size="2" value="1{SUM}" implied-scale="2"/></line>', "one number"),
        ("", '<line><field size="9" name="SUM" usage="binary"/></line>', "from 1 to 8 bytes"),
        ("", '<line><field size="2" name="SUM" pad="0"/></line>', "align"),
        ("", "<line/>", "has no fields"),
        ("", "<repeat/>", "put a <line> in it"),
        ("", '<field size="1"/><line><field size="1"/></line>', "inside a <line>"),
        ('header="true"', '<line><field size="1"/></line>', "header"),
        ('block-fill="9"', '<line><field size="1"/></line>', "with block"),
        ('block="2" append="true"', '<line><field size="1"/></line>', "not counted"),
    ],
)
def test_mistakes_in_the_job(tmp_path, writing, children, says):
    done = convert(tmp_path, job(children, f'format="fixed" {writing}'), PAY)
    assert_refused(done, "job.xml:1: ", says)


@pytest.mark.parametrize(
    ("writing", "expected"),
    [
        ('separator="."', '"-1.50".1{'),
        ('decimal=","', '"-1,50",1{'),
        ('separator="{"', '-1.50{"1{"'),
    ],
)
def test_a_number_that_holds_the_separator_is_quoted(tmp_path, writing, expected):
    children = '<line each=""><field name="SUM"/><field name="N" sign="overpunch"/></line>'
    done = convert(tmp_path, job(children, f'format="csv" {writing}'), "SUM,N\n-1.5,10\n")
    assert lines(done) == [expected]
