"""Each write and sync of an outbox's work fails in turn, or is the last before a power cut."""

import contextlib
import itertools
import os
import random
import time

import pytest

from mount.faults import DIE, FAIL_FROM_THEN_ON, FAIL_ONCE
from mounting import eventually
from outbox.disk import Disk, calls
from outbox.office import REFUSES_ALL, TAKES_ALL, Office
from outbox.orders import HEADER, Orders

# Each work first prepares on a sound disk, and then returns what is to meet the fault.


def send(office, keys=()):
    keys = [*keys, *itertools.islice(office.keys, 3)]
    office.m.put("a.csv", HEADER + office.orders.rows(keys))
    if office.m.state("a.csv") == "done":
        office.confirmed.update(keys)


def hold(office):
    office.set_mood(REFUSES_ALL)
    send(office)
    eventually(lambda: not os.listdir(office.m.output))
    office.set_mood(TAKES_ALL)
    return min(office.look_into("held"))


def large_file(office):
    """With a repeat, and a key whose document needs a body."""
    large = next(filter(office.orders.is_large, itertools.count(max(office.far_keys) + 1)))
    office.far_keys.append(large)
    return lambda: send(office, [office.far_keys[0], large])


def append(office):
    send(office)
    rows = office.orders.rows(itertools.islice(office.keys, 2))
    return lambda: (office.m.append("a.csv", rows), office.m.status())


def take(office):
    send(office)
    return office.carry


def forget(office):
    send(office)
    eventually(office.is_settled)
    return office.forget


def deliver(office):
    number = hold(office)
    return lambda: office.command("outbox", "resend", f"{number}.xml")


def refuse(office):
    office.set_mood(REFUSES_ALL)
    return lambda: send(office)


def recall(office):
    number = hold(office)
    return lambda: office.recall(number)


def resend_from_the_archive(office):
    send(office)
    eventually(office.is_settled)
    return office.resend_mislaid


BY_HAND = [large_file, append, take, forget, resend_from_the_archive]
WITH_DELIVERY = [deliver, refuse, recall]


@pytest.mark.parametrize("fault", [FAIL_ONCE, FAIL_FROM_THEN_ON, DIE], ids=["once", "on", "cut"])
@pytest.mark.parametrize("prepare", BY_HAND + WITH_DELIVERY)
def test_a_fault_at_each_call(mount, prepare, fault, record_property):
    chance = random.Random(prepare.__name__)
    orders = Orders(several=True)
    m = mount(orders.job, start=False)
    disk = Disk(m.folder)
    m.store, m.env = disk.path / "store", disk.env
    office = Office(m, orders, chance, delivers=prepare in WITH_DELIVERY)
    if fault == DIE:
        disk.boot_up()
    assert office.launch(), m.log
    for call in calls(prepare.__name__, fault):
        work = prepare(office)
        with disk.fault(fault, call), contextlib.suppress(OSError):
            work()
            if office.delivers:
                eventually(lambda: disk.has_reached_fault() or not os.listdir(m.output))
                time.sleep(0.02)  # for the mount to do the wrong thing, if it would
        if fault != DIE:
            office.audit()
        m.kill()
        if fault == DIE:
            disk.cut_power(chance)
        office.set_mood(TAKES_ALL)
        assert office.launch(), m.log
        eventually(office.is_settled)
        if not disk.has_reached_fault():
            break
    assert call > 2, "the faults did not reach the store"
    office.close_accounts()
    record_property("tally", {"calls": call - 1})
