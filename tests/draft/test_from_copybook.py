"""rowtree init --copybook: the draft reads its sample."""

import pytest

from copybook.records import packed, text, with_length_words
from harness import rowtree, write

PACKED = "01 PAY. 05 WHO. 10 NAME PIC X(5). 05 FILLER PIC X. 05 SUM PIC S9V99 COMP-3 OCCURS 2."
PLAIN = PACKED.replace(" COMP-3", "")
SUMS = packed(150, 2) + packed(-200, 2)
RECORD = text("ANN B ") + SUMS
XML = "<PAY><WHO><NAME>ANNB</NAME></WHO><SUM>1.50</SUM><SUM>-2.00</SUM></PAY>"


def init(folder, copybook, data):
    write(folder / "R.cpy", copybook)
    return rowtree("init", write(folder / "a.dat", data).name, "--copybook", "R.cpy", cwd=folder)


@pytest.mark.parametrize(
    ("copybook", "data"),
    [
        (PACKED, RECORD * 2),
        (PACKED, with_length_words(RECORD, RECORD)),
        (PACKED, (b"ANN B " + SUMS) * 2),
        (PACKED, (b"ANN B " + SUMS + b"\r\n") * 2),
        (PLAIN, "ANN B 15020p\n" * 2),
        (PLAIN, "ANN B 15020p\r" * 2),
        (PLAIN, "ANN B 15020p" * 2),
        (PLAIN, text("ANN B 15{20}\n") * 2),
        (PLAIN, text("ANN B 15{20}\x85") * 2),
    ],
)
def test_the_draft_finds_the_encoding_and_where_records_end(tmp_path, copybook, data):
    write(tmp_path / "job.xml", init(tmp_path, copybook, data).stdout)
    done = rowtree("convert", "job.xml", "a.dat", cwd=tmp_path)
    assert f"<records>{XML * 2}</records>" in "".join(done.stdout.decode().split()), done.stderr


def test_the_draft_says_what_is_left_to_decide(tmp_path):
    copybook = PACKED + " 05 A PIC X. 05 B REDEFINES A PIC 9."
    draft = init(tmp_path, copybook, RECORD * 2).stdout.decode()
    for note in "The data is EBCDIC", "no multiple of the record's 11", 'each="SUM"', 'item="B"':
        assert note in draft


def test_a_fault_of_the_copybook_has_its_line(tmp_path):
    done = init(tmp_path, "01 R.\n05 A COMP-1.", RECORD)
    assert (done.returncode, done.stdout) == (2, b"") and b"R.cpy:2: " in done.stderr
