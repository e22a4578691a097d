"""Rewrites and appends, in a view (previous="replace") and in an outbox (previous="keep")."""

import errno
import os
import subprocess

import pytest

from harness import need_program, rowtree
from mount.ledger import (
    BAD_ROW,
    EACH_ROW,
    HEADER,
    KEEP,
    converted,
    counting_job,
    csv,
    delivered,
    either_job,
    either_previous,
    fails_with,
    job,
    published,
    rows,
    shell,
    version,
)


def in_place(m, content):
    m.put("a.csv", content)


def by_rename(m, content):
    m.put(".a", content)
    (m.input / ".a").rename(m.input / "a.csv")


def after_a_remount(m, content):
    m.restart()
    m.put("a.csv", content)


def after_a_truncation(m, content):
    m.put("a.csv", "")
    m.append("a.csv", content)


any_rewrite = pytest.mark.parametrize(
    "rewrite", [in_place, by_rename, after_a_remount, after_a_truncation]
)


@any_rewrite
def test_a_rewrite_replaces_the_whole_run(mount, rewrite):
    m = mount(job(writing=EACH_ROW))
    m.put("a.csv", csv(1, 2, 3))
    rewrite(m, csv(4, 5))
    assert published(m) == {"a.xml": [4], "a_1.xml": [5]}
    assert [row["path"] for row in m.paths()] == ["output/a.xml", "output/a_1.xml"]


def test_a_view_runs_the_same_bytes_again(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    (m.output / "a.xml").unlink()
    m.put("a.csv", csv(1))
    assert (m.state("a.csv"), published(m)) == ("done", {"a.xml": [1]})


@any_rewrite
def test_an_outbox_never_replaces_a_document_or_reuses_a_name(mount, rewrite):
    m = mount(job(writing=KEEP))
    m.put("a.csv", csv(1))
    rewrite(m, csv(2))
    assert published(m) == {"a.xml": [1], "a_1.xml": [2]}
    shell(m, "rm output/*")
    rewrite(m, csv(3))
    assert published(m) == {"a_2.xml": [3]}


@any_rewrite
def test_an_outbox_does_not_send_the_same_bytes_twice(mount, rewrite):
    m = mount(job(writing=KEEP))
    m.put("a.csv", csv(1))
    (m.output / "a.xml").unlink()
    rewrite(m, csv(1))
    assert (m.state("a.csv"), m.documents()) == ("duplicate", {})
    assert rowtree("status", m.path).returncode == 1
    rewrite(m, csv(1, 2))
    assert (m.state("a.csv"), published(m)) == ("done", {"a_1.xml": [2]})


@either_job
@any_rewrite
def test_an_outbox_remembers_the_runs_before_its_last(mount, make_job, rewrite):
    m = mount(make_job(writing=KEEP))
    m.put("a.csv", csv(1))
    m.append("a.csv", rows(2))
    m.put("a.csv", csv(3))
    for earlier in (csv(1), csv(1, 2), csv(3), csv(1, 2)):
        rewrite(m, earlier)
        assert (m.state("a.csv"), delivered(m)) == ("duplicate", [1, 2, 3])
    m.append("a.csv", rows(4))
    assert (m.state("a.csv"), delivered(m)) == ("done", [1, 2, 3, 4])


def test_a_script_that_begins_anew_with_the_header_repeats_nothing(mount):
    m = mount(job(writing=KEEP))
    for last in (2, 3):
        m.put("a.csv", HEADER)
        assert m.state("a.csv") == "done"
        m.append("a.csv", rows(1))
        m.append("a.csv", rows(last))
    assert delivered(m) == [1, 1, 2, 3]


def test_an_outbox_sends_again_once_the_input_was_removed(mount):
    m = mount(job(writing=KEEP))
    for _ in range(2):
        m.put("a.csv", csv(1))
        m.put("a.csv", csv(2))
        (m.input / "a.csv").unlink()
    assert published(m) == {"a.xml": [1], "a_1.xml": [2], "a_2.xml": [1], "a_3.xml": [2]}


def test_an_outbox_sends_only_the_new_rows_of_a_mended_append(mount):
    m = mount(job(writing=KEEP))
    m.put("a.csv", csv(1))
    with fails_with(errno.EBADMSG):
        m.append("a.csv", rows(2) + BAD_ROW)
    assert delivered(m) == [1]
    shell(m, "sed -i '$d' input/a.csv")
    assert published(m) == {"a.xml": [1], "a_1.xml": [2]}


@either_job
@pytest.mark.parametrize("remount", [False, True], ids=["at once", "after a remount"])
def test_an_append_grows_the_run(mount, make_job, remount):
    m = mount(make_job(note='trigger="true"'))
    content = HEADER + "1,may\n2,june\n"
    m.put("a.csv", content)
    if remount:
        m.restart()
    first, last = version(m.output / "a.xml"), version(m.output / "a_1.xml")
    m.append("a.csv", "3,june\n")
    assert version(m.output / "a_1.xml")[0] != last[0]
    last = version(m.output / "a_1.xml")
    m.append("a.csv", "4,july\n")
    assert (version(m.output / "a.xml"), version(m.output / "a_1.xml")) == (first, last)
    assert m.documents() == converted(m, content + "3,june\n4,july\n")
    assert (m.status()["a.csv"]["rows"], m.status()["a.csv"]["documents"]) == ("4", "3")


@either_job
def test_an_append_after_the_last_document_was_taken_starts_a_record(mount, make_job):
    m = mount(make_job())
    m.put("a.csv", csv(1))
    (m.output / "a.xml").rename(m.output / "sent")
    m.append("a.csv", rows(2))
    m.append("a.csv", rows(3))
    m.restart()
    m.append("a.csv", rows(4))
    assert sorted(published(m).values()) == [[1], [2, 3, 4]]


@pytest.mark.parametrize("size", [1, 10_000], ids=["small", "large"])
@pytest.mark.parametrize(
    ("make_job", "idle"),
    [(job, "\n"), (job, BAD_ROW), (counting_job, "\n")],
    ids=["blank", "rejected", "totals"],
)
def test_an_append_that_changes_no_document_does_not_spoil_the_next(mount, make_job, size, idle):
    m = mount(make_job('on-error="reject"'))
    m.put("a.csv", csv(*range(size)))
    m.restart()
    for text in (idle, rows(size)):
        m.append("a.csv", text)
    assert published(m) == {"a.xml": list(range(size + 1))}
    (m.output / "a.xml").unlink()
    for text in (idle, rows(0)):
        m.append("a.csv", text)
    assert delivered(m) == [0]


@either_job
def test_an_append_after_a_rename_leaves_the_documents_where_they_are(mount, make_job):
    m = mount(make_job())
    m.put("a.csv", csv(1))
    (m.input / "a.csv").rename(m.input / "b.csv")
    m.append("b.csv", rows(2))
    m.append("b.csv", rows(3))
    assert published(m) == {"a.xml": [1], "b.xml": [2, 3]}


@either_job
def test_an_append_leaves_out_an_earlier_document_that_was_taken(mount, make_job):
    m = mount(make_job(note='trigger="true"'))
    m.put("a.csv", HEADER + "1,may\n2,june\n")
    (m.output / "a.xml").unlink()
    m.append("a.csv", "3,june\n")
    assert published(m) == {"a_1.xml": [2, 3]}


@either_previous
def test_an_append_to_a_taken_group_delivers_only_its_own_rows(mount, previous):
    m = mount(job('group="anywhere"', f'pattern="{{NOTE}}.xml" {previous}'))
    m.put("a.csv", HEADER + "1,may\n2,june\n3,may\n")
    (m.output / "may.xml").unlink()
    m.append("a.csv", "4,may\n5,june\n")
    assert delivered(m) == [2, 4, 5]


@either_job
def test_an_append_to_an_outbox_starts_a_record(mount, make_job):
    m = mount(make_job(writing=KEEP))
    m.put("a.csv", csv(1))
    before = version(m.output / "a.xml")
    m.append("a.csv", rows(2, 3))
    m.append("a.csv", "\n")
    assert published(m) == {"a.xml": [1], "a_1.xml": [2, 3]}
    assert version(m.output / "a.xml") == before


@either_previous
def test_seeking_to_the_end_is_an_append(mount, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", csv(1))
    (m.output / "a.xml").unlink()
    with open(m.input / "a.csv", "r+") as file:
        file.seek(0, os.SEEK_END)
        file.write(rows(2))
    assert delivered(m) == [2]


@either_job
@either_previous
def test_an_append_after_a_row_without_a_line_end_starts_a_row(mount, make_job, previous):
    m = mount(make_job(writing=previous))
    m.put("a.csv", HEADER + "1,no end")
    m.append("a.csv", "2,no end")
    assert delivered(m) == [1, 2]
    m.restart()
    m.append("a.csv", rows(3))
    assert delivered(m) == [1, 2, 3]


def test_rows_of_appenders_that_take_turns_in_mid_row_do_not_mix(mount):
    m = mount(job())
    m.put("a.csv", HEADER)
    with (
        open(m.input / "a.csv", "ab", buffering=0) as one,
        open(m.input / "a.csv", "ab", buffering=0) as other,
    ):
        one.write(b'1,"first\n')
        other.write(b"2,sec")
        one.write(b'line"\n3,thi')
        other.write(b"ond\n4,no end")
        one.write(b"rd no end")
    documents = m.documents()
    assert delivered(m) == [1, 2, 3, 4]
    for text in (b">first\nline<", b">second<", b">third no end<", b">no end<"):
        assert text in documents["a.xml"]


@either_previous
def test_rows_of_programs_that_append_at_once_do_not_mix(mount, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", HEADER)
    program = 'BEGIN { for (n = from; n < from + 20000; n++) print n ",note " n >> "a.csv" }'
    writers = [
        subprocess.Popen([need_program("gawk"), "-v", f"from={n}", program], cwd=m.input)
        for n in range(0, 80_000, 20_000)
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert delivered(m) == list(range(80_000))
    lines = (m.input / "a.csv").read_text().splitlines()
    assert sorted(lines) == sorted(csv(*range(80_000)).splitlines())
