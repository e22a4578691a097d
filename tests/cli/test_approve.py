"""--approve, by convert and in a mount."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ROWTREE, convert, rowtree, tree, write
from mounting import eventually

JOB = """<job version="1"><input/><output format="csv" pattern="d/{K}.csv"/></job>"""


def test_the_command_sees_copies_of_every_document(tmp_path):
    data = "K\n" + "".join(f"{i}; $(x)\n" for i in range(1100))
    command = 'echo $# >>calls; cat "$@" >>seen; for f; do echo spoilt >"$f"; done'
    done = convert(tmp_path, JOB, data, "--approve", command, env={"TMPDIR": str(tmp_path)})
    assert (done.status, done.messages) == (0, "")
    assert (tmp_path / "calls").read_text().split() == ["500", "500", "100"]
    published = b"".join((tmp_path / row["path"]).read_bytes() for row in done.paths)
    assert (tmp_path / "seen").read_bytes() == published != b""
    assert list(tmp_path.glob("rowtree-approval*")) == []


def test_a_refusal_publishes_nothing_and_is_the_message(tmp_path):
    command = r'printf "%s is wrong\n\033[2Jso\n" "$2" >&2; exit 7'
    done = convert(tmp_path, JOB, "K\na\nb\n", "--approve", command)
    assert (done.status, done.documents) == (1, {})
    assert done.messages == "in.csv: not approved (exit status 7): b.csv is wrong; \\x1B[2Jso\n"


def test_one_word_gets_the_documents_and_more_words_must_ask(tmp_path):
    write(tmp_path / "two", '#!/bin/sh\n[ "$#" = 2 ]\n').chmod(0o755)
    assert convert(tmp_path, JOB, "K\na\nb\n", "--approve", "./two").status == 0
    done = convert(tmp_path, JOB, "K\na\nb\n", "--approve", "./two --strict")
    assert done.status == 1 and "is given no documents" in done.messages


def has_ended(pid_file):
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    try:
        return stat.read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


def test_a_timeout_ends_all_of_the_command(tmp_path):
    command = "sleep 100 & echo $! >pid; yes"
    done = convert(tmp_path, JOB, "K\na\n", "--approve", command, "--approve-timeout", "1s")
    assert (done.status, done.documents) == (1, {})
    assert "timed out after 1s" in done.messages
    eventually(lambda: has_ended(tmp_path / "pid"))


def test_a_signal_ends_the_command_and_publishes_nothing(tmp_path):
    words = [write(tmp_path / "job.xml", JOB), write(tmp_path / "in.csv", "K\na\n"), "-o", "out"]
    words += ["--approve", "echo $$ >new; mv new pid; exec sleep 100"]
    with subprocess.Popen([ROWTREE, "convert", *words], cwd=tmp_path) as process:
        eventually((tmp_path / "pid").exists)
        process.terminate()
    assert (process.returncode, tree(tmp_path / "out")) == (-signal.SIGTERM, {})
    assert has_ended(tmp_path / "pid")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--approve", "true"], b"needs -o"),
        (["-o", "out", "--approve", " "], b"needs a command"),
        (["-o", "out", "--approve-timeout", "1s"], b"needs --approve"),
        (["-o", "out", "--approve", "true", "--approve-timeout", "soon"], b"such as 500ms"),
    ],
)
def test_usage(tmp_path, words, says):
    done = rowtree("convert", write(tmp_path / "job.xml", JOB), *words, cwd=tmp_path)
    assert done.returncode == 2 and says in done.stderr


def test_a_mount_publishes_only_what_is_approved(mount):
    m = mount(JOB.replace("d/{K}", "%f"), "--approve", '! grep -H bad "$@"')
    m.put("a.csv", "K\ngood\n")
    m.append("a.csv", "fine\n")
    assert m.documents() == {"a.csv": b"K\ngood\nfine\n"}
    m.append("a.csv", "bad\n")
    assert m.documents() == {"a.csv": b"K\ngood\nfine\n"}
    assert m.status()["a.csv"]["message"] == "a.csv: not approved (exit status 1): a.csv:bad"
    m.stop()
    assert list(m.store.glob("rowtree-approval*")) == []


def test_the_command_cannot_wait_for_its_own_run(mount, tmp_path):
    m = mount(JOB, "--approve", f'ls "$(cat {tmp_path}/where)"', env={"LC_ALL": "C"})
    write(tmp_path / "where", str(m.output))
    m.put("a.csv", "K\na\n")
    assert "deadlock" in m.status()["a.csv"]["message"]


@pytest.mark.slow
def test_a_run_that_timed_out_is_tried_again_at_a_reload(mount, tmp_path):
    command = f"[ -e {tmp_path}/fast ] || sleep 100 # $1"
    m = mount(JOB, "--approve", command, "-o", "approve-timeout=2s")
    m.put("a.csv", "K\na\n")
    assert (m.state("a.csv"), m.documents()) == ("failed", {})
    write(tmp_path / "fast", "")
    os.kill(m.daemon.pid, signal.SIGHUP)
    eventually(lambda: m.state("a.csv") == "done")
    assert list(m.documents()) == ["d/a.csv"]
