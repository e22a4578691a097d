"""rowtree outbox, store and reload."""

import os
import re
import shutil
import subprocess

import pytest

from harness import ROWTREE, need_program, run, skip, tree, write
from mount.faults import HARMLESS, STALL, faults_below
from mount.kept_store import query
from mounting import eventually
from store.payments import HEADER, all_sent, command, csv, history, job, rows, sent

PLAIN = job(writing="", top="")


def test_trace_tells_the_story_of_a_key_a_document_and_an_input(mount):
    m = mount(job())
    m.put("a.csv", csv(1, 4711))
    (m.output / "a.xml").rename(m.output / "a.gone")
    m.put("b.csv", csv(4711))
    first, second = (row["run"] for row in history(m))
    user = history(m)[0]["user"]
    story = re.sub(r"2\S+Z", "TIME", command("outbox", "trace", m.path, "4711"))
    assert story.splitlines() == [
        "key 4711",
        f"  TIME  published in run {first}, from a.csv:3 by {user}",
        f"  TIME  repeated in run {second}, from b.csv:2 by {user}",
        "document a.xml, number 1: taken",
        f"  TIME  published by run {first} of a.csv",
        f"  TIME  taken by {user}: a.gone",
    ]
    assert f"run {first}: a.csv: done" in m.log
    m.stop()
    assert "a.xml, number 1" in command("outbox", "trace", m.store, "output/a.xml")
    assert "rows 1, rejected 0, repeated 1" in command("outbox", "trace", m.store, "b.csv")
    assert "no key, document or input" in command("outbox", "trace", m.store, "9", status=1)
    assert "neither a rowtree mount nor" in command("outbox", "trace", m.folder, "9", status=2)


def test_forget_lets_a_key_go_again_but_not_while_its_document_waits(mount):
    m = mount(job())
    m.put("a.csv", csv(1, 2))
    m.status()
    assert "recall that document" in command("outbox", "forget", m.path, "1", status=1)
    (m.output / "a.xml").unlink()
    assert "nothing was forgotten" in command("outbox", "forget", m.path, "2", "9", status=1)
    command("outbox", "forget", m.path, "1")
    assert sent(m) == {}
    m.put("a.csv", csv(1, 2))
    assert sent(m) == {"a_1.xml": [1]}
    assert re.search(
        "forgotten by .*: it was in a.xml\n.*published", command("outbox", "trace", m.path, "1")
    )


def test_recall_removes_a_document_with_its_keys(mount):
    m = mount(job())
    m.put("a.csv", csv(1, 2))
    m.put("b.csv", csv(3))
    assert len(m.paths()) == 2
    command("outbox", "recall", m.path, "a.xml")
    assert (sent(m), len(m.paths())) == ({"b.xml": [3]}, 1)
    assert "recalled already" in command("outbox", "recall", m.path, "a.xml", status=1)
    m.put("c.csv", csv(1, 2, 3).replace("1.50", "1.55"))
    assert sent(m)["c.xml"] == [1, 2]


def test_resend_takes_a_document_from_the_archive(mount):
    m = mount(job(), "--archive", "1d")
    m.put("sub/a.csv", csv(*range(5000)))
    documents = m.documents()
    assert "in output/ already" in command("outbox", "resend", m.path, "sub/a.xml", status=1)
    shutil.rmtree(m.output / "sub")
    command("outbox", "resend", m.path, "sub/a.xml")
    assert m.documents() == documents
    assert m.paths() == [{"path": "output/sub/a.xml", "_input": "sub/a.csv"}]
    (m.output / "sub/a.xml").unlink()
    command("outbox", "forget", m.path, "7")
    assert "forgotten" in command("outbox", "resend", m.path, "sub/a.xml", status=1)


def test_a_document_that_was_claimed_by_a_rename_may_still_be_sent(mount):
    m = mount(job(), "--archive", "1d")
    m.put("a.csv", csv(1))
    (m.output / "a.xml").unlink()
    command("outbox", "resend", m.path, "a.xml")
    (m.output / "a.xml").rename(m.output / "a.mine")
    assert "under another name" in command("outbox", "resend", m.path, "a.xml", status=1)
    assert "still in output/" in command("outbox", "forget", m.path, "1", status=1)
    command("outbox", "recall", m.path, "a.xml")
    m.put("b.csv", csv(1))
    assert sent(m) == {"b.xml": [1]}


def test_a_first_key_waits_until_the_store_is_told_what_was_sent(mount):
    m = mount(PLAIN)
    m.put("a.csv", csv(1, 2))
    m.status()
    write(m.job, job())
    assert "has published with no once" in command("reload", m.path, status=2)
    m.stop()
    assert not m.launch() and "outbox remember" in m.log
    command("outbox", "remember", m.store, m.store / "input/a.csv")
    m.start().put("b.csv", csv(2, 3))
    assert sent(m) == {"a.xml": [1, 2], "b.xml": [3]}
    assert b'n="1"' in m.documents()["b.xml"]
    assert "before the job had once" in command("outbox", "forget", m.path, "1", status=1)
    (m.output / "a.xml").unlink()
    command("outbox", "forget", m.path, "1")
    assert "still count as sent" in command("outbox", "recall", m.path, "a.xml")
    assert command("outbox", "recall", m.path, "b.xml") == ""


@pytest.mark.parametrize(
    "other",
    [
        PLAIN,
        job(writing='once="NAME"'),
        job(columns='<column name="ID" type="integer"/>'),
        job(columns='<column name="ID" sql="upper(ID)"/>'),
    ],
)
def test_a_job_that_makes_keys_in_another_way_is_refused(mount, other):
    m = mount(job())
    m.put("a.csv", csv(1))
    m.status()
    write(m.job, other)
    assert 'by the key "text ID"' in command("reload", m.path, status=2)
    command("outbox", "remember", m.path, "--none")
    m.put("b.csv", csv(2))
    assert m.state("b.csv") == "failed"  # the earlier job is still in force
    command("reload", m.path)
    assert (m.state("b.csv"), all_sent(m)) == ("done", [1, 2])


def test_reload_says_why_a_job_does_not_load(mount):
    m = mount(job())
    write(m.job, "<job")
    assert "job.xml:1" in command("reload", m.path, status=2)


def test_pruning_keeps_what_could_come_again(mount):
    m = mount(job())
    for name, ids in {"old": (1, 2), "here": (3,), "waits": (4,)}.items():
        m.put(f"{name}.csv", csv(*ids))
    m.put("also old.csv", csv(5))
    for name in "old", "here", "also old":
        (m.output / f"{name}.xml").unlink()
    for name in "old", "waits", "also old":
        (m.input / f"{name}.csv").unlink()
    m.put("seen.csv", csv(2))
    m.status()
    assert command("outbox", "forget", m.path, "--before", "2001-01-01") == "forgot 0 keys\n"
    command("outbox", "forget", m.path, "--before", "2001-02-30", status=2)
    assert command("outbox", "forget", m.path, "--before", "2999-01-01") == "forgot 2 keys\n"
    assert {row["input"] for row in history(m)} == {"old.csv", "here.csv", "waits.csv", "seen.csv"}
    command("outbox", "trace", m.path, "also old.xml", status=1)
    m.put("new.csv", csv(1, 2, 3, 4, 5))
    assert sent(m)["new.xml"] == [1, 5]


def test_verify_lists_all_that_is_damaged(mount):
    m = mount(job())
    m.put("a.csv", csv(*range(5000)))
    m.put("b.csv", csv(9000))
    m.status()
    assert command("store", "verify", m.path) == ""
    m.stop()
    for path in *(m.store / "bodies").iterdir(), m.store / "input/b.csv":
        path.write_bytes(path.read_bytes().replace(b"Payee", b"Payer"))
    said = command("store", "verify", m.store, status=1).splitlines()
    assert len(said) == 2 and "output/a.xml" in said[0] and "input/b.csv" in said[1]


def test_a_backup_holds_its_documents_and_waits_to_be_told(mount, tmp_path):
    m = mount(job('on-error="reject"'))
    m.put("sub/a.csv", csv(*range(5000)))
    documents = m.documents()
    with open(m.input / "open.csv", "w") as writer:
        writer.write(csv(7000))
        writer.flush()
        command("store", "backup", m.path, tmp_path / "backup")
    later = write(tmp_path / "later.csv", csv(1, 7000))
    command("store", "backup", m.path, tmp_path / "backup", status=2)
    m.stop()
    shutil.rmtree(m.store)
    (tmp_path / "backup").rename(m.store)
    command("store", "verify", m.store)

    m.start().put("b.csv", csv(7000, 7001))
    assert {name: m.state(name) for name in m.status()} == {
        "sub/a.csv": "done",
        "open.csv": "interrupted",
        "b.csv": "waiting",
    }
    assert (m.documents(), (m.path / "held/sub/a.xml").read_bytes()) == ({}, documents["sub/a.xml"])
    assert "store resume" in command("status", m.path, status=1)
    assert "tell it first" in command("store", "resume", m.path, status=1)
    command("outbox", "remember", m.path, later)
    assert "with --sequence" in command("store", "resume", m.path, status=1)
    assert "has been used" in command("store", "resume", m.path, "--sequence", "1", status=1)
    command("store", "resume", m.path, "--sequence", "3")
    assert sent(m) == {"b.xml": [7001]} and b'n="3"' in m.documents()["b.xml"]
    command("outbox", "resend", m.path, "sub/a.xml")
    assert m.documents()["sub/a.xml"] == documents["sub/a.xml"]


def test_a_recall_leaves_the_keys_that_went_out_after_a_backup(mount, tmp_path):
    m = mount(job(top=""))
    m.put("a.csv", csv(1, 2))
    m.status()
    command("store", "backup", m.path, tmp_path / "backup")
    m.stop()
    m.store = tmp_path / "backup"
    # The lost store had recalled a.xml, and sent one of its rows anew.
    command("outbox", "remember", m.store, write(tmp_path / "later.csv", csv(1)))
    assert "still count as sent" in command("outbox", "recall", m.store, "a.xml")
    command("store", "resume", m.store)
    m.start().put("b.csv", csv(1, 2))
    assert sent(m) == {"b.xml": [2]}


def test_work_goes_on_beside_a_slow_backup(mount, tmp_path):
    m = mount(job())
    m.put("a.csv", csv(*range(5000)))
    documents = m.documents()
    plan, env = faults_below(tmp_path / "backup", tmp_path)
    plan[0] = STALL
    words = [ROWTREE, "store", "backup", m.path, tmp_path / "backup"]
    with subprocess.Popen(words, env=os.environ | env) as backup:
        try:
            eventually(lambda: list(tmp_path.glob("backup*/*.db")))
            (m.output / "a.xml").unlink()
            m.put("b.csv", csv(9000))
            assert sent(m) == {"b.xml": [9000]} and backup.poll() is None
        finally:
            plan[0] = HARMLESS
    assert backup.returncode == 0 and os.listdir(m.store / "bodies") == []
    m.stop()
    m.store = tmp_path / "backup"
    assert tree(m.start().path / "held") == documents and list(m.status()) == ["a.csv"]


def test_a_rename_that_a_crash_kept_from_its_note_is_no_damage(mount, tmp_path):
    m = mount(job())
    m.put("a.csv", csv(1))
    m.stop()
    (m.store / "input/a.csv").rename(m.store / "input/b.csv")
    m.start()
    assert command("store", "verify", m.path) == ""
    assert command("store", "backup", m.path, tmp_path / "backup") == ""
    assert tree(tmp_path / "backup/input") == {"b.csv": csv(1).encode()}


def test_the_backup_of_a_view_mounts_as_it_was(mount, tmp_path):
    m = mount(PLAIN.replace('previous="keep"', ""))
    m.put("a.csv", csv(1))
    m.status()
    command("store", "backup", m.path, tmp_path / "backup")
    m.stop()
    m.store = tmp_path / "backup"
    m.start().append("a.csv", rows(2))
    assert sent(m) == {"a.xml": [1, 2]}


def test_only_the_owner_and_root_change_a_store(mount, tmp_path):
    if os.getuid() != 0:
        skip("only root can be another user")
    m = mount(job(), "-o", "allow_other")
    m.put("a.csv", csv(1))
    program = os.open(ROWTREE, os.O_RDONLY)
    for words in ["outbox", "recall", m.store, "a.xml"], ["store", "resume", m.store]:
        done = subprocess.run(
            [f"/proc/self/fd/{program}", *words],
            user=65534,
            pass_fds=[program],
            capture_output=True,
        )
        assert done.returncode == 1 and b"owner and root" in done.stderr
    os.close(program)
    assert sent(m) == {"a.xml": [1]}


def test_the_commands_work_on_a_full_disk(mount, tmp_path):
    m = mount(job(), start=False)
    m.store.mkdir()
    if run(need_program("mount"), "-t", "tmpfs", "-o", "size=3m", "small", m.store).returncode:
        skip("no small disk can be mounted")
    try:
        m.start().put("a.csv", csv(*range(500)))
        m.put("b.csv", HEADER + rows(*range(500, 1000)))
        (m.output / "b.xml").unlink()
        (m.input / "b.csv").unlink()
        run("dd", "if=/dev/zero", f"of={m.store}/filler", "bs=4k")
        command("outbox", "forget", m.path, "501")
        command("outbox", "recall", m.path, "a.xml")
        command("outbox", "forget", m.path, "--before", "2999-01-01")
        assert query(m.store / "catalogue.db", "SELECT count(*) FROM unit") == [(0,)]
    finally:
        m.close()
        run("umount", m.store)
