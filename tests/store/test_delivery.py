"""--deliver, held/ and --on-run-timeout."""

import errno
import json
import signal
import subprocess

import pytest

from harness import ROWTREE, rowtree, tree, write
from mounting import eventually, is_mounted
from store.payments import command, csv, ids_in, job, sent

# Each document's fate is a line of the file that has its name, and by default it is delivered.
SCRIPT = """cd "$(dirname "$0")"
echo "$ROWTREE_DOCUMENT $ROWTREE_ATTEMPT" >> calls
cmp - "$ROWTREE_FILE" || exit 1
[ ! -e "fate/$ROWTREE_DOCUMENT" ] || . "./fate/$ROWTREE_DOCUMENT"
mkdir -p partner && cp "$ROWTREE_FILE" partner/
"""
WAIT = "touch started; until [ -e go ]; do sleep 0.02; done"


@pytest.fixture
def m(mount, tmp_path):
    script = write(tmp_path / "send.sh", SCRIPT)
    return mount(job('on-error="reject"'), "--deliver", f"sh '{script}'")


def calls(folder):
    return (folder / "calls").read_text().splitlines()


def held(m):
    return {name: ids_in(text) for name, text in tree(m.path / "held").items()}


def settle(m):
    eventually(lambda: not m.paths())


def test_documents_go_in_order_and_are_taken(m, tmp_path):
    for n in range(5):
        m.put(f"sub/{n}.csv", csv(n))
        m.status()
    settle(m)
    assert calls(tmp_path) == [f"sub/{n}.xml 1" for n in range(5)]
    assert len(tree(tmp_path / "partner")) == 5 and not list(m.output.iterdir())
    assert "delivered by" in command("outbox", "trace", m.path, "3")
    command("status", m.path)


@pytest.mark.slow
def test_after_75_it_is_tried_again_and_the_later_ones_wait(m, tmp_path):
    write(tmp_path / "fate/a.xml", "[ -e go ] || exit 75")
    m.put("a.csv", csv(1))
    m.status()
    m.put("b.csv", csv(2))
    eventually(lambda: "next try in 2 s" in m.log)
    for take in (m.output / "b.xml").unlink, lambda: (m.output / "b.xml").rename(m.output / "c"):
        with pytest.raises(PermissionError) as refusal:
            take()
        assert refusal.value.errno == errno.EPERM
    write(tmp_path / "go", "")
    settle(m)
    *tries, last = calls(tmp_path)
    assert (tries, last) == ([f"a.xml {n + 1}" for n in range(len(tries))], "b.xml 1")


@pytest.mark.parametrize(
    ("fate", "says"),
    [
        ("echo no such account >&2; exit 65", "refused: exit status 65: no such account"),
        ("exit 1", "unknown: exit status 1"),
        ("kill -9 $$", "unknown: "),
    ],
)
def test_another_end_holds_it_for_a_person(m, tmp_path, fate, says):
    write(tmp_path / "fate/a.xml", fate)
    m.put("a.csv", csv(1))
    m.status()
    m.put("b.csv", csv(2))
    settle(m)
    assert (held(m), list(tree(tmp_path / "partner"))) == ({"a.xml": [1]}, ["b.xml"])
    assert f"held/a.xml: {says}" in command("status", m.path, status=1)
    status = json.loads(command("status", m.path, "--format", "json", status=1))
    assert (status["held_documents"], status["held"][0]["document"]) == (1, "a.xml")
    m.put("c.csv", csv(1))
    assert "that document is held" in m.rejects()[0]["reason"]
    command("outbox", "forget", m.path, "1", status=1)

    (tmp_path / "fate/a.xml").unlink()
    command("outbox", "resend", m.path, "a.xml")
    settle(m)
    assert (held(m), calls(tmp_path)[-1]) == ({}, "a.xml 2")


def test_a_held_document_stays_under_any_options_until_it_is_deleted(m, tmp_path):
    write(tmp_path / "fate/a.xml", "exit 65")
    m.put("a.csv", csv(1))
    settle(m)
    m.words = ()
    m.restart()
    assert held(m) == {"a.xml": [1]} and m.path / "held" in m.path.iterdir()
    with pytest.raises(PermissionError):
        (m.path / "held/a.xml").rename(m.output / "a.xml")
    (m.path / "held/a.xml").unlink()
    m.put("b.csv", csv(1))
    assert sent(m) == {}
    command("status", m.path)


def test_a_command_that_takes_too_long_is_ended(m, tmp_path):
    m.words += ("--deliver-timeout", "300ms")
    m.restart()
    write(tmp_path / "fate/a.xml", "sleep 100")
    m.put("a.csv", csv(1))
    settle(m)
    assert "unknown: --deliver-timeout passed" in command("status", m.path, status=1)


def test_after_a_crash_it_is_held_and_the_next_waits_for_the_old_command(m, tmp_path):
    write(tmp_path / "fate/a.xml", WAIT)
    m.put("a.csv", csv(1))
    eventually((tmp_path / "started").exists)
    assert "being sent" in command("outbox", "recall", m.path, "a.xml", status=1)
    m.kill()
    m.start().put("b.csv", csv(2))
    assert (held(m), sent(m), calls(tmp_path)) == ({"a.xml": [1]}, {"b.xml": [2]}, ["a.xml 1"])
    for verb in "recall", "resend":
        assert "may still arrive" in command("outbox", verb, m.path, "a.xml", status=1)
    write(tmp_path / "go", "")
    settle(m)
    assert sorted(tree(tmp_path / "partner")) == ["a.xml", "b.xml"]


def test_a_command_that_outlives_its_daemon_is_ended_in_time(m, tmp_path):
    write(tmp_path / "fate/a.xml", "touch started; sleep 100")
    m.put("a.csv", csv(1))
    eventually((tmp_path / "started").exists)
    m.kill()
    m.words += ("--deliver-timeout", "200ms")
    m.start()
    eventually(lambda: rowtree("outbox", "recall", m.path, "a.xml").returncode == 0)


def test_unmount_waits_for_the_delivery_in_flight(m, tmp_path):
    write(tmp_path / "fate/a.xml", WAIT)
    m.put("a.csv", csv(1))
    eventually((tmp_path / "started").exists)
    with subprocess.Popen([ROWTREE, "unmount", m.path]) as unmount:
        try:
            eventually(lambda: not is_mounted(m.path))
            assert unmount.poll() is None
        finally:
            write(tmp_path / "go", "")
    assert "a.xml, number 1: delivered" in command("outbox", "trace", m.store, "1")
    assert (unmount.returncode, m.wait()) == (0, 0)


def test_sigterm_waits_for_the_delivery_in_flight(m, tmp_path):
    write(tmp_path / "fate/a.xml", WAIT)
    m.put("a.csv", csv(1))
    eventually((tmp_path / "started").exists)
    m.daemon.send_signal(signal.SIGTERM)
    m.put("b.csv", csv(2))
    assert m.state("b.csv") == "done"
    write(tmp_path / "go", "")
    assert m.wait() == 0 and calls(tmp_path) == ["a.xml 1"]
    assert "a.xml, number 1: delivered" in command("outbox", "trace", m.store, "1")


def test_a_document_that_was_renamed_earlier_is_never_sent(m, tmp_path):
    words, m.words = m.words, ()
    m.restart()
    m.put("a.csv", csv(1))
    (m.output / "a.xml").rename(m.output / "a.sending")
    m.put("b.csv", csv(2))
    m.words = words
    m.restart()
    settle(m)
    assert (calls(tmp_path), sent(m)) == (["b.xml 1"], {"a.sending": [1]})


def test_a_damaged_document_is_held_and_not_sent(m, tmp_path):
    words, m.words = m.words, ()
    m.restart()
    m.put("a.csv", csv(*range(5000)))
    m.stop()
    (body,) = (m.store / "bodies").iterdir()
    body.write_bytes(body.read_bytes().replace(b"Payee", b"Payer"))
    m.words = words
    settle(m.start())
    assert "it was not sent" in command("status", m.path, status=1)
    assert not (tmp_path / "calls").exists()


def test_a_view_cannot_deliver(mount):
    view = job(writing="", top="").replace('previous="keep"', "")
    m = mount(view, "--deliver", "true", start=False)
    assert not m.launch() and "needs an outbox" in m.log


def test_on_run_timeout_ends_a_command_so_that_the_next_can_run(mount, tmp_path):
    hook = f"echo $ROWTREE_INPUT >> '{tmp_path}/told'; sleep 100"
    m = mount(job(), "--on-run", hook, "--on-run-timeout", "200ms")
    m.put("a.csv", csv(1))
    m.put("b.csv", csv(2))
    eventually(lambda: m.log.count("the --on-run command failed") == 2)
    assert sorted((tmp_path / "told").read_text().split()) == ["a.csv", "b.csv"]
