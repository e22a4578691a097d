"""A copybook's text: the forms that it comes in, its layout, and what is refused."""

import re

import pytest

from copybook.records import assert_refused, read_records, text
from harness import rowtree, write
from reading import job, parse_csv

ENTRIES = ["01  R.", "    05  NAME  PIC X(4).", "    05  SUM   PIC S9(3)V9 COMP-3."]
FIXED = "".join(f"       {entry}\n" for entry in ENTRIES)
FORMS = {
    "fixed": FIXED,
    "free": "\n".join(ENTRIES),
    "one line": " ".join(ENTRIES),
    "lower case": FIXED.replace("PIC", "picture is").replace("COMP-3", "usage packed-decimal"),
    "numbered": "".join(f"{n:04}00 {e:65}{n:08}\r\n" for n, e in enumerate(ENTRIES, 1)),
    "marked": "".join(f"CR1234 {entry:65}R.CPY 05\n" for entry in ENTRIES),
    "comments": "      * It's 05 X PIC X.\n      /\n      D 05 Y PIC X.\n\n" + FIXED,
    "floating comments": "*> 05 X PIC X.\n" + " *> it's\n".join(ENTRIES),
    "comment in Latin-1": "      * Größe\n".encode("latin-1") + FIXED.encode(),
    "continued word": FIXED.replace("COMP-3", "CO\n      -    MP-3"),
    "continued literal": FIXED.replace("X(4).", "X(4) VALUE 'a. 05 B\n      -    'PIC X'."),
    "free past the margin": FIXED.replace("COMP-3", " " * 50 + "COMP-3"),
    "directive": "       >>SOURCE FORMAT FREE\n" + "\n".join(ENTRIES),
    "tabs": "".join(f"\t{entry}\n".replace("  ", "\t", 1) for entry in ENTRIES),
    "from Windows": "\ufeff" + FIXED.replace("\n", "\r\n") + "\x1a",
    "no-break spaces": FIXED.replace("  ", "\u00a0 "),
    "no level 01": "\n".join(ENTRIES[1:]),
    "listing words": f"       SKIP1\n{FIXED}       EJECT\n",
    "conditions": FIXED.replace("X(4).", "X(4) VALUE ALL '*'.\n        88 OK VALUES 'A', 'B. '."),
    "renames": FIXED + "       66  BOTH RENAMES NAME THRU SUM.\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_fields(tmp_path, form):
    done = read_records(tmp_path, FORMS[form], text("Ann ") + b"\x01\x23\x4d")
    assert done.text == "NAME,SUM\nAnn,-123.4\n"


def places(folder, copybook):
    """Each field's offset and size, as check shows them."""
    write(folder / "R.cpy", copybook)
    done = rowtree("check", write(folder / "job.xml", job('format="fixed" copybook="R.cpy"', "")))
    assert done.returncode == 0, done.stderr
    found = re.findall(r"─ (\S+) +offset (\d+)\D*, (\d+) byte", done.stdout.decode())
    return {name: (int(offset), int(size)) for name, offset, size in found}


@pytest.mark.parametrize(
    ("clauses", "size"),
    [
        ("PIC XXA(3)9", 6),
        ("PIC S9(5)V99", 7),
        ("PIC S99PPP", 2),
        ("PIC S99 SIGN IS LEADING SEPARATE CHARACTER", 3),
        ("PIC S99 TRAILING", 2),
        ("PIC $Z,ZZ9.99CR", 11),
        ("PIC -(5)9 BLANK WHEN ZERO", 6),
        ("PIC 99/99/9999", 10),
        ("PIC 9(4) COMP-3", 3),
        ("COMP-3 PIC S9(5)", 3),
        ("PIC 9 COMP", 2),
        ("PIC S9(4) COMP-5", 2),
        ("PIC S9(3)V99 COMP-4", 4),
        ("PIC 9(9) BINARY", 4),
        ("PIC 9(10) COMPUTATIONAL", 8),
    ],
)
def test_sizes_are_ibms(tmp_path, clauses, size):
    copybook = f"01 R. 05 FILLER PIC X. 05 A {clauses}. 05 Z PIC X."
    assert places(tmp_path, copybook) == {"A": (1, size), "Z": (1 + size, 1)}


def test_groups_tables_and_alternatives(tmp_path):
    copybook = """01 R.
        05 G COMP-3. 10 A PIC 9(5). 10 PIC 9.
        05 T OCCURS 2 TIMES ASCENDING KEY IS K INDEXED BY I, J. 10 K PIC X. 10 V PIC XX OCCURS 2.
        05 SHORT PIC X.
        05 LONG REDEFINES SHORT PIC X(3).
        05 S SIGN LEADING SEPARATE. 10 B PIC S9. 10 C PIC 9."""
    assert places(tmp_path, copybook) == {
        "A": (0, 3),
        **{"K-1": (4, 1), "V-1-1": (5, 2), "V-1-2": (7, 2)},
        **{"K-2": (9, 1), "V-2-1": (10, 2), "V-2-2": (12, 2)},
        **{"SHORT": (14, 1), "B": (17, 2), "C": (19, 1)},
    }


def test_a_name_that_stands_twice_takes_its_group(tmp_path):
    copybook = "01 R. 05 HOME. 10 CITY PIC X. 05 WORK. 10 CITY PIC X. 10 N PIC X. 10 N PIC X."
    assert parse_csv(read_records(tmp_path, copybook, text("abcd")).text) == [
        ["HOME.CITY", "WORK.CITY", "N", "N.2"],
        list("abcd"),
    ]
    done = read_records(tmp_path, copybook, text("abcd"), children='<column name="CITY"/>')
    assert_refused(done, 'no field "CITY"', "HOME.CITY", "WORK.CITY")


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ("05 B PIC S9(4) COMP SYNC.", '"SYNC" is nothing that rowtree can lay out'),
        ("05 B COMP-1.", '"COMP-1" is nothing'),
        ("05 COMP-2.", '"COMP-2" is nothing'),
        ("05 B PIC 99 COMP-X.", '"COMP-X" is nothing'),
        ("05 B USAGE POINTER.", '"POINTER" is nothing'),
        ("05 B PIC X OCCURS 2 INDEXED BY I SYNC.", '"SYNC" is nothing'),
        ("05 B PIC N(4).", "double-byte"),
        ("05 B PIC X(0).", "is not valid"),
        ("05 B PIC 9V9V9.", "is not valid"),
        ("05 B PIC 9(39).", "the limit is 38"),
        ("05 B PIC 9(19) COMP.", "the limit is 18"),
        ("05 B PIC X COMP-3.", "takes only 9, S, V and P"),
        ("05 B PIC 9 SIGN LEADING.", "an S in the picture"),
        ("05 B PIC X(99999999).", "the limit is 16 MiB"),
        ("05 B PIC X OCCURS 70000.", "the limit is 65,536"),
        ("05 B PIC X OCCURS 1 TO 5.", "add DEPENDING ON"),
        ("05 B PIC X OCCURS 5 DEPENDING ON N.", "depends on no item"),
        ("05 B PIC X OCCURS 5 DEPENDING ON A.", "not a whole number"),
        ("05 B REDEFINES Z PIC X.", "is not the item just before"),
        ("05 B.", "neither a picture nor items"),
        ("03 B PIC X.", "is not the level of the items beside"),
        ("05 B PIC X VALUE 'open.", "no closing quote"),
        ("88 B VALUE 'Y'", "no period"),
        ("COPY OTHER.", "no COPY"),
        ("77 B PIC X.", "level 77"),
    ],
)
def test_what_cannot_be_laid_out_is_refused_with_its_line(tmp_path, entry, says):
    lines = ["01 R.", "05 A PIC X.", entry, "05 Z PIC X."]
    done = read_records(tmp_path, "".join(f"       {line}\n" for line in lines), b"")
    assert_refused(done, "R.cpy:3: ", says)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "there is no entry"),
        (FIXED.encode("utf-16"), "save the copybook as UTF-8"),
        (FIXED.encode("cp037"), "EBCDIC"),
    ],
    ids=["empty", "UTF-16", "EBCDIC"],
)
def test_a_file_that_is_no_source_text(tmp_path, content, says):
    assert_refused(read_records(tmp_path, content, b""), "R.cpy:1: ", says)
