"""Workbooks and packed files."""

import datetime
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from xml.sax.saxutils import escape

import inputs
from timing import Bench, convert

FORMATS = "http://schemas.openxmlformats.org"
MAIN = f"{FORMATS}/spreadsheetml/2006/main"
LINKS = f"{FORMATS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
DATE_COLUMN, NUMBER_COLUMNS = "E", "IJ"


def links(**targets: str) -> str:
    items = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{FORMATS}/package/2006/relationships">{items}</Relationships>'


FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{FORMATS}/package/2006/content-types">'
    f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/strings.xml" ContentType="{TYPE}.sharedStrings+xml"/></Types>',
    "_rels/.rels": links(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": links(
        worksheet="sheet.xml", sharedStrings="strings.xml", styles="styles.xml"
    ),
    "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{LINKS}"><sheets>'
    '<sheet name="Orders" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><fonts><font/></fonts>'
    "<fills><fill><patternFill/></fill></fills><borders><border/></borders>"
    "<cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0"/></cellStyles></styleSheet>',
}


def sheet_rows(rows: int, strings: dict[str, int], all_differ: bool) -> Iterator[str]:
    """The order lines as Excel stores them: strings shared, and fractions to 17 digits."""
    epoch = datetime.date(1899, 12, 30)
    for number, line in enumerate(chain([inputs.HEADER], islice(inputs.order_lines(), rows)), 1):
        cells = ""
        for letter, text in zip("ABCDEFGHIJ", line.split(","), strict=True):
            if number > 1 and letter == DATE_COLUMN:
                kind, value = ' s="1"', str((datetime.date.fromisoformat(text) - epoch).days)
            elif number > 1 and letter in NUMBER_COLUMNS:
                kind, value = "", f"{float(text):.17g}"
            else:
                text += f" {number}" if all_differ and number > 1 else ""
                kind, value = ' t="s"', str(strings.setdefault(text, len(strings)))
            cells += f'<c r="{letter}{number}"{kind}><v>{value}</v></c>'
        yield f'<row r="{number}" spans="1:10">{cells}</row>'


def add_part(book: zipfile.ZipFile, name: str, start: str, items: Iterable[str], end: str) -> None:
    texts = chain([start], items, [end])
    with book.open(name, "w") as part:
        while block := "".join(islice(texts, 1000)):
            part.write(block.encode())


def save_workbook(path: Path, rows: int, all_differ: bool) -> None:
    strings: dict[str, int] = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in FIXED_PARTS.items():
            book.writestr(name, content)
        start = f'<worksheet xmlns="{MAIN}"><dimension ref="A1:J{rows + 1}"/><sheetData>'
        lines = sheet_rows(rows, strings, all_differ)
        add_part(book, "xl/sheet.xml", start, lines, "</sheetData></worksheet>")
        items = (f"<si><t>{escape(text)}</t></si>" for text in strings)
        add_part(book, "xl/strings.xml", f'<sst xmlns="{MAIN}">', items, "</sst>")


def workbooks(bench: Bench) -> None:
    for label, all_differ in ("A workbook", False), ("A workbook whose strings all differ", True):
        save_workbook(bench.work / "orders.xlsx", bench.rows, all_differ)
        peer = bench.race({"openpyxl": '"$PYTHON" "$PEERS/workbook.py" orders.xlsx'}, rounds=1)
        own = bench.race({"convert": convert("$JOBS/copy.xml", "orders.xlsx")}, rounds=1)
        bench.require_same("openpyxl.out", "convert.out")
        bench.note(f"{label}: speed over openpyxl's", peer["openpyxl"] / own["convert"])
        bench.note(f"{label}: peak memory", bench.peak_mib("convert"), "MiB")


def gzipped(bench: Bench) -> None:
    inputs.orders(bench.work / "orders.csv", bench.rows)
    bench.shell("gzip orders.csv")
    piped = "zcat orders.csv.gz | " + convert("$JOBS/orders.xml", "-")
    best = bench.race({"piped": piped, "convert": convert("$JOBS/orders.xml", "orders.csv.gz")})
    bench.require_same("piped.out", "convert.out")
    bench.note("A .gz input: speed over zcat and convert's", best["piped"] / best["convert"])
