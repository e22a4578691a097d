"""Bad rows and broken-off writes, and how a user learns of them."""

import errno
import os
import signal
from datetime import datetime

import pytest

from harness import convert, need_program, rowtree, run, tree, write
from mount.ledger import (
    BAD_ROW,
    EACH_ROW,
    HEADER,
    break_off,
    converted,
    csv,
    delivered,
    either_previous,
    fails_with,
    job,
    published,
    rows,
    shell,
    writer,
)
from mounting import eventually


def test_done(mount):
    m = mount(job(writing=EACH_ROW))
    m.put("a.csv", csv(1, 2, 3))
    row = m.status()["a.csv"]
    assert datetime.fromisoformat(row.pop("finished")).tzinfo
    assert list(row.values()) == ["a.csv", "done", "3", "0", "3", ""]
    done = rowtree("status", m.path)
    assert done.returncode == 0
    assert b"a.csv" in done.stdout and b"done" in done.stdout


def test_done_with_rejects_and_a_warning(mount):
    m = mount(job('on-error="reject"'))
    m.put("a.csv", "A title\n" + csv(1) + BAD_ROW)
    row = m.status()["a.csv"]
    assert (row["state"], row["rejected"], delivered(m)) == ("done", "1", [1])
    assert "header" in row["message"]
    m.append("a.csv", rows(2) + "3\n")
    assert [(r["line"], r["row"]) for r in m.rejects()] == [("4", BAD_ROW.strip()), ("6", "3")]
    assert rowtree("status", m.path).returncode == 3


def test_a_failure_is_told_everywhere_as_convert_tells_it(mount, tmp_path):
    content = csv(1) + BAD_ROW + rows(2) + "3,\x01\n"
    expected = convert(tmp_path, job(), content)
    m = mount(job())
    copied = run("cp", tmp_path / "in.csv", m.input, env={"LC_ALL": "C"})
    assert copied.returncode == 1 and b"Bad message" in copied.stderr
    row = m.status()["in.csv"]
    assert row["state"] == "failed"
    assert row["message"].startswith("in.csv:3: ") and row["message"] in expected.messages
    assert len(expected.rejects) == 2 and m.rejects() == expected.rejects
    eventually(lambda: row["message"] in m.log)
    assert (m.input / "in.csv").read_text() == content
    assert m.documents() == {}


def test_a_rewrite_clears_a_failure(mount):
    m = mount(job())
    with fails_with(errno.EBADMSG):
        m.put("a.csv", HEADER + BAD_ROW)
    m.put("a.csv", csv(1))
    assert (m.state("a.csv"), m.rejects(), delivered(m)) == ("done", [], [1])


def test_close_fails_for_a_bad_row_deep_in_a_large_file(mount, tmp_path):
    m = mount(job())
    source = write(tmp_path / "a.csv", csv(*range(300_000)) + BAD_ROW)
    assert run("cp", source, m.input).returncode == 1
    assert m.rejects()[0]["line"] == "300002"


def test_close_fails_only_for_the_handle_that_wrote_the_bad_row(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    with fails_with(errno.EBADMSG):
        m.append("a.csv", BAD_ROW)
    m.append("a.csv", rows(2))
    assert (m.state("a.csv"), delivered(m)) == ("failed", [1])


def test_a_bad_last_row_without_a_line_end_fails_the_run(mount):
    m = mount(job())
    m.put("a.csv", csv(1) + "2")
    assert (m.state("a.csv"), m.documents()) == ("failed", {})


def test_status_exits_for_the_worst_of_the_inputs_asked_about(mount):
    m = mount(job('on-error="reject"'))
    m.put("good.csv", csv(1))
    m.put("some.csv", csv(2) + BAD_ROW)
    m.put("bad.csv", HEADER + '3,"open')
    asked = [["good.csv"], ["good.csv", "some.csv"], ["some.csv", "bad.csv"], []]
    assert [rowtree("status", m.path, *names).returncode for names in asked] == [0, 3, 1, 1]


def test_names_and_rows_stay_text_in_a_spreadsheet(mount):
    m = mount(job('on-error="reject"'))
    m.put("=a.csv", csv(1) + "=SUM(A1)\n")
    assert list(m.status()) == ["'=a.csv"]
    assert (m.rejects()[0]["input"], m.rejects()[0]["row"]) == ("'=a.csv", "'=SUM(A1)")
    assert m.paths()[0]["_input"] == "'=a.csv"


@either_previous
def test_an_empty_file_wipes_nothing(mount, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", csv(1))
    shell(m, ": > input/a.csv")
    assert (m.state("a.csv"), published(m)) == ("empty", {"a.xml": [1]})


def test_readers_do_not_wait_for_an_open_file(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    with writer(m.input / "a.csv", csv(2)):
        assert (m.state("a.csv"), delivered(m)) == ("writing", [1])
    assert (m.state("a.csv"), delivered(m)) == ("done", [2])


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_writer_publishes_nothing(mount, number):
    m = mount(job())
    m.put("a.csv", csv(1))
    script = f"exec > a.csv; printf '{csv(2)}'; kill -{number:d} $$"
    assert run("dash", "-c", script, cwd=m.input).returncode == -number
    assert (m.state("a.csv"), delivered(m)) == ("interrupted", [1])
    assert rowtree("status", m.path).returncode == 1
    m.restart()
    assert (m.state("a.csv"), delivered(m)) == ("interrupted", [1])
    assert (m.input / "a.csv").read_text() == csv(2)
    m.put("a.csv", csv(3))
    assert (m.state("a.csv"), delivered(m)) == ("done", [3])


@pytest.mark.parametrize("content", [csv(3), csv(3, 4), csv(3, 4, 5)], ids=len)
@pytest.mark.parametrize("remount", [False, True], ids=["at once", "after a remount"])
def test_writing_over_a_broken_file_clears_it(mount, tmp_path, remount, content):
    m = mount(job())
    break_off(m.input / "a.csv", csv(1, 2))
    if remount:
        m.restart()
    source = write(tmp_path / "source", content)
    assert run(need_program("rsync"), "-I", "--inplace", source, m.input / "a.csv").returncode == 0
    assert (m.state("a.csv"), m.documents()) == ("done", converted(m, content))


@pytest.mark.parametrize("kept", [0, 9, len(csv(1, 2)) - 1])
def test_a_broken_file_stays_broken_while_a_byte_of_it_is_left(mount, kept):
    m = mount(job())
    break_off(m.input / "a.csv", csv(1, 2))
    with open(m.input / "a.csv", "r+b", buffering=0) as file:
        for offset, byte in enumerate(csv(1, 2, 3).encode()):
            if offset != kept:
                os.pwrite(file.fileno(), bytes([byte]), offset)
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


def test_a_writer_whose_child_was_killed_does_not_clear_a_broken_file(mount):
    m = mount(job())
    break_off(m.input / "a.csv", csv(1, 2))
    child = f"""dash -c 'printf "{csv(3)}"; kill -9 $$' || true"""
    shell(m, f"{{ {child}; printf '{rows(4)}'; }} 1<> input/a.csv")
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


def test_a_killed_child_that_wrote_breaks_off_its_shell_s_file(mount):
    m = mount(job())
    shell(m, f"""{{ dash -c 'printf "{csv(1)}"; kill -9 $$' || true; }} > input/a.csv""")
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


def test_a_killed_child_that_only_inherited_the_file_does_not(mount):
    m = mount(job())
    shell(m, f"{{ printf '{csv(1)}'; dash -c 'kill -9 $$' || true; }} > input/a.csv")
    assert (m.state("a.csv"), delivered(m)) == ("done", [1])


def test_a_file_that_was_open_when_the_daemon_died_is_interrupted(mount):
    m = mount(job())
    with writer(m.input / "a.csv", csv(1)):
        m.kill()
    m.start()
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})
    assert (m.input / "a.csv").read_text() == csv(1)


@pytest.mark.parametrize("name", ["b.csv", ".b"])
def test_a_rename_does_not_publish_a_broken_file(mount, name):
    m = mount(job())
    break_off(m.input / name, csv(1))
    (m.input / name).rename(m.input / "a.csv")
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


def test_a_marker_does_not_publish_a_broken_file(mount):
    m = mount(job('ready=".done"'))
    break_off(m.input / "a.csv", csv(1))
    m.put("a.done", "")
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


@either_previous
def test_an_append_sets_the_broken_bytes_aside(mount, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", csv(1))
    break_off(m.input / "a.csv", rows(2), ">>")
    m.append("a.csv", rows(3))
    assert (m.state("a.csv"), delivered(m)) == ("done", [1, 3])
    assert tree(m.input) == {"a.csv": csv(1, 3).encode(), "a.csv.interrupted": rows(2).encode()}

    break_off(m.input / "a.csv", rows(4) + "5,ha", ">>")
    m.append("a.csv", rows(6))
    assert delivered(m) == [1, 3, 6]
    aside = b"".join(content for name, content in tree(m.input).items() if name != "a.csv")
    assert rows(2).encode() in aside and b"4,note 4\n5,ha" in aside


def test_a_killed_appender_does_not_cost_another_its_rows(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    with writer(m.input / "a.csv", rows(2), ">>"):
        break_off(m.input / "a.csv", "3,ha", ">>")
    assert (m.state("a.csv"), delivered(m)) in (("interrupted", [1]), ("done", [1, 2]))
    kept = b"".join(tree(m.input).values())
    assert rows(2).encode() in kept and b"3,ha" in kept
