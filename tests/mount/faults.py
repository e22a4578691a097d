"""Steers fault.c, which makes the store's disk fail or stall."""

import contextlib
import mmap
import os

from harness import BUILD, write

HARMLESS, FAIL_ONCE, FAIL_FROM_THEN_ON, DIE, STALL, FAIL_ONE_SYNC = range(6)


def faults_below(below, folder):
    """A plan for the files at `below`, [fault, calls left], and the environment that obeys it."""
    with open(write(folder / "plan", bytes(8)), "r+b") as file:
        plan = memoryview(mmap.mmap(file.fileno(), 0)).cast("i")
    return plan, {
        "LD_PRELOAD": str(BUILD / "tests/mount/libfault.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "FAULT_FOLDER": str(below),
        "FAULT_PLAN": file.name,
    }


def start_with_faults(m, below):
    """Starts a mount, and gives the plan for the files at `below`."""
    plan, m.env = faults_below(below, m.folder)
    m.start()
    return plan


@contextlib.contextmanager
def slow_run(m, content):
    """Starts a mount and writes slow.csv, whose run does not end before the block does."""
    plan = start_with_faults(m, m.store / "input/slow.csv")
    plan[0] = STALL
    try:
        m.put("slow.csv", content)
        assert m.answers()  # so the daemon has also heard that the file is released
        yield
    finally:
        plan[0] = HARMLESS
