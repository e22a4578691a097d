"""The store's format: kept stores still mount, and the description is whole."""

import shutil
import tarfile

import pytest

from harness import PROJECT, tree, write
from mount.kept_store import JOB, LARGE, STORES, format_of, query
from mount.ledger import BAD_ROW, HEADER, KEEP, csv, job, published, rows, version
from mounting import eventually

KEPT_DOCUMENTS = {
    "a_1.done": [2],
    "a_2.xml": [3],
    "sub/large.xml": [4],
    "broken.xml": [5],
    "paid.xml": [20],
    "paid_1.xml": [21],
    "untold.xml": [9],
}


def unpack(archive, folder):
    with tarfile.open(archive) as files:
        files.extractall(folder)
    return folder


@pytest.fixture(params=sorted(STORES.iterdir()), ids=lambda archive: archive.name)
def kept(request, mount):
    """A mount to start, with a kept store and the job that filled it."""
    m = mount("", start=False)
    shutil.move(unpack(request.param, m.store) / "job.xml", m.job)
    return m


def test_a_kept_store_opens_whole(kept, tmp_path):
    inputs = tree(kept.store / "input")
    kept.words = ("--on-run", f"cat > '{tmp_path}/.told'; mv '{tmp_path}/.told' '{tmp_path}/told'")
    m = kept.start()
    assert (tree(m.input), published(m)) == (inputs, KEPT_DOCUMENTS)
    assert LARGE.encode() in m.documents()["sub/large.xml"]
    assert (m.input / ".not yet").stat().st_mode & 0o777 == 0o604
    assert [list(row.values())[:5] for row in m.status().values()] == [
        [".not yet", "ignored", "", "", ""],
        ["a.csv", "done", "4", "1", "3"],
        ["broken.csv", "interrupted", "", "", ""],
        ["empty.csv", "empty", "0", "0", "0"],
        ["failed.csv", "failed", "0", "0", "0"],
        ["paid.csv", "done", "1", "0", "1"],
        ["sub/large.csv", "done", "1", "0", "1"],
        ["untold.csv", "done", "1", "0", "1"],
    ]
    assert [(row["path"], row["_input"]) for row in m.paths()] == [
        ("output/a_2.xml", "a.csv"),
        ("output/sub/large.xml", "sub/large.csv"),
        ("output/broken.xml", "broken.csv"),
        ("output/paid.xml", "paid.csv"),
        ("output/paid_1.xml", "paid.csv"),
        ("output/untold.xml", "untold.csv"),
    ]
    assert [(row["input"], row["row"]) for row in m.rejects()] == [
        ("a.csv", BAD_ROW.strip()),
        ("failed.csv", '7,"open'),
    ]
    eventually((tmp_path / "told").exists)
    assert (tmp_path / "told").read_text() == "path,_input\noutput/untold.xml,untold.csv\n"


def test_a_kept_store_goes_on_where_it_stopped(kept):
    m = kept.start()
    before = version(m.output / "sub/large.xml")
    m.append("a.csv", "10,no end\n")
    m.append("sub/large.csv", rows(11))
    m.append("broken.csv", rows(12))
    (m.input / ".not yet").rename(m.input / "now.csv")
    new = {"a_2.xml": [3, 10], "sub/large_1.xml": [11], "broken_1.xml": [12], "now.xml": [8]}
    assert published(m) == KEPT_DOCUMENTS | new
    assert version(m.output / "sub/large.xml") == before
    assert (m.input / "broken.csv.interrupted").read_text() == rows(6)


def test_a_kept_store_knows_what_was_sent(kept):
    write(kept.job, job(writing=KEEP))
    m = kept.start()
    m.put("untold.csv", csv(9))
    m.put("a.csv", csv(10))
    m.put("paid.csv", csv(20))
    assert m.state("untold.csv") == m.state("paid.csv") == "duplicate"
    assert published(m) == KEPT_DOCUMENTS | {"a_3.xml": [10]}


def columns_of(store):
    sql = "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c"
    return {row for name in ("catalogue.db", "notebook.db") for row in query(store / name, sql)}


def test_the_current_format_is_kept_and_described(mount, tmp_path):
    m = mount(JOB)
    m.stop()
    sample = unpack(STORES / f"{format_of(m.store)}.tar.gz", tmp_path / "sample")
    assert columns_of(m.store) == columns_of(sample)
    page = (PROJECT / "docs/store.md").read_text()
    assert {name for row in columns_of(m.store) for name in row if f"`{name}`" not in page} == set()


def test_all_in_a_store_is_private(mount):
    m = mount(job())
    m.put("sub/a.csv", f"{HEADER}1,{LARGE}\n")
    assert published(m) == {"sub/a.xml": [1]}
    assert [path for path in m.store.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_newer_format_is_refused_and_left_alone(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    m.stop()
    query(m.store / "catalogue.db", f"PRAGMA user_version = {format_of(m.store) + 1}")
    before = tree(m.store)
    assert not m.launch() and "install a newer rowtree" in m.log
    assert tree(m.store) | {"reserve": b""} == before | {"reserve": b""}
