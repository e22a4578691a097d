"""The kept store of format 1 opens whole, wherever its first mount was broken off."""

import random
import shutil
import tarfile

import pytest

from harness import rowtree, tree
from mount.faults import DIE, FAIL_FROM_THEN_ON, FAIL_ONCE
from mount.kept_store import STORES, format_of
from outbox.disk import Disk, calls


def unpack(m):
    shutil.rmtree(m.store, ignore_errors=True)
    with tarfile.open(STORES / "1.tar.gz") as files:
        files.extractall(m.store)
    shutil.move(m.store / "job.xml", m.job)


def contents(m):
    """All that a mount shows, before and after it has gone on with a file."""
    m.start()
    shown = tree(m.input), m.documents(), m.paths(), m.rejects(), m.status()
    m.append("a.csv", "10,more\n")
    shown += (m.documents(),)
    m.stop()
    return shown


@pytest.mark.parametrize(
    ("fault", "cuts_power"),
    [(DIE, False), (DIE, True), (FAIL_ONCE, False), (FAIL_FROM_THEN_ON, False)],
    ids=["kill", "power cut", "one failure", "lasting failure"],
)
def test_a_fault_at_each_call(mount, fault, cuts_power, record_property):
    m = mount("", start=False)
    disk = Disk(m.folder)
    m.store, m.env = disk.path / "store", disk.env
    unpack(m)
    whole = contents(m)  # mount/test_store.py checks this against what was kept
    formats = set()
    for call in calls(fault, cuts_power):
        unpack(m)
        if cuts_power:
            disk.boot_up()
        with disk.fault(fault, call):
            m.launch()
            m.kill()
        is_last = not disk.has_reached_fault()
        if cuts_power:
            disk.cut_power(random.Random(call))
        formats.add(format_of(shutil.copytree(m.store, m.folder / "copy")))
        shutil.rmtree(m.folder / "copy")
        assert contents(m) == whole
        assert rowtree("store", "verify", m.store).returncode == 0
        if is_last:
            break
    assert formats == {1, format_of(m.store)}, "the faults did not come before and after it"
    record_property("tally", {"calls": call - 1})
