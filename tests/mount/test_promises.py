"""Fresh, whole and the same as convert; nothing lost and nothing twice."""

import errno
import mmap
import os
import random
import subprocess

import pytest

from harness import public_data, run, tree
from mount.ledger import (
    BAD_ROW,
    EACH_ROW,
    HEADER,
    converted,
    count,
    csv,
    delivered,
    either_job,
    either_previous,
    fails_with,
    ids,
    job,
    published,
    rows,
    shell,
    version,
)


def test_layout_of_a_new_mount(mount):
    m = mount(job())
    assert sorted(os.listdir(m.path)) == [
        *("history.csv", "input", "job.xml", "output", "paths.csv", "rejects.csv"),
        *("status.csv", "status.html"),
    ]
    files = tree(m.path)
    assert files.pop("status.html").lower().startswith(b"<!doctype html>")
    assert files == {
        "history.csv": b"run,input,state,rows,rejected,repeated,documents,finished,user,message\n",
        "job.xml": job().encode(),
        "paths.csv": b"path,_input\n",
        "rejects.csv": b"input,line,column,reason,row\n",
        "status.csv": b"input,state,rows,rejected,documents,finished,message\n",
    }


def test_only_input_can_be_written(mount):
    m = mount(job())
    refused = (errno.EACCES, errno.EPERM, errno.EROFS)
    for name in ("job.xml", "paths.csv", "status.csv", "rejects.csv", "a.csv", "output/a.csv"):
        with fails_with(*refused):
            os.open(m.path / name, os.O_WRONLY | os.O_CREAT)
    with fails_with(*refused):
        (m.path / "status.csv").unlink()
    with fails_with(*refused):
        m.input.rmdir()
    assert (m.path / "job.xml").read_text() == job()


@pytest.mark.parametrize("inside", [False, True], ids=["by path", "from inside output"])
def test_a_read_after_a_write_is_never_stale(mount, inside):
    m = mount(job(), seconds=550)
    folder = os.open(m.output, os.O_RDONLY) if inside else None
    name = "a.xml" if inside else m.output / "a.xml"
    try:
        for n in range(count("ROUNDS", 2000)):
            numbers = [n] * (1 + n % 3)
            m.put("a.csv", csv(*numbers))
            size = os.stat(name, dir_fd=folder).st_size if n % 2 else None
            with open(os.open(name, os.O_RDONLY, dir_fd=folder), "rb") as file:
                document = file.read()
            assert ids(document) == numbers
            assert size in (None, len(document))
    finally:
        if inside:
            os.close(folder)


def test_a_shell_never_reads_stale_results(mount):
    m = mount(job(writing='pattern="{ID}.xml"'))
    script = """cd output
    for n in {1..60}; do
        printf 'ID,NOTE\\n%s,x\\n' $n > ../../source.csv
        cp ../../source.csv ../input/a.csv
        case $((n % 3)) in
        0) test "$(echo *)" = $n.xml ;;
        1) test ! -e $((n - 1)).xml; test -s $n.xml ;;
        2) grep -qx output/$n.xml,a.csv ../paths.csv ;;
        esac
        ls -l > /dev/null
    done"""
    shell(m, script)
    assert published(m) == {"60.xml": [60]}


def test_a_reader_waits_for_a_long_run(mount):
    m = mount(job())
    m.put(".a", csv(*range(100_000)))
    (m.input / ".a").rename(m.input / "a.csv")
    assert (m.output / "a.xml").read_bytes().count(b"<entry") == 100_000


def test_an_open_document_keeps_its_bytes(mount):
    m = mount(job())
    path = m.output / "a.xml"
    changes = [lambda: m.append("a.csv", rows(7)), lambda: m.put("a.csv", csv(8)), path.unlink]
    for size in (2, 50_000):
        for change in changes:
            m.put("a.csv", csv(*range(size)))
            with open(path, "rb", buffering=0) as file:
                inode = os.fstat(file.fileno()).st_ino
                start = file.read(10)
                change()
                assert inode not in [p.stat().st_ino for p in m.output.iterdir()]
                document = start + file.read()
                assert os.fstat(file.fileno()).st_size == len(document)
            assert ids(document) == list(range(size))


def test_documents_can_be_mapped_and_copied(mount, tmp_path):
    m = mount(job())
    content = csv(*range(20_000))
    m.put("a.csv", content)
    expected = converted(m, content)["a.xml"]
    with (
        open(m.output / "a.xml", "rb") as file,
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped,
    ):
        assert mapped[:] == expected
    assert run("cp", "-a", m.output, tmp_path / "copy").returncode == 0
    assert tree(tmp_path / "copy") == {"a.xml": expected}


def test_the_documents_of_a_run_appear_together(mount):
    m = mount(job(writing='pattern="{ID}.xml"'))
    script = "for n in {1..15}; do seq -f %g,x ${n}000 ${n}199 | sed 1iID,NOTE > a.csv; done"
    with subprocess.Popen(["bash", "-ec", script], cwd=m.input) as writer:
        while writer.poll() is None:
            numbers = [int(name.removesuffix(".xml")) for name in os.listdir(m.output)]
            assert (len(numbers), len({n // 1000 for n in numbers})) in ((0, 0), (200, 1))
    assert writer.returncode == 0
    assert delivered(m) == list(range(15_000, 15_200))


def awkward_csv(chance):
    notes = ['"two\r\nlines"', '"a ""quoted"", one"', "Grüße €𝄞", "<&>", "", "x" * 300]
    end = chance.choice(["\n", "\r\n", "\r"])
    lines = ["ID,NOTE", *(f"{n},{chance.choice(notes)}" for n in range(chance.randint(1, 40)))]
    return (chance.choice(["", "\ufeff"]) + end.join(lines) + chance.choice(["", end])).encode()


def cut(chance, content):
    """Pieces of any size, with their offsets."""
    edges = sorted({0, len(content), *chance.choices(range(len(content)), k=chance.randint(0, 30))})
    return [(start, content[start:end]) for start, end in zip(edges, edges[1:], strict=False)]


def in_order(file, pieces, _chance):
    for _, piece in pieces:
        os.write(file, piece)


def with_closes_between(file, pieces, _chance):
    for _, piece in pieces:
        os.write(file, piece)
        # What a shell's children do. A row that is not whole yet must not fail the close.
        os.close(os.dup(file))


def with_syncs_between(file, pieces, _chance):
    for _, piece in pieces:
        os.write(file, piece)
        os.fsync(file)


def shuffled(file, pieces, chance):
    for offset, piece in chance.sample(pieces, len(pieces)):
        os.pwrite(file, piece, offset)


def over_a_draft(file, pieces, chance):
    os.write(file, (HEADER + BAD_ROW * 2000).encode())
    shuffled(file, pieces, chance)
    os.ftruncate(file, sum(len(piece) for _, piece in pieces))


def into_reserved_space(file, pieces, chance):
    os.ftruncate(file, sum(len(piece) for _, piece in pieces))
    in_order(file, pieces, chance)


@pytest.mark.parametrize(
    ("way", "flags"),
    [
        (in_order, 0),
        (in_order, os.O_APPEND),
        (with_closes_between, 0),
        (with_closes_between, os.O_APPEND),
        (with_syncs_between, os.O_APPEND),
        (shuffled, 0),
        (over_a_draft, 0),
        (into_reserved_space, 0),
    ],
)
def test_the_result_does_not_depend_on_the_writes(mount, way, flags):
    m = mount(job())
    for seed in range(count("CUTS", 12)):
        chance = random.Random(seed)
        content = awkward_csv(chance)
        file = os.open(m.input / "a.csv", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | flags)
        try:
            way(file, cut(chance, content), chance)
        finally:
            os.close(file)
        assert m.documents() == converted(m, content), f"seed {seed}"
        assert (m.input / "a.csv").read_bytes() == content, f"seed {seed}"


def test_a_failed_run_loses_nothing(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    before = version(m.output / "a.xml")
    with fails_with(errno.EBADMSG):
        m.put("a.csv", csv(2) + BAD_ROW)
    assert version(m.output / "a.xml") == before
    assert published(m) == {"a.xml": [1]}
    assert (m.input / "a.csv").read_text() == csv(2) + BAD_ROW


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_everything_is_there_at_the_next_mount(mount, end):
    m = mount(job('on-error="reject"', EACH_ROW))
    m.put("a.csv", csv(1, 2, 3) + BAD_ROW)
    m.put("sub/big.csv", HEADER + "4," + "x" * 3_000_000)
    m.put("open-quote.csv", HEADER + '5,"x')
    m.put("empty.csv", "")
    m.put("notes.md", "text")
    (m.output / "a.xml").unlink()
    (m.output / "a_1.xml").rename(m.output / "a_1.done")
    before, written = tree(m.path), (m.output / "a_2.xml").stat().st_mtime_ns
    getattr(m, end)()
    m.start()
    assert tree(m.path) == before
    assert (m.output / "a_2.xml").stat().st_mtime_ns == written


def test_an_unmount_straight_after_a_write_loses_no_run(mount):
    m = mount(job())
    for n in range(10):
        m.put(f"{n}.csv", csv(n))
        if n % 2:
            m.stop()
        else:
            assert run("fusermount3", "-u", m.path).returncode == 0
            assert m.wait() == 0
        m.start()
    assert delivered(m) == list(range(10))


@either_job
@either_previous
def test_nothing_brings_back_a_taken_row(mount, make_job, previous):
    m = mount(make_job(writing=previous))
    m.put("a.csv", csv(1, 2))
    (m.output / "a.xml").unlink()
    steps = [
        "touch input/a.csv; chmod 600 input/a.csv",
        ": >> input/a.csv",
        "mv input/a.csv input/b.csv",
        "mv input/b.csv input/b.old; mv input/b.old input/c.csv",
        "ln input/c.csv input/d.csv; rm input/c.csv",
        "mkdir input/old; mv input/d.csv input/old; mv input/old input/new",
        "mv input/new/d.csv input/a.csv",
    ]
    for step in steps:
        shell(m, step)
        assert delivered(m) == [], step
    for n, end in enumerate([m.stop, m.kill, m.stop], 3):
        end()
        m.start()
        assert delivered(m) == []
        m.append("a.csv", rows(n))
        assert delivered(m) == [n]
        shell(m, "rm -r output/*")


NORTHWIND = """<job version="1"><input>
  <column name="orderID" path="/orders/order/@id"/>
  <column name="productID" path="/orders/order/line/@product" key="true"/>
  <column name="quantity" path="/orders/order/line/@quantity"/>
</input><output/></job>"""

CITIES = """<job version="1"><input>
  <column name="country" path="/world/country/@name"/>
  <column name="subcountry" path="/world/country/region/@name"/>
  <column name="name" path="/world/country/region/city" key="true"/>
</input><output/></job>"""


def xpath(path, expression):
    done = run("xmllint", "--xpath", expression, path)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def test_northwind(mount):
    source = public_data("northwind/order_details.csv")
    m = mount(NORTHWIND)
    assert run("cp", source, m.input).returncode == 0
    totals = "concat(count(//order), ' ', count(//line), ' ', sum(//@quantity))"
    assert xpath(m.output / "order_details.xml", totals) == "830 2155 51317"


def test_world_cities(mount):
    source = public_data("world-cities/world-cities.csv")
    m = mount(CITIES)
    assert run("cp", source, m.input).returncode == 0
    assert xpath(m.output / "world-cities.xml", "count(//city)") == "34032"
    assert 'group="anywhere"' in m.status()["world-cities.csv"]["message"]
