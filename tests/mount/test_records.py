"""Binary records in a mount: they append, interleave and go out once, as lines do."""

import errno
import os

import pytest

from copybook.records import packed, text, with_length_words
from harness import write
from mounting import eventually

COPYBOOK = """01 R. 05 ID PIC 9(4) COMP. 05 SUM PIC S9(3)V99 COMP-3. 05 N PIC 9.
    05 NOTE PIC X OCCURS 0 TO 3 DEPENDING ON N."""
OUTBOX = 'previous="keep"'
each_framing = pytest.mark.parametrize("newline", ["none", "rdw", "lf"])


def records(newline, *ids, cents=-100):
    """Some ids, such as 37 and 13, look like a line end."""
    made = [n.to_bytes(2) + packed(cents, 3) + text(f"{n % 4}{'x' * (n % 4)}") for n in ids]
    if newline == "rdw":
        return with_length_words(*made)
    return b"".join(record.ljust(9) + text("\n" * (newline == "lf")) for record in made)


@pytest.fixture
def extract(mount, tmp_path):
    def start(newline, writing="", reading=""):
        return mount(
            f"""<job version="1">
            <input format="fixed" copybook="{write(tmp_path / "R.cpy", COPYBOOK)}"
                   encoding="IBM037" newline="{newline}" {reading}/>
            <output format="csv" header="false" {writing}><field name="ID"/><field name="SUM"/>
            </output></job>"""
        )

    return start


def ids(m):
    """By document."""
    return {
        name: [int(line.removesuffix(b",-1.00")) for line in document.splitlines()]
        for name, document in m.documents().items()
    }


def all_ids(m):
    return sorted(n for some in ids(m).values() for n in some)


@each_framing
def test_appends_extend_a_view_and_add_to_an_outbox(extract, newline):
    for writing, expected in [
        ("", {"a.csv": [1, 37, 13, 4]}),
        (OUTBOX, {"a.csv": [1, 37], "a_1.csv": [13], "a_2.csv": [4]}),
    ]:
        m = extract(newline, writing)
        m.put("a.dat", records(newline, 1, 37))
        assert all_ids(m) == [1, 37]
        m.append("a.dat", records(newline, 13))
        assert all_ids(m) == [1, 13, 37]
        m.restart()
        m.append("a.dat", records(newline, 4))
        assert ids(m) == expected


@each_framing
def test_the_records_of_several_writers_stay_apart(extract, newline):
    m = extract(newline, OUTBOX)
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    writers = [os.open(m.input / "a.dat", flags) for _ in range(3)]
    shares = [records(newline, *range(first, 300, 3)) for first in range(3)]
    for start in range(0, max(map(len, shares)), 7):
        for writer, share in zip(writers, shares, strict=True):
            os.write(writer, share[start : start + 7])
    for writer in writers:
        os.close(writer)
    assert (all_ids(m), m.state("a.dat")) == (list(range(300)), "done")


@each_framing
def test_live_publishes_whole_records(extract, newline):
    m = extract(newline, OUTBOX, 'live="50ms"')
    data = records(newline, 1, 2, 3)
    with open(m.input / "a.dat", "ab", buffering=0) as file:
        file.write(data[:-3])
        eventually(lambda: all_ids(m) == [1, 2])
        file.write(data[-3:])
    assert all_ids(m) == [1, 2, 3]


@each_framing
def test_once_sends_each_record_one_time(extract, newline):
    m = extract(newline, f'{OUTBOX} once="ID"', 'on-error="reject"')
    m.put("a.dat", records(newline, 1, 2))
    assert all_ids(m) == [1, 2]
    m.restart()
    m.append("a.dat", records(newline, 2, 3))
    assert all_ids(m) == [1, 2, 3]
    m.put("b.dat", records(newline, 3, 4) + records(newline, 1, cents=999))
    assert ids(m) == {"a.csv": [1, 2], "a_1.csv": [3], "b.csv": [4]}
    (reject,) = m.rejects()
    assert reject["line"] == "3" and "with other values in SUM" in reject["reason"]


@each_framing
def test_a_record_that_is_cut_short_waits_for_its_rest(extract, newline):
    m = extract(newline, OUTBOX)
    m.put("a.dat", records(newline, 1))
    assert all_ids(m) == [1]
    data = records(newline, 2, 3)
    m.append("a.dat", data[:-3])
    assert (m.state("a.dat"), all_ids(m)) == ("failed", [1])
    assert "a.dat:3: the record is cut short" in m.status()["a.dat"]["message"]
    m.append("a.dat", data[-3:])
    assert (m.state("a.dat"), all_ids(m)) == ("done", [1, 2, 3])


def test_a_bad_digit_fails_the_close(extract):
    m = extract("none")
    with pytest.raises(OSError) as raised:
        m.put("a.dat", records("none", 1, 2).replace(b"\x10\x0d", b"\x1a\x0d"))
    assert (raised.value.errno, m.documents()) == (errno.EBADMSG, {})
    assert [reject["line"] for reject in m.rejects()] == ["1", "2"]


@pytest.mark.parametrize("count", ["{count()}", "{lines()}"])
@pytest.mark.parametrize("head", ["H", "{lines()}"])
def test_an_append_moves_the_trailer_and_the_filler(mount, head, count):
    m = mount(f"""<job version="1"><input group="adjacent"/>
        <output format="fixed" length="2" block="3" block-fill="9">
          <line><field size="1" value="{head}"/></line>
          <line each=""><field size="2" value="{{A}}{{line()}}"/></line>
          <line><field size="2" value="T{count}"/></line>
        </output></job>""")
    m.put("a.csv", "A\n")
    for size, name in enumerate("abcd", 1):
        m.append("a.csv", f"{name}\n")
        lines = [f"{head} ", *["a2", "b3", "c4", "d5"][:size], f"T{count}"]
        expected = "\n".join([*lines, *["99"] * (-len(lines) % 3), ""])
        expected = expected.replace("{count()}", str(size)).replace("{lines()}", str(len(lines)))
        assert m.documents() == {"a.txt": expected.encode()}


def test_sequence_numbers_flat_files(mount):
    m = mount(f"""<job version="1"><input/><output format="fixed" {OUTBOX} once="A">
        <line><field size="2" value="{{sequence()}}" usage="packed"/></line>
        <line each=""><field size="1" name="A"/></line></output></job>""")
    for name, data in ("a.csv", "A\nx\n"), ("b.csv", "A\nx\n"), ("c.csv", "A\nx\ny\n"):
        m.put(name, data)
        assert m.state(name) == "done"
    assert m.documents() == {"a.txt": b"\x00\x1c\nx\n", "c.txt": b"\x00\x2c\ny\n"}
