"""Long separators, escapes, quoted NULLs, wrapped cells and NUL padding."""

import random

import pytest

from harness import convert
from reading import NULL, assert_fails, job, read, rows

AB = '<column name="A"/><column name="B"/>'
ESCAPED = r'header="false" escape="\" null-text="\N"'


@pytest.mark.parametrize(
    ("attributes", "line", "expected"),
    [
        ('separator="||"', 'a|b||"c||d"', ["a|b", "c||d"]),
        ('separator="||"', "a|||b", ["a", "|b"]),
        ('separator="§"', ' ¢ § "§" ', ["¢", "§"]),
        ('separator=" | "', '"a" | "b | c"', ["a", "b | c"]),
        ('separator="hex:01"', 'é,;\x01"b"', ["é,;", "b"]),
        ('separator="hex:1F1e"', "a\x1f\x1eb", ["a", "b"]),
        (r'escape="\"', r'"a\"b",\"c\,\é', ['a"b', '"c,é']),
        (r'escape="\"', r"\ a\ ,\n\r\t\\", [" a ", "\n\r\t\\"]),
        (r'escape="\"', 'a\\\r\nb,"c\\\nd"', ["a\nb", "c\nd"]),
        (r'escape="\" separator="||"', r"a\||b||c", ["a||b", "c"]),
        (r'escape="\" null-text="\N"', r"\N,\\N", [NULL, r"\N"]),
        (r'escape="\" null-text="\N"', r'N,"\N"', ["N", NULL]),
        ('null-text="NULL" quoted-null="false"', 'NULL,"NULL"', [NULL, "NULL"]),
        ('null-text="" quoted-null="false"', "a,", ["a", NULL]),
        ('null-text="" quoted-null="false"', 'a, "" ', ["a", ""]),
        ('unwrap="true"', '="007","=""a,""""b"""', ["007", 'a,"b']),
        ('unwrap="true"', '="",="a"&"b"', ["", '="a"&"b"']),
        ('unwrap="true"', '=",="a""', ['="', '="a""']),
    ],
)
def test_cells(tmp_path, attributes, line, expected):
    assert rows(read(tmp_path, f'header="false" {attributes}', AB, line + "\n")) == [expected]


def test_a_header_is_text_whatever_stands_for_null(tmp_path):
    attributes = 'null-text="" quoted-null="false" unwrap="true"'
    done = read(tmp_path, attributes, AB, '="A",,B\n1,x,\n,,\n\n')
    assert rows(done) == [["1", NULL, "x"]]


@pytest.mark.parametrize("separator", [",", "\t", "||", "<->", "\x01"])
def test_what_a_database_writes_reads_back(tmp_path, separator):
    chance = random.Random(separator)
    pieces = [separator, separator[0], '"', "\\", "\n", "\r", " ", "N", "n", "é", "\\N"]

    def value():
        return None if chance.random() < 0.1 else "".join(chance.choices(pieces, k=3))

    def written(text):
        if text is None:
            return r"\N"
        named = {"\r": r"\r", "\n": chance.choice([r"\n", "\\\n"]), "N": "N", "n": "n"}
        text = "".join(named.get(character, "\\" + character) for character in text)
        return chance.choice([text, f'"{text}"'])

    table = [[value(), value()] for _ in range(300)]
    data = "".join(separator.join(map(written, row)) + "\n" for row in table)
    done = read(tmp_path, f'{ESCAPED} separator="hex:{separator.encode().hex()}"', AB, data)
    assert rows(done) == [[NULL if cell is None else cell for cell in row] for row in table]


def test_an_escaped_line_end_hides_its_line_from_patterns(tmp_path):
    done = read(tmp_path, ESCAPED + ' skip-lines="^#"', AB, "1,a\\\n#b\n#c\\\n2,d\n")
    assert rows(done) == [["1", "a\n#b"], ["2", "d"]]


def test_a_file_cut_after_an_escape_fails(tmp_path):
    assert_fails(read(tmp_path, ESCAPED, AB, "1,a\n2,b\\"), "in.csv:2: the row's last line end")


@pytest.mark.parametrize("line", [r"a\,b,c", r'"a\"b",c', r'c,"a\""'])
def test_errors_name_escape(tmp_path, line):
    assert_fails(read(tmp_path, "", AB, f"A,B\n{line}\n"), r'set <input escape="\">')


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        (r'separator="\t"', "write tab"),
        ('separator="hex:FE"', "names no text"),
        ('separator="hex:00"', "names no text"),
        ('separator="hex:1"', "names no text"),
        ("separator='\",\"'", "both have"),
        ("escape='\"'", "a doubled quote needs no escape"),
        ('escape="|" separator="||"', "in the separator"),
        ('escape="n"', "not a letter"),
        ('quoted-null="false"', "with null-text"),
    ],
)
def test_refusals(tmp_path, attributes, message):
    done = read(tmp_path, attributes, AB, "A,B\n")
    assert (done.status, message in done.messages) == (2, True), done.messages


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16LE"])
@pytest.mark.parametrize("tail", ["\0", "\x1a" + "\0" * 100000], ids=["one", "many"])
def test_nuls_after_the_last_line_are_dropped(tmp_path, tail, encoding):
    done = read(tmp_path, f'encoding="{encoding}"', AB, f"A,B\r\n1,2\r\n{tail}".encode(encoding))
    assert rows(done) == [["1", "2"]]
    assert "in.csv:3: warning: dropped the NUL bytes" in done.messages


def test_nuls_elsewhere_are_not_dropped(tmp_path):
    assert_fails(read(tmp_path, "", AB, "A,B\n\0\0\n1,2\n"), "in.csv:2: ")
    assert_fails(read(tmp_path, "", AB, 'A,B\n1,"2\n\0\0'), "in.csv:2: a quote opens")


def test_an_outbox_takes_nuls_for_lost_rows(tmp_path):
    outbox = job('on-error="reject"', AB).replace("<output ", '<output previous="keep" ')
    assert_fails(convert(tmp_path, outbox, "A,B\n1,2\n\0\0\0\0"), "in.csv:3: the file ends in NUL")


@pytest.mark.parametrize(("header", "is_cure"), [("A,A", True), (",A", True), ("A,C,,", False)])
def test_a_missing_name_points_to_position_where_names_cannot_serve(tmp_path, header, is_cure):
    done = read(tmp_path, "", AB, f"{header}\n1,2\n")
    assert_fails(done, 'no column "B"')
    assert ("<column position=" in done.messages) == is_cure
