"""What a workbook's cells read as."""

import datetime
import decimal
import random

import pytest

from harness import public_data, table
from reading import NULL, assert_fails, parse_csv, rows
from workbooks import Raw, convert_file, ods, read_file, xlsx, xlsx_parts, zipped

BOTH = pytest.mark.parametrize(("name", "make"), [("in.xlsx", xlsx), ("in.ods", ods)])
MARCH = datetime.datetime(2024, 3, 1)


def column(folder, cells, attributes="", name="in.xlsx", make=xlsx, **options):
    """Reads the cells as one column, beside another that keeps their rows from being empty."""
    book = make([["k", "v"], *(["x", cell] for cell in cells)], **options)
    return read_file(folder, name, book, "", f'<column name="v" {attributes}/>')


def values(*arguments, **options):
    return [row[0] for row in rows(column(*arguments, **options))]


def stored(text, style=0, kind="n"):
    return Raw(f'<c s="{style}" t="{kind}"><v>{text}</v></c>')


def test_public_workbooks_give_their_expected_rows(tmp_path):
    folder = public_data("sheets")
    entries = table((folder / "index.csv").read_bytes())
    assert len(entries) > 10
    for entry in entries:
        book = folder / entry["file"]
        expected = parse_csv(book.with_suffix(".expected.csv").read_bytes().decode())
        columns = "".join(f'<column name="c{i}"/>' for i in range(len(expected[0])))
        attributes = f'header="false" trim="false" sheet="{entry["sheet"]}"'
        done = read_file(tmp_path, book.name, book.read_bytes(), attributes, columns)
        assert rows(done) == expected, book.name


def test_numbers_are_plain_and_have_15_digits(tmp_path):
    numbers = {
        "0.30000000000000004": "0.3",
        "19.989999999999998": "19.99",
        "1.2E6": "1200000",
        "5.0": "5",
        "-0": "0",
        "-1.5e-7": "-0.00000015",
        "999999999999999.9": "1000000000000000",
        "0.99999999999999999": "1",
        " +007\n": "7",
    }
    assert values(tmp_path, map(stored, numbers)) == list(numbers.values())


@BOTH
def test_random_numbers_and_moments_read_as_python_has_them(tmp_path, name, make):
    chance = random.Random(1)
    numbers = [chance.uniform(-1, 1) * 10 ** chance.randint(-12, 14) for _ in range(2000)]
    exact = decimal.Context(prec=15, rounding=decimal.ROUND_HALF_UP)
    expected = [f"{exact.create_decimal(repr(number)).normalize():f}" for number in numbers]
    assert values(tmp_path, numbers, "", name, make) == expected

    steps = (chance.randrange(10**13) // unit * unit for unit in (1, 1000, 86400000) * 500)
    moments = [datetime.datetime(1900, 3, 1) + datetime.timedelta(milliseconds=n) for n in steps]
    texts = [moment.isoformat(timespec="milliseconds") for moment in moments]
    expected = [text.removesuffix(".000").removesuffix("T00:00:00") for text in texts]
    assert values(tmp_path, moments, "", name, make) == expected


def test_the_format_tells_a_date_from_a_number(tmp_path):
    cases = [
        ("DD.MM.YYYY", 45352, "2024-03-01"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd", 45352.5, "2024-03-01T12:00:00"),
        ("mmm", 45352, "2024-03-01"),
        ("yyyy-mm-dd", 45352.9999999999, "2024-03-02"),
        ("yyyy-mm-dd", 59, "1900-02-28"),
        ("yyyy-mm-dd", 61, "1900-03-01"),
        ("yyyy-mm-dd", -1, "1899-12-29"),
        ("h:mm AM/PM", 0.4791666666666666, "11:30:00"),
        ("mm:ss.00", 0.0000058, "00:00:00.501"),
        ("h:mm", -0.5, "-12:00:00"),
        ("[h]:mm", 5.5, "132:00:00"),
        ("00000", 42, "00042"),
        ("00000", -4.25, "-00004.25"),
        ('0.0 "days"', 1.25, "1.25"),
        ("#,##0.00 USD", 3, "3"),
        ("[Red]\\d_y*s@", 3, "3"),
        ("[Magenta]General", 3, "3"),
        ("0.00E+00", 3, "3"),
        ("0%", 0.195, "0.195"),
    ]
    cells = [stored(value, 2 + i) for i, (_, value, _) in enumerate(cases)]
    assert values(tmp_path, cells, formats=[c[0] for c in cases]) == [c[2] for c in cases]
    settings = '<workbookPr date1904="1"/>'
    assert values(tmp_path, [stored(43890, 1)], settings=settings) == ["2024-03-01"]


def test_every_way_to_store_text_in_an_xlsx(tmp_path):
    cells = {
        '<c t="inlineStr"><is><t>a</t><r><rPr><b/></rPr><t>b</t></r></is></c>': "ab",
        '<c t="inlineStr"><is><t>東京</t><rPh><t>とうきょう</t></rPh></is></c>': "東京",
        '<c t="str"><f>A1</f><v>a_x000D_b_x005F_x000D_</v></c>': "a\rb_x000D_",
        '<c t="str"><v>_xD83D__xDE00_ _xD83D_ _x12_</v></c>': "😀 _xD83D_ _x12_",
        '<c t="str"><v><![CDATA[<&]]>&amp;</v></c>': "<&&",
        '<c t="str"><f>""</f><v></v></c>': "",
        '<c t="d"><v>2024-03-01T11:29:59.99999999Z</v></c>': "2024-03-01T11:30:00",
        '<c t="d"><v>09:30:00.000</v></c>': "09:30:00",
        '<c t="b"><v>0</v></c>': "false",
    }
    assert values(tmp_path, map(Raw, cells)) == list(cells.values())


def test_every_way_to_store_a_value_in_an_ods(tmp_path):
    cells = {
        '><x:p>a<x:s x:c="2"/><x:span>b</x:span><x:tab/>c<x:line-break/>d</x:p>': "a  b\tc\nd",
        "><o:annotation><x:p>note</x:p></o:annotation><x:p>a</x:p><x:p/><x:p>b</x:p>": "a\n\nb",
        'o:value-type="string" o:string-value="real"><x:p>shown</x:p>': "real",
        'o:value-type="float" o:value="42"><x:p>00042</x:p>': "00042",
        'o:value-type="currency" o:value="0.125"><x:p>0,13 €</x:p>': "0.125",
        'o:value-type="percentage" o:value="0.19"><x:p>19%</x:p>': "0.19",
        'o:value-type="time" o:time-value="P1DT12H00M00.5S">': "36:00:00.500",
        'o:value-type="float" o:value="0" t:formula="of:=FALSE()"><x:p>FALSE</x:p>': "false",
        't:formula="of:=&quot;&quot;"><x:p/>': "",
    }
    markup = [Raw(f"<t:table-cell {cell}</t:table-cell>") for cell in cells]
    assert values(tmp_path, markup, "", "in.ods", ods) == list(cells.values())


def test_repeats_groups_and_merges_in_an_ods(tmp_path):
    cell = '<t:table-cell t:number-columns-repeated="{}"><x:p>{}</x:p></t:table-cell>'.format
    covered = "<t:covered-table-cell><x:p>old</x:p></t:covered-table-cell>"
    row = '<t:table-row t:number-rows-repeated="{}">{}</t:table-row>'.format
    sheet = [
        Raw(f"<t:table-header-rows>{row(1, cell(1, 'a') + cell(1, 'b'))}</t:table-header-rows>"),
        Raw(f"<t:table-row-group>{row(2, cell(2, 'x'))}</t:table-row-group>"),
        Raw(row(1000000, cell(16384, ""))),
        Raw(row(1, cell(1, "y") + covered)),
    ]
    done = read_file(tmp_path, "in.ods", ods(sheet))
    assert rows(done) == [["x", "x"], ["x", "x"], ["y", ""]]
    done = read_file(tmp_path, "in.ods", ods(sheet), "", '<column name="b" required="true"/>')
    assert_fails(done, "in.ods:1000004:", "cell B1000004")


def merged(sheet, ranges, prefix="", padding=""):
    parts = xlsx_parts(sheet)
    items = "".join(f'<{prefix}mergeCell ref="{reference}"/>' for reference in ranges)
    after = f"</sheetData>{padding}<{prefix}mergeCells>{items}</{prefix}mergeCells><more/>"
    return parts | {"xl/0.xml": parts["xl/0.xml"].replace("</sheetData>", after)}


def test_what_a_merged_cell_covers_is_not_read(tmp_path):
    decoy = Raw('<c t="str"><v>x:mergeCells &lt;mergeCells</v></c>')
    sheet = [list("abc"), [1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, decoy]]
    parts = merged(sheet, ["A4:A5", "B2:C3", "A2", "B4:C4", "D1:ZZZZ99999999999"], "x:")
    assert rows(read_file(tmp_path, "in.xlsx", zipped(parts))) == [
        ["1", "2", ""],
        ["4", "", ""],
        ["7", "8", ""],
        ["", "11", "x:mergeCells <mergeCells"],
    ]


def test_merges_are_found_across_blocks_and_no_byte_counts_twice(tmp_path):
    sheet = [list("ab"), [1, 2]]
    start = merged(sheet, ["A2:B2"], "x:")["xl/0.xml"].index("<x:mergeCells")
    for cut in 1, 3, 8:
        parts = merged(sheet, ["A2:B2"], "x:", " " * (2**20 - start - cut))
        limit = f'max-unpacked="{sum(map(len, parts.values()))}"'
        assert rows(read_file(tmp_path, "in.xlsx", zipped(parts), limit)) == [["1", ""]]


@BOTH
def test_a_typed_column_takes_cells_as_they_are_and_text_by_its_formats(tmp_path, name, make):
    def read(attributes, *cells):
        return values(tmp_path, cells, attributes, name, make)

    german = 'type="decimal" decimal="," thousands="." scale="3"'
    assert read(german, 1.234, "1.234", -1234.5) == ["1.234", "1234.000", "-1234.500"]
    assert read(f'{german} fill="down"', 1.234, None) == ["1.234", "1.234"]
    assert read('type="decimal" implied-scale="2"', 1250, "1250") == ["12.50", "12.50"]
    for form, text in ("%d.%m.%y", "01.03.24"), ("%Y-%d-%m", "2024-01-03"), ("%Y%m%d", 20240301):
        assert read(f'type="date" date-format="{form}"', MARCH, text) == ["2024-03-01"] * 2
    assert read('type="datetime"', MARCH) == ["2024-03-01T00:00:00"]
    morning = MARCH.replace(hour=9)
    assert read('type="date" date-format="%d.%m.%Y %H:%M"', morning) == ["2024-03-01"]
    assert_fails(column(tmp_path, [morning], 'type="date"', name, make), "has a time of day")
    assert read('type="boolean"', True, "no") == ["true", "false"]


@pytest.mark.parametrize(
    ("name", "cell", "says"),
    [
        ("in.xlsx", '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', 'the error "#DIV/0!"'),
        ("in.xlsx", "<c><f>A1</f></c>", "no saved value"),
        ("in.xlsx", "<c><f>A1</f><v/></c>", "no saved value"),
        ("in.xlsx", "<c><v>NaN</v></c>", 'stores "NaN"'),
        ("in.xlsx", '<c s="1"><v>60</v></c>', 'stores "60"'),
        ("in.xlsx", '<c s="1"><v>3e6</v></c>', 'stores "3e6"'),
        ("in.ods", '<t:table-cell t:formula="of:=A1"/>', "no saved value"),
        (
            "in.ods",
            '<t:table-cell t:formula="of:=NA()" o:value-type="string" o:string-value="" '
            'calc:value-type="error"><x:p>#N/A</x:p></t:table-cell>',
            'the error "#N/A"',
        ),
        (
            "in.ods",
            '<t:table-cell t:formula="of:=1/0" o:value-type="float" o:value="0">'
            "<x:p>#DIV/0!</x:p></t:table-cell>",
            'the error "#DIV/0!"',
        ),
    ],
)
def test_a_cell_with_no_value_spoils_its_row_only_if_it_is_read(tmp_path, name, cell, says):
    book = (xlsx if name == "in.xlsx" else ods)([["k", "v"], ["a", Raw(cell)], ["b", 1]])
    only = '<job version="1"><input on-error="reject"/><output format="csv">{}</output></job>'
    done = convert_file(tmp_path, only.format('<field name="k"/>'), name, book)
    assert (done.status, done.text) == (0, "k\na\nb\n")
    done = convert_file(tmp_path, only.format('<field name="v"/>'), name, book)
    assert (done.status, done.text) == (3, "v\n1\n")
    (reject,) = done.rejects
    assert says in reject["reason"]
    assert reject["reason"].endswith('(sheet "One", cell B2)')
    assert_fails(read_file(tmp_path, name, book), "in column B", says)


@BOTH
def test_sql_passes_a_number_cell_on_as_it_is(tmp_path, name, make):
    german = 'type="decimal" decimal="," thousands="."'
    cells = [1.234, "1.234", 12.5, "12,5"]
    own = values(tmp_path, cells, f"{german} sql=\"'-' || v\"", name, make)
    assert own == ["-1.234", "-1234", "-12.5", "-12.5"]
    book = make([["debit", "credit"], *([None, cell] for cell in cells)])
    either = f'<column name="v" {german} sql="debit || credit"/>'
    found = rows(read_file(tmp_path, name, book, "", either))
    assert [row[0] for row in found] == ["1.234", "1234", "12.5", "12.5"]


def test_a_number_is_a_date_only_by_its_digits(tmp_path):
    assert values(tmp_path, [20240301], 'type="date" date-format="%Y%m%d"') == ["2024-03-01"]
    for form in "", 'date-format="%d.%m.%Y"':
        done = column(tmp_path, [45352], f'type="date" {form}')
        assert_fails(done, 'the number "45352", and no date; give it a date format')


def test_null_text_can_accept_an_error(tmp_path):
    book = xlsx([["k", "v"], ["a", stored("#N/A", kind="e")]])
    assert rows(read_file(tmp_path, "in.xlsx", book, 'null-text="#N/A"')) == [["a", NULL]]


def test_values_that_may_be_wrong_bring_a_warning(tmp_path):
    done = column(tmp_path, [123456789012345, 1 / 3, 1234567890123456])
    assert done.messages.count("warning") == 1
    assert "in.xlsx:4: warning: column v: a number cell keeps 15 digits" in done.messages
    zero = Raw("<c><f>A1</f><v>0</v></c>")
    assert "warning" not in column(tmp_path, [zero]).messages
    done = column(tmp_path, [zero], settings='<calcPr fullCalcOnLoad="1"/>')
    assert "may never have been calculated" in done.messages


def test_strings_beyond_the_cache_are_found_in_any_order(tmp_path):
    texts = [f"{number:x}" * 1000 for number in range(7000)]
    parts = xlsx_parts([["v"], *([text] for text in texts)])
    order = random.Random(2).choices(range(len(texts)), k=3000)
    cells = ([stored(number + 1, kind="s")] for number in order)
    parts["xl/0.xml"] = xlsx_parts([["v"], *cells])["xl/0.xml"]
    assert rows(read_file(tmp_path, "in.xlsx", zipped(parts))) == [[texts[n]] for n in order]
