"""Writes small workbooks and archives by hand, so that a test can say every byte that matters."""

import datetime
import io
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from harness import Converted, rowtree, table, tree, write
from reading import job

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OFFICE = "urn:oasis:names:tc:opendocument:xmlns"


@dataclass
class Raw:
    """A cell or a row, as its markup."""

    markup: str


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return packed.getvalue()


def links(*pairs):
    items = "".join(
        f'<Relationship Id="r{number}" Type="{LINKS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(pairs)
    )
    return f"<Relationships>{items}</Relationships>"


def xlsx_cell(value, strings):
    if isinstance(value, Raw):
        return value.markup
    if value is None:
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, str):
        return f'<c t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
    if isinstance(value, datetime.datetime):
        days = (value - datetime.datetime(1899, 12, 30)) / datetime.timedelta(days=1)
        return f'<c s="1"><v>{days!r}</v></c>'
    return f"<c><v>{value!r}</v></c>"


def markup_of(rows, tag, markup_of_cell):
    return "".join(
        row.markup
        if isinstance(row, Raw)
        else f"<{tag}>{''.join(map(markup_of_cell, row))}</{tag}>"
        for row in rows
    )


def by_name(sheets):
    return sheets if isinstance(sheets, dict) else {"One": sheets}


def xlsx_parts(sheets, hidden=(), formats=(), settings=""):
    """`sheets` is rows, or rows by name. Style 1 is a date, and `formats` are those from 2 on."""
    strings, parts, entries = {}, {}, ""
    for number, (name, rows) in enumerate(by_name(sheets).items()):
        data = markup_of(rows, "row", lambda cell: xlsx_cell(cell, strings))
        parts[f"xl/{number}.xml"] = (
            f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData></worksheet>'
        )
        state = "hidden" if name in hidden else "visible"
        entries += f'<sheet name={quoteattr(name)} state="{state}" r:id="r{number}"/>'
    codes = "".join(
        f'<numFmt numFmtId="{200 + i}" formatCode={quoteattr(code)}/>'
        for i, code in enumerate(formats)
    )
    ids = [0, 14, *range(200, 200 + len(formats))]
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in ids)
    texts = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
    return parts | {
        "_rels/.rels": links(("officeDocument", "xl/book.xml")),
        "xl/_rels/book.xml.rels": links(
            *(("worksheet", name.removeprefix("xl/")) for name in parts),
            ("styles", "styles.xml"),
            ("sharedStrings", "/xl/strings.xml"),
        ),
        "xl/book.xml": f'<book xmlns:r="{LINKS}">{settings}<sheets>{entries}</sheets></book>',
        "xl/styles.xml": f"<s><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></s>",
        "xl/strings.xml": f"<sst>{texts}</sst>",
    }


def xlsx(sheets, **options):
    return zipped(xlsx_parts(sheets, **options))


def ods_cell(value):
    if isinstance(value, Raw):
        return value.markup
    if value is None:
        return "<t:table-cell/>"
    if isinstance(value, str):
        lines = "".join(f"<x:p>{escape(line)}</x:p>" for line in value.split("\n"))
        return f'<t:table-cell o:value-type="string">{lines}</t:table-cell>'
    if isinstance(value, bool):
        return f'<t:table-cell o:value-type="boolean" o:boolean-value="{str(value).lower()}"/>'
    if isinstance(value, datetime.datetime):
        return f'<t:table-cell o:value-type="date" o:date-value="{value.isoformat()}"/>'
    return f'<t:table-cell o:value-type="float" o:value="{value!r}"/>'


def ods_parts(sheets, hidden=()):
    tables = "".join(
        f'<t:table t:name={quoteattr(name)} t:style-name="{"off" if name in hidden else "on"}">'
        f"{markup_of(rows, 't:table-row', ods_cell)}</t:table>"
        for name, rows in by_name(sheets).items()
    )
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f'<o:document-content xmlns:o="{OFFICE}:office:1.0" '
        f'xmlns:t="{OFFICE}:table:1.0" xmlns:x="{OFFICE}:text:1.0" xmlns:s="{OFFICE}:style:1.0" '
        'xmlns:calc="urn:calc"><o:automatic-styles><s:style s:name="off">'
        '<s:table-properties t:display="false"/></s:style></o:automatic-styles>'
        f"<o:body><o:spreadsheet>{tables}</o:spreadsheet></o:body></o:document-content>",
    }


def ods(sheets, **options):
    return zipped(ods_parts(sheets, **options))


def convert_file(folder, job_text, name, content, *words, **options):
    """As harness.convert(), for a file whose name matters."""
    write(folder / "job.xml", job_text)
    write(folder / name, content)
    out = folder / f"out{len(list(folder.glob('out*')))}"
    rejects = write(folder / "rejects.csv", "")
    command = ["convert", "job.xml", name, "-o", out, "--rejects", rejects.name, *words]
    done = rowtree(*command, cwd=folder, **options)
    status, messages = done.returncode, done.stderr.decode()
    return Converted(status, messages, tree(out), table(done.stdout), table(rejects.read_bytes()))


def read_file(folder, name, content, attributes="", children=""):
    """As reading.read()."""
    return convert_file(folder, job(attributes, children), name, content)
