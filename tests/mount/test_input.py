"""input/ as a folder, and when a file in it is run."""

import errno
import fcntl
import os
import stat

import pytest

from harness import rowtree, run, tree, write
from mount.ledger import (
    EACH_ROW,
    HEADER,
    KEEP,
    converted,
    csv,
    delivered,
    either_previous,
    fails_with,
    ids,
    job,
    published,
    rows,
    shell,
    version,
    writer,
)
from mounting import eventually

FOLDER_WORK = """
printf 0123456789 > a; printf xy | dd of=a bs=1 seek=3 conv=notrunc status=none
printf z | dd of=sparse bs=1 seek=5000 status=none
echo more >> a; cp a b; truncate -s 4 b; cp a c; truncate -s 40 c
chmod 640 a; touch -d @1000000000.5 b; stat -c %.1Y b
ln a linked; echo through >> linked; stat -c %h a; test a -ef linked
mkdir -p x/y/z; mv c x/y; mv x/y w; rmdir x w/z; ! rmdir w 2> /dev/null; ! mkdir w 2> /dev/null
echo kept > d; mv -n b d; echo gone > e; mv d e
echo nameless > f; exec 3< f 4>> f; rm f; echo still >&4; cat <&3
find . -mindepth 1 -printf '%p %y %m\\n' | sort
"""


def test_it_behaves_as_a_plain_folder_does(mount, tmp_path):
    m = mount(job())
    plain = tmp_path / "plain"
    plain.mkdir()
    assert shell(m, "cd input" + FOLDER_WORK) == shell(m, f"cd '{plain}'" + FOLDER_WORK)
    assert tree(m.input) == tree(plain) == tree(m.store / "input")


def test_symbolic_links_and_devices_are_refused(mount):
    m = mount(job())
    with fails_with(errno.EPERM, errno.EACCES, errno.EOPNOTSUPP):
        (m.input / "a.csv").symlink_to(m.job)
    with fails_with(errno.EPERM, errno.EACCES, errno.EOPNOTSUPP):
        os.mknod(m.input / "b.csv", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    assert os.listdir(m.input) == []


def test_paths_too_long_for_the_next_mount_are_refused(mount):
    m = mount(job())
    deep = m.input.joinpath(*["d" * 200] * 10)
    longest = deep / ("x" * 34 + ".csv")
    write(longest, csv(1))
    for too_long in (
        (deep / ("x" * 39)).mkdir,
        (deep / ("x" * 39)).touch,
        lambda: os.link(longest, deep / ("x" * 39)),
        lambda: (m.input / ("d" * 200)).rename(m.input / ("d" * 201)),
    ):
        with fails_with(errno.ENAMETOOLONG):
            too_long()
    m.restart()
    assert delivered(m) == [1]


@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf])
def test_locks_exclude_other_processes(mount, lock):
    m = mount(job())
    m.put("a.csv", csv(1))
    script = f"import fcntl; fcntl.{lock.__name__}(open('a.csv', 'a'), fcntl.LOCK_EX|fcntl.LOCK_NB)"
    with open(m.input / "a.csv", "a") as file:
        lock(file, fcntl.LOCK_EX)
        assert b"BlockingIOError" in run("python3", "-c", script, cwd=m.input).stderr
    assert run("python3", "-c", script, cwd=m.input).returncode == 0


def test_names_that_run_and_names_that_do_not(mount):
    m = mount(job())
    running = ["a.csv", "B.CSV", "c.tsv", "d.txt", "e.dat", "with space, é.csv"]
    ignored = [".hidden.csv", "~$lock.csv", "a.csv.part", "b.xlsx", "sub/.f.csv"]
    for n, name in enumerate(running + ignored):
        m.put(name, csv(n))
    assert delivered(m) == list(range(len(running)))
    status = m.status()
    assert {name: row["state"] for name, row in status.items()} == {
        **dict.fromkeys(running, "done"),
        **dict.fromkeys(ignored, "ignored"),
    }
    assert all(status[name]["message"] for name in ignored)
    assert "*.csv" in status["b.xlsx"]["message"]
    assert tree(m.input).keys() == status.keys()


def test_a_name_that_is_not_utf8_leaves_the_tables_readable(mount):
    m = mount(job())
    m.put(os.fsdecode(b"M\xfcller.csv"), csv(1))
    assert delivered(m) == [1]
    assert [row["state"] for row in m.status().values()] == ["done"]
    assert rowtree("status", m.path, os.fsdecode(b"M\xfcller.csv")).returncode == 0
    m.put(os.fsdecode(b"M\xfdller.csv"), HEADER + '"')
    assert rowtree("status", m.path, os.fsdecode(b"M\xfdller.csv")).returncode == 1


def test_subfolders_are_part_of_the_name(mount):
    m = mount(job())
    m.put("north/a.csv", csv(1))
    m.put("south/2026/a.csv", csv(2))
    assert published(m) == {"north/a.xml": [1], "south/2026/a.xml": [2]}
    assert {row["_input"]: row["path"] for row in m.paths()} == {
        "north/a.csv": "output/north/a.xml",
        "south/2026/a.csv": "output/south/2026/a.xml",
    }


def test_one_input_never_replaces_the_document_of_another(mount):
    m = mount(job(writing='pattern="all.xml"'))
    m.put("a.csv", csv(1))
    assert m.state("a.csv") == "done"
    m.put("b.csv", csv(2))
    m.put("b.csv", csv(3))
    assert published(m) == {"all.xml": [1], "all_1.xml": [3]}


def test_only_the_last_writer_s_close_starts_a_run(mount):
    m = mount(job())
    with writer(m.input / "a.csv", csv(1), ">>"):
        m.append("a.csv", rows(2))
        assert m.state("a.csv") == "writing"
        assert m.documents() == {}
    assert delivered(m) == [1, 2]


def test_an_open_reader_does_not_hold_up_a_run(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    with open(m.input / "a.csv"):
        m.put("a.csv", csv(2))
        assert delivered(m) == [2]


@either_previous
def test_a_close_without_a_change_runs_nothing(mount, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", csv(1))
    before = version(m.output / "a.xml"), m.status()
    for mode in ("r", "r+", "a"):
        open(m.input / "a.csv", mode).close()
    assert (version(m.output / "a.xml"), m.status()) == before


def test_a_change_in_place_and_a_truncation_run_again(mount):
    m = mount(job())
    m.put("a.csv", csv(1, 2, 3))
    with open(m.input / "a.csv", "r+") as file:
        file.seek(len(HEADER))
        file.write("9")
    assert delivered(m) == [2, 3, 9]
    os.truncate(m.input / "a.csv", len(csv(1, 2)))
    assert delivered(m) == [2, 9]


@pytest.mark.parametrize(
    "naming", ["mv .a a.csv", "ln .a a.csv", "ln .a a.csv; rm .a", "mv .a a.tmp; mv a.tmp a.csv"]
)
def test_a_file_runs_when_it_gets_its_name(mount, naming):
    m = mount(job())
    m.put("a.csv", csv(1))
    m.put(".a", csv(2))
    shell(m, f"cd input; rm a.csv; {naming}")
    assert published(m) == {"a.xml": [2]}


def test_a_file_renamed_while_open_runs_at_its_close(mount):
    m = mount(job())
    with open(m.input / "a.part", "wb", buffering=0) as file:
        file.write(csv(1).encode())
        (m.input / "a.part").rename(m.input / "a.csv")
        assert m.documents() == {}
        file.write(rows(2).encode())
    assert published(m) == {"a.xml": [1, 2]}


def test_a_file_removed_while_open_is_not_run(mount):
    m = mount(job())
    with writer(m.input / "a.csv", csv(1)):
        (m.input / "a.csv").unlink()
    assert m.documents() == {}


@pytest.mark.parametrize("change", [": > a.csv", "truncate -s 0 a.csv", "rm a.csv", "mv .b a.csv"])
def test_a_run_uses_the_bytes_as_they_were_closed(mount, change):
    m = mount(job())
    m.put(".a", csv(*range(100_000)))
    m.put(".b", "")
    shell(m, f"cd input; mv .a a.csv; {change}")
    assert (m.output / "a.xml").read_bytes().count(b"<entry") == 100_000


def test_removing_an_input_removes_no_document(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    (m.input / "a.csv").unlink()
    m.restart()
    assert published(m) == {"a.xml": [1]}
    assert m.paths() == [{"path": "output/a.xml", "_input": "a.csv"}]


def test_a_run_follows_its_renamed_input(mount):
    m = mount(job(writing=EACH_ROW))
    m.put("a.csv", csv(1, 2))
    before = version(m.output / "a.xml")
    (m.input / "a.csv").rename(m.input / "b.csv")
    assert published(m) == {"a.xml": [1], "a_1.xml": [2]}
    assert version(m.output / "a.xml") == before
    assert {name: row["state"] for name, row in m.status().items()} == {"b.csv": "done"}
    m.put("b.csv", csv(3))
    assert published(m) == {"b.xml": [3]}


def test_a_run_does_not_follow_to_a_backup_s_name(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    (m.input / "a.csv").rename(m.input / "a.csv~")
    m.put("a.csv", csv(2))
    assert published(m) == {"a.xml": [2]}


@pytest.mark.parametrize("marker", ["a.csv.done", "a.done"])
def test_an_input_waits_for_its_marker(mount, marker):
    m = mount(job('ready=".done"'))
    m.put("a.csv", csv(1))
    m.put("b.done", "")
    m.restart()
    assert (m.state("a.csv"), m.documents()) == ("waiting", {})
    m.put(marker, "")
    assert (m.state("a.csv"), delivered(m)) == ("done", [1])


def test_a_marker_counts_once_and_only_after_the_last_change(mount):
    m = mount(job('ready=".done"'))
    m.put("a.done", "")
    m.put("a.csv", csv(1))
    assert (m.state("a.csv"), delivered(m)) == ("waiting", [])
    shell(m, "touch input/a.done")
    assert delivered(m) == [1]
    m.append("a.csv", rows(2))
    m.restart()
    assert (m.state("a.csv"), delivered(m)) == ("waiting", [1])
    shell(m, "touch input/.marker; mv input/.marker input/a.done")
    assert delivered(m) == [1, 2]
    shell(m, "rm output/a.xml; touch input/a.done")
    assert delivered(m) == []


@pytest.mark.slow
def test_live_rows_are_published_while_the_file_is_open(mount):
    m = mount(job('live="1s"'))
    with open(m.input / "a.csv", "wb", buffering=0) as file:
        file.write(csv(1).encode() + b"2,no")
        eventually(lambda: os.listdir(m.output))
        assert ids((m.output / "a.xml").read_bytes()) == [1]
        (m.output / "a.xml").unlink()
        file.write(b"te 2\n3,no")
        eventually(lambda: os.listdir(m.output))
        assert delivered(m) == [2]
        file.write(b"te 3\n")
    assert list(m.documents().values()) == list(converted(m, csv(2, 3)).values())


def test_a_live_outbox_holds_back_only_what_may_be_a_repeat(mount):
    m = mount(job('live="1s"', KEEP))
    for name in ("same.csv", "new.csv"):
        m.put(name, csv(1, 2))
    shell(m, "rm output/*")
    m.restart()
    with (
        open(m.input / "same.csv", "wb", buffering=0) as same,
        open(m.input / "new.csv", "wb", buffering=0) as new,
    ):
        same.write(csv(1).encode())
        new.write(csv(3).encode())
        eventually(lambda: 3 in delivered(m))
        same.write(rows(2).encode())
    assert (m.state("same.csv"), delivered(m)) == ("duplicate", [3])


JOINED = """<job version="1">
  <input name="orders" match="orders*.csv"/>
  <input name="lines" match="lines*.csv" parent="orders" on="ID"/>
  <output><template xmlns:rt="urn:rowtree:template">
    <ledger><entry rt:each="" id="{ID}"><n rt:each="" rt:from="lines">{ITEM}</n></entry></ledger>
  </template></output>
</job>"""


def test_a_run_waits_for_all_of_its_inputs(mount):
    m = mount(JOINED)
    m.put("orders-may.csv", csv(1))
    m.put("lines-june.csv", "ID,ITEM\n2,ink\n")
    assert (m.state("orders-may.csv"), m.state("lines-june.csv")) == ("waiting", "waiting")
    assert m.documents() == {}
    m.put("lines-may.csv", "ID,ITEM\n1,pen\n")
    assert published(m) == {"orders-may.xml": [1]}
    assert (m.state("orders-may.csv"), m.state("lines-may.csv")) == ("done", "done")


def test_new_orders_never_pair_with_old_lines(mount):
    m = mount(JOINED)
    m.put("lines.csv", "ID,ITEM\n1,pen\n")
    m.put("orders.csv", csv(1))
    m.put("orders.csv", csv(1, 2))
    m.restart()
    assert (m.state("orders.csv"), delivered(m)) == ("waiting", [1])
    m.put("lines.csv", "ID,ITEM\n2,ink\n")
    assert delivered(m) == [1, 2]
    assert b"pen" not in m.documents()["orders.xml"]


def test_new_orders_never_pair_with_the_lines_of_a_duplicate(mount):
    m = mount(JOINED.replace("<output>", '<output previous="keep">'))
    for _ in range(2):
        m.put("orders.csv", csv(1))
        m.put("lines.csv", "ID,ITEM\n1,pen\n")
    assert m.state("lines.csv") == "duplicate"
    m.put("orders.csv", csv(1, 2))
    assert (m.state("orders.csv"), delivered(m)) == ("waiting", [1])
    m.put("lines.csv", "ID,ITEM\n1,pen\n2,ink\n")
    assert delivered(m) == [1, 2]
    assert sum(b"ink" in document for document in m.documents().values()) == 1


def test_a_failed_run_needs_only_its_bad_input_again(mount):
    m = mount(JOINED)
    m.put("orders.csv", csv(1))
    m.put(".lines", "ID,ITEM\n7,unclaimed\n")
    (m.input / ".lines").rename(m.input / "lines.csv")
    assert m.state("lines.csv") == "failed"
    m.put("lines.csv", "ID,ITEM\n1,pen\n")
    assert delivered(m) == [1]
