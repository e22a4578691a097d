"""Records as a mainframe writes them, and jobs that read and write them."""

from harness import convert, write
from reading import read

EBCDIC = 'encoding="IBM037" newline="none"'
RDW = 'encoding="IBM037" newline="rdw"'
REJECT = 'on-error="reject"'


def text(value, size=0):
    return value.ljust(size).encode("cp037")


def packed(number, size, plus="C"):
    return bytes.fromhex(f"{abs(number):0{2 * size - 1}}{'D' if number < 0 else plus}")


def with_length_words(*records):
    return b"".join((len(record) + 4).to_bytes(2) + b"\0\0" + record for record in records)


def read_records(folder, copybook, data, attributes=EBCDIC, children=""):
    write(folder / "R.cpy", copybook)
    return read(folder, f'format="fixed" copybook="R.cpy" {attributes}', children, data)


def write_records(folder, copybook, data, attributes=EBCDIC, children="", reading="<input/>"):
    write(folder / "R.cpy", copybook)
    output = f'<output format="fixed" copybook="R.cpy" {attributes}>{children}</output>'
    return convert(folder, f'<job version="1">{reading}{output}</job>', data)


def document(done):
    assert done.status in (0, 3), done.messages
    (content,) = done.documents.values()
    return content


def assert_refused(done, *texts):
    assert (done.status, done.documents) == (2, {}), done.messages
    for part in texts:
        assert part in done.messages
