"""The example's deliver-sftp, against a server that is stopped, hangs or is killed."""

import itertools
import os
import signal

import pytest

from harness import run, tree, write
from mount.faults import DIE, HARMLESS, STALL
from mounting import eventually
from outbox.bank import Bank
from store.payments import command, csv, ids_in, job

LARGE = list(range(100, 2100))  # 100 KB of XML
SLOWLY = ("-l", "400", "-B", "4096")  # so two seconds
IMPATIENTLY = ("-o", "ConnectTimeout=2", "-o", "ServerAliveInterval=1")


@pytest.fixture
def bank(tmp_path):
    bank = Bank(tmp_path / "bank")
    try:
        bank.start()
        yield bank
    finally:
        bank.kill()


def settle(m, bank):
    """Once nothing waits: the ids that the bank has got, and those that are held, by document."""
    eventually(lambda: not m.paths())
    return tuple(
        {name: ids_in(text) for name, text in files.items()}
        for files in (bank.fetch(), tree(m.path / "held"))
    )


def send(bank, name, content="<a/>", words=None):
    file = write(bank.folder / "copy" / os.path.basename(name), content)
    env = os.environ | {"ROWTREE_DOCUMENT": name, "ROWTREE_FILE": str(file)}
    return run(*(words or bank.command()), env=env, cwd=bank.folder / "copy").returncode


def test_documents_wait_for_a_server_that_is_stopped(mount, bank):
    bank.kill()
    m = mount(job(), *bank.deliver())
    m.put("a.csv", csv(1, 2))
    m.status()
    m.put("b.csv", csv(2, 3))
    eventually(lambda: "next try" in m.log)
    assert "Connection refused" in m.log
    documents = m.documents()
    bank.start()
    eventually(lambda: not m.paths())
    assert bank.fetch() == documents and len(documents) == 2
    assert os.listdir(bank.inbox) == []
    command("status", m.path)


@pytest.mark.parametrize("mishap", ["killed", "hangs", "hangs at the door"])
def test_an_upload_that_breaks_off_is_tried_again(mount, bank, mishap):
    m = mount(job(), *bank.deliver(*SLOWLY, *IMPATIENTLY, "-o", "ServerAliveCountMax=1"))
    if mishap == "hangs at the door":
        bank.signal(signal.SIGSTOP)
    m.put("a.csv", csv(*LARGE))
    if mishap != "hangs at the door":
        eventually(bank.has_part)
        bank.signal(signal.SIGKILL if mishap == "killed" else signal.SIGSTOP)
    eventually(lambda: "next try" in m.log)
    assert bank.fetch() == {}
    if mishap == "killed":
        bank.kill()
        bank.start()
    else:
        bank.signal(signal.SIGCONT)  # the old connection goes on with what it had got
    assert settle(m, bank) == ({"a.xml": LARGE}, {})


def test_a_server_that_answers_and_does_nothing_gets_it_held(mount, bank):
    m = mount(job(), *bank.deliver(), "--deliver-timeout", "2s")
    bank.plan[0] = STALL
    m.put("a.csv", csv(1))
    assert settle(m, bank) == ({}, {"a.xml": [1]})
    assert "unknown: --deliver-timeout passed" in command("status", m.path, status=1)
    bank.plan[0] = HARMLESS
    m.words = bank.deliver()
    m.restart()
    command("outbox", "resend", m.path, "a.xml")
    assert settle(m, bank) == ({"a.xml": [1]}, {})


def test_the_server_is_killed_at_each_of_its_calls(mount, bank):
    m = mount(job(), *bank.deliver())
    outcomes = []
    for call in itertools.count(1):
        bank.plan[1], bank.plan[0] = call, DIE
        ids = [call * 10_000 + n for n in range(1000)]
        m.put(f"{call}.csv", csv(*ids))
        arrived, held = settle(m, bank)
        assert arrived == {f"{call}.xml": ids}
        attempts = command("outbox", "trace", m.path, f"{call}.xml").count("sending")
        outcomes.append(("held" if held else "delivered", attempts))
        for name in held:
            (m.path / "held" / name).unlink()
        if bank.plan[1] > 0:
            break
    # Its last call comes when the document has its name, and the answer has not been sent.
    assert set(outcomes[:-2]) == {("delivered", 2)}
    assert outcomes[-2:] == [("held", 1), ("delivered", 1)]


def test_the_mount_is_killed_in_mid_file(mount, bank):
    m = mount(job(), *bank.deliver(*SLOWLY))
    m.put("a.csv", csv(*LARGE))
    eventually(bank.has_part)
    m.kill()
    m.start().put("b.csv", csv(1))
    assert settle(m, bank) == ({"a.xml": LARGE, "b.xml": [1]}, {"a.xml": LARGE})


@pytest.mark.parametrize(
    ("name", "arrives_as"),
    [
        ("-r März 東京 #1.xml", None),
        ("""it's "$(touch x)" `id`; *?[a] {a,b} \\* \\\\ ~.xml""", None),
        ("sub/a\n!touch x\r.xml", "sub_a_!touch x_.xml"),
        ("n" * 255, None),
    ],
    ids=["words", "signs", "lines", "long"],
)
def test_a_name_stays_text(bank, name, arrives_as):
    assert send(bank, name) == 0
    assert bank.fetch() == {arrives_as or name: b"<a/>"}
    assert len(os.listdir(bank.folder / "copy")) == 1


def test_a_file_that_the_bank_has_not_fetched_is_not_replaced(bank):
    assert (send(bank, "a.xml", "first"), send(bank, "a.xml", "second")) == (0, 1)
    assert bank.fetch() == {"a.xml": b"first"}


@pytest.mark.parametrize("place", ["bank:{}/absent", "bank:{}/file", "bank", "bank:", ""])
def test_a_wrong_destination_lets_the_document_wait(bank, place):
    write(bank.inbox / "file", "")
    script, _, *options = bank.command()
    assert send(bank, "a.xml", words=[script, place.format(bank.inbox), *options]) == 75
    assert os.listdir(bank.inbox) == ["file"]
