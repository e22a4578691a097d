"""`convert --store` is killed, loses power or meets a failing disk, at each call in turn."""

import itertools
import os
import random
import shutil
import signal

import pytest

from harness import rowtree, write
from mount.faults import DIE, FAIL_FROM_THEN_ON, FAIL_ONCE
from mount.ledger import count
from outbox.accounts import Accounts
from outbox.disk import Disk, calls
from outbox.orders import HEADER, Orders


class Script:
    """Converts, and then hands over whatever is in OUT, however the call ended."""

    def __init__(self, folder, orders):
        self.folder, self.orders = folder, orders
        self.disk = Disk(folder)
        self.out = self.disk.path / "out"
        self.accounts = Accounts(orders)
        self.confirmed = set()
        write(folder / "job.xml", orders.job)

    def convert(self, keys):
        source = write(self.folder / "in.csv", HEADER + self.orders.rows(keys))
        words = [self.folder / "job.xml", source, "--store", self.disk.path / "store"]
        done = rowtree("convert", *words, "-o", self.out, env=os.environ | self.disk.env)
        self.said = done.stderr.decode()
        assert done.returncode in (0, 1, 2, -signal.SIGKILL), self.said
        if done.returncode == 0:
            self.confirmed.update(keys)
        return done.returncode == 0

    def hand_over(self):
        documents = list(self.out.glob("[!.]*"))
        for path in documents:
            self.accounts.receive(path.name, path.read_bytes())
            path.unlink()
        if documents and self.disk.log.exists():
            self.disk.sync(self.out)

    def audit(self):
        self.hand_over()
        self.accounts.audit(self.confirmed)


@pytest.mark.parametrize("seed", range(count("SWEEPS", 1)))
@pytest.mark.parametrize("store", ["new", "used"])
@pytest.mark.parametrize(
    ("fault", "cuts_power"),
    [(DIE, False), (DIE, True), (FAIL_ONCE, True), (FAIL_FROM_THEN_ON, False)],
    ids=["kill", "power cut", "one failure", "lasting failure"],
)
def test_a_fault_at_each_call(tmp_path, fault, cuts_power, store, seed, record_property):
    for call in calls(fault, cuts_power, store, seed):
        chance = random.Random(f"{seed} {call}")
        script = Script(tmp_path / "try", Orders(several=(seed + call) % 2))
        disk = script.disk
        if cuts_power:
            disk.boot_up()
        if store == "used":
            assert script.convert(range(3)), script.said

        with disk.fault(fault, call):
            script.convert(range(1, 9))
        is_last = not disk.has_reached_fault()
        if chance.random() < 0.5:  # the call that should finish the work fares no better
            script.hand_over()
            with disk.fault(fault, chance.randint(1, 40)):
                script.convert(range(6, 10))
        if chance.random() < 0.5:
            script.hand_over()
        if cuts_power:
            disk.cut_power(chance)

        assert script.convert([20]), script.said
        script.audit()
        assert script.convert(range(12)), script.said
        script.audit()
        assert os.listdir(script.out) == []
        shutil.rmtree(script.folder)
        if is_last:
            break
    assert call > 40, "the faults did not reach the store"
    record_property("tally", {"calls": call - 1})


def test_a_move_whose_folder_has_gone_is_held_aloud(tmp_path):
    for call in itertools.count(1):
        script = Script(tmp_path / str(call), Orders(several=False))
        script.out.mkdir()
        script.disk.env["FAULT_FOLDER"] = str(script.out)
        with script.disk.fault(DIE, call):
            assert not script.convert([1])
        if list(script.out.glob("1.xml")):
            break
    script.out.rename(tmp_path / "carried off")
    assert not script.convert([2]) and "1.xml" in script.said and "is held" in script.said
    assert script.convert([2]) and os.listdir(script.out) == ["2.xml"]
