"""Random copybooks and values: what GnuCOBOL writes rowtree reads, and the other way round."""

import os
import random
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count

import pytest

from copybook.records import document, read_records, write_records
from harness import need_program, run, table, write
from reading import NULL

LAYOUTS, RECORDS = 8, 4
RDW = 'newline="rdw"'
SIGNS = ["", "LEADING", "SIGN TRAILING", "SIGN IS LEADING SEPARATE", "TRAILING SEPARATE CHARACTER"]
USAGES = ["DISPLAY", "", "", "COMP-3", "PACKED-DECIMAL", "COMP", "COMP-4", "BINARY", "COMP-5"]


@dataclass
class Item:
    name: str
    clauses: str = ""
    digits: int = 0  # or characters, if it has no scale
    scale: int | None = None
    occurs: int = 0
    is_counted: bool = False
    children: list = field(default_factory=list)


def random_field(rng, name):
    if rng.random() < 0.2:
        size = rng.randint(1, 9)
        return Item(name, f"PIC {rng.choice('XA')}({size}) {rng.choice(['', 'JUST'])}", size)
    usage, sign = rng.choice(USAGES), rng.choice(["S", "S", ""])
    digits = rng.randint(1, 18 if usage in USAGES[5:] else 24)
    scale = rng.choice([0, rng.randint(1, digits)])
    picture = "9" * (digits - scale) + (f"V9({scale})" if scale else "")
    # GnuCOBOL 3.1 mistakes P in packed and binary fields.
    if usage in USAGES[:3] and rng.random() < 0.2:
        scale, picture = rng.choice([(-2, f"9({digits})PP"), (digits + 2, f"VPP9({digits})")])
    place = rng.choice(SIGNS) if sign and usage in USAGES[:3] else ""
    return Item(name, f"PIC {sign}{picture} {usage} {place}", digits, scale)


def random_items(rng, names, depth):
    items = []
    for _ in range(rng.randint(1, 4)):
        if depth and rng.random() < 0.3:
            item = Item(next(names), children=random_items(rng, names, depth - 1))
        else:
            item = random_field(rng, "FILLER" if rng.random() < 0.1 else next(names))
        item.occurs = rng.choice([0, 0, 0, 2, 3])
        items.append(item)
        if item.name != "FILLER" and not item.occurs and rng.random() < 0.15:
            items.append(Item(next(names), f"REDEFINES {item.name} PIC X"))
    return items


def random_record(rng, prefix):
    names = (f"{prefix}-F{number}X" for number in count())
    items = [Item(f"{prefix}-N", f"PIC S9 {rng.choice(USAGES)}", 1, 0)]
    items += random_items(rng, names, 2)
    # A counted table comes last, since GnuCOBOL 3.1 misplaces a field after one.
    if rng.random() < 0.5:
        occurring = random_items(rng, names, 1)
        items.append(Item(next(names), occurs=3, is_counted=True, children=occurring))
    return Item(prefix, children=items)


def source(item, counter, level=1):
    occurs = f"OCCURS {item.occurs} TIMES" if item.occurs else ""
    if item.is_counted:
        occurs = f"OCCURS 0 TO 3 DEPENDING ON {counter}"
    parts = filter(None, [f"{level:02} {item.name}", item.clauses.strip(), occurs])
    entry = "       " + "\n           ".join(parts) + ".\n"
    return entry + "".join(source(child, counter, level + 2) for child in item.children)


def random_value(rng, item):
    if item.scale is None:
        return "".join(rng.choices("ABCXYZ", k=rng.randint(1, item.digits)))
    units = rng.choice([0, 10**item.digits - 1, *(rng.randrange(10**item.digits) for _ in "123")])
    units *= rng.choice([1, -1]) if "PIC S" in item.clauses else 1
    return f"{Decimal(f'{units}e{-item.scale}'):f}"


def random_values(rng, item, counted, subscripts=(), is_there=True):
    """Each field's column, its name in COBOL, and its value or None."""
    for index in range(1, item.occurs + 1) if item.occurs else [0]:
        place = (*subscripts, str(index)) if index else subscripts
        is_there &= not item.is_counted or index <= counted
        for child in item.children:
            yield from random_values(rng, child, counted, place, is_there)
        if item.digits and item.name != "FILLER":
            value = str(counted) if item.name.endswith("-N") else random_value(rng, item)
            name = f"{item.name}({' '.join(place)})" if place else item.name
            yield "-".join([item.name, *place]), name, value if is_there else None


def statements(name, rows):
    """Writes the rows to one file, and counts the values that rowtree's has alike."""
    yield f'MOVE "{name}.cobol" TO PATH OPEN OUTPUT {name}-FILE'
    for values in rows:
        yield f"MOVE 3 TO {name}-N MOVE SPACES TO {name}"
        yield from (f"MOVE {literal(value)} TO {cobol}" for _, cobol, value in values if value)
        yield f"MOVE FUNCTION LENGTH({name}) TO BYTES WRITE {name}"
    yield f'CLOSE {name}-FILE MOVE "{name}.rowtree" TO PATH OPEN INPUT {name}-FILE'
    for values in rows:
        yield f"READ {name}-FILE"
        for _, cobol, value in filter(lambda each: each[2], values):
            found = f"FUNCTION TRIM({cobol})" if value.isalpha() else cobol
            yield f'IF {found} = {literal(value)} ADD 1 TO ALIKE ELSE DISPLAY "{cobol}" END-IF'
    yield f"CLOSE {name}-FILE"


def literal(value):
    return f'"{value}"' if value.isalpha() else value


def program(layouts):
    selects = files = steps = ""
    for name, (copybook, rows) in layouts.items():
        selects += f"SELECT {name}-FILE ASSIGN USING PATH ORGANIZATION SEQUENTIAL.\n"
        # COMP-5 has the machine's own byte order, and a mainframe's is that of COMP.
        files += f"FD {name}-FILE RECORD VARYING FROM 1 TO 9999 DEPENDING ON BYTES.\n"
        files += f"01 FILLER PIC X.\n{copybook.replace('COMP-5', 'COMP')}"
        steps += "\n".join(statements(name, rows)) + "\n"
    return f"""IDENTIFICATION DIVISION. PROGRAM-ID. PEER.
        ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.\n{selects}
        DATA DIVISION. FILE SECTION.\n{files}
        WORKING-STORAGE SECTION. 01 PATH PIC X(20). 01 BYTES PIC 9999. 01 ALIKE PIC 9(6) VALUE 0.
        PROCEDURE DIVISION.\n{steps}
        DISPLAY ALIKE. STOP RUN.\n"""


def recounted(data, change):
    """z/OS counts a length word's own four bytes, and GnuCOBOL does not."""
    result = b""
    while data:
        length = int.from_bytes(data[:2])
        end = length + max(change, 0)
        result += (length + change).to_bytes(2) + data[2:end]
        data = data[end:]
    return result


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("ROWTREE_SEEDS", 3))))
def test_each_reads_what_the_other_writes(tmp_path, seed):
    rng = random.Random(seed)
    layouts = {}
    for number in range(LAYOUTS):
        record = random_record(rng, f"R{number}")
        rows = [list(random_values(rng, record, rng.randint(0, 3))) for _ in range(RECORDS)]
        copybook = source(record, f"{record.name}-N")
        layouts[record.name] = copybook, rows
        lines = [[column for column, _, _ in rows[0]]]
        lines += [[value or "" for _, _, value in values] for values in rows]
        done = write_records(tmp_path, copybook, "\n".join(map(",".join, lines)), RDW)
        write(tmp_path / f"{record.name}.rowtree", recounted(document(done), -4))

    write(tmp_path / "peer.cob", program(layouts))
    options = ["-x", "-free", "-std=ibm", "-fsign=EBCDIC"]
    built = run(need_program("cobc"), *options, "peer.cob", cwd=tmp_path)
    assert built.returncode == 0, built.stderr.decode()
    written = sum(bool(v) for _, rows in layouts.values() for row in rows for _, _, v in row)
    compared = run(tmp_path / "peer", cwd=tmp_path)
    assert (compared.stderr, compared.stdout.decode()) == (b"", f"{written:06}\n")

    for name, (copybook, rows) in layouts.items():
        data = (tmp_path / f"{name}.cobol").read_bytes()
        done = read_records(tmp_path, copybook, recounted(data, 4), RDW)
        expected = [{column: value or NULL for column, _, value in values} for values in rows]
        assert table(document(done)) == expected, copybook
        assert data == (tmp_path / f"{name}.rowtree").read_bytes(), copybook
