"""An outbox with `once` is killed, or loses power, at random moments of a busy day.

ROWTREE_KILLS and ROWTREE_CUTS say how often, and ROWTREE_SEED where to start. Long runs are quicker
with --basetemp on a tmpfs.
"""

import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mount.faults import DIE, HARMLESS
from mount.ledger import count
from outbox.disk import Disk
from outbox.office import Clerk, Office
from outbox.orders import Orders

CRASHES_FOR_A_STORE = 10


def seeds(crashes):
    first = count("SEED", 0)
    return range(first, first + count(crashes, 40) // CRASHES_FOR_A_STORE)


class Day:
    """The seed also picks the kind of unit, and who takes the documents to the partner."""

    def __init__(self, mount, seed, cuts_power):
        self.chance = random.Random(seed)
        self.cuts_power = cuts_power
        orders = Orders(several=seed % 2)
        self.m = mount(orders.job, start=False)
        self.disk = Disk(self.m.folder)
        self.m.store, self.m.env = self.disk.path / "store", self.disk.env
        self.office = Office(self.m, orders, self.own_chance(), delivers=seed % 4 in (1, 2))
        self.people = [self.office, *(Clerk(self.office, n, self.own_chance()) for n in "ab")]
        self.boot_up()

    def own_chance(self):
        return random.Random(self.chance.random())

    def boot_up(self):
        if self.cuts_power:
            self.disk.boot_up()

    def die_at(self, call):
        self.disk.plan[1], self.disk.plan[0] = call, DIE

    def work_until_the_crash(self):
        """It comes in a chosen call to the disk, or else a moment after a chosen piece of work."""
        progress, is_over = threading.Semaphore(0), threading.Event()

        def keep_at(person):
            try:
                while not is_over.is_set():
                    person.work()
                    progress.release()
            except OSError as error:
                assert not self.m.answers(), error
            finally:
                progress.release(100)

        if self.chance.random() < 0.5:
            self.die_at(self.chance.randint(1, 200))
        with ThreadPoolExecutor(len(self.people)) as threads:
            results = threads.map(keep_at, self.people)
            for _ in range(self.chance.randint(1, 6)):
                progress.acquire()
            time.sleep(self.chance.uniform(0, 0.003))
            is_over.set()
            self.kill()
            list(results)
        self.after_the_crash()

    def kill(self):
        status = self.m.daemon.poll()
        self.m.kill()
        assert status in (None, -9), self.m.log

    def after_the_crash(self):
        self.disk.plan[0] = HARMLESS
        self.office.tally["kills"] += 1

    def cut_power(self):
        self.disk.cut_power(self.chance)
        self.office.tally["cuts"] += 1

    def crash_while_starting(self):
        self.die_at(self.chance.randint(1, 30))
        self.office.launch()
        self.m.kill()
        self.after_the_crash()

    def start(self):
        restores = self.office.backup and self.chance.random() < 0.3
        if restores:
            self.office.restore()
            self.boot_up()
        elif self.chance.random() < 0.1:
            self.crash_while_starting()
        assert self.office.launch(), self.m.log
        if self.cuts_power:
            self.office.discard_torn_inputs()
        if restores:
            self.office.resume()
        self.office.audit()

    def run(self):
        tally = self.office.tally
        while tally["cuts" if self.cuts_power else "kills"] < CRASHES_FOR_A_STORE:
            self.start()
            self.work_until_the_crash()
            # After a mere kill, the next daemon builds on what is not synced yet.
            if self.cuts_power and self.chance.random() < 0.75:
                self.cut_power()
        self.start()
        self.office.close_accounts()
        self.m.stop()
        assert tally["received"] and tally["done"]
        shutil.rmtree(self.m.folder)
        return tally


@pytest.mark.parametrize("seed", seeds("KILLS"))
def test_each_key_goes_out_once_through_kills(mount, seed, record_property):
    record_property("tally", dict(Day(mount, seed, cuts_power=False).run()))


@pytest.mark.parametrize("seed", seeds("CUTS"))
def test_each_key_goes_out_once_through_power_cuts(mount, seed, record_property):
    record_property("tally", dict(Day(mount, seed, cuts_power=True).run()))


@pytest.mark.parametrize("unsynced", ["store/catalogue.db-wal", "store/bodies"])
def test_the_power_cuts_show_a_sync_that_is_missing(mount, unsynced):
    with pytest.raises((AssertionError, OSError)):
        for seed in range(0, 200, 4):
            day = Day(mount, seed, cuts_power=True)
            day.disk.ignores_sync = lambda path: path == unsynced
            day.run()
