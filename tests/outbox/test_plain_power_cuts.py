"""Power cuts under a view, and under an outbox that has no `once`."""

import contextlib
import itertools
import random

import pytest

from mount.books import Books
from mount.faults import DIE, HARMLESS
from mount.ledger import KEEP, count, csv, either_previous, job
from outbox.disk import Disk

CUTS_FOR_A_STORE = 5


@pytest.mark.parametrize("seed", range(count("CUTS", 10) // (2 * CUTS_FOR_A_STORE)))
@either_previous
def test_what_was_confirmed_goes_out_once(mount, previous, seed):
    chance = random.Random(f"{previous} {seed}")
    m = mount(job(writing=previous), start=False)
    disk = Disk(m.folder)
    m.store, m.env = disk.path / "store", disk.env
    m.store.mkdir()
    disk.boot_up()
    books = Books(m.start())
    sends = [books.send_file, books.send_by_rename, books.send_by_append]
    for _ in range(CUTS_FOR_A_STORE):
        disk.plan[1], disk.plan[0] = chance.randint(1, 150), DIE
        with contextlib.suppress(OSError):
            while True:
                chance.choice(sends)(chance.choice([1, 3, 4000]))
                if chance.random() < 0.3:
                    books.consume()
        m.kill()
        disk.plan[0] = HARMLESS
        disk.cut_power(chance)
        m.start()
        books.written &= books.confirmed
        books.audit()


def test_a_removal_that_lost_its_note_stands_whenever_the_next_start_is_killed(mount):
    for call in itertools.count(1):
        m = mount(job(writing=KEEP), start=False)
        disk = Disk(m.folder)
        m.store, m.env = disk.path / "store", disk.env
        m.start().put("a.csv", csv(1))
        assert m.state("a.csv") == "done"
        m.kill()
        (m.store / "input/a.csv").unlink()
        disk.boot_up()
        with disk.fault(DIE, call):
            has_started = m.launch()
            m.kill()
        assert m.launch(), m.log
        assert (m.status(), list(m.documents())) == ({}, ["a.xml"])
        assert "input/a.csv is gone, and counts as removed" in m.log
        m.stop()
        if has_started:
            break
    assert call > 5
