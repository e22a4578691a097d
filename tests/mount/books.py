"""Producers and a consumer that keep books of what the mount confirmed, and an audit of them."""

import itertools
import os
import re
from collections import Counter

from harness import tree
from mount.ledger import HEADER, csv, ids, published, rows

JOURNAL = "journal.csv"


def numbers_in(content):
    """The whole rows of an input."""
    return {int(n) for n in re.findall(rb"(\d+),note \1\n", content)}


class Books:
    """Any method but audit() may raise OSError at any point; the books stay right."""

    def __init__(self, m):
        self.m = m
        self.serial = itertools.count(1)
        self.batches = []  # the rows of each write that was begun
        self.written = set()  # rows whose close() succeeded
        self.confirmed = set()  # rows whose run was seen to be done
        self.claimed = set()  # the names that documents were renamed to
        self.received = {}  # such a name: its rows
        self.deleted = set()
        m.put(JOURNAL, HEADER)
        assert m.state(JOURNAL) == "done"

    def batch(self, size):
        first = next(self.serial) * 10_000
        batch = range(first, first + size)
        self.batches.append(batch)
        return batch

    def write(self, name, mode, content, batch):
        with open(self.m.input / name, mode) as file:
            file.write(content[: len(content) // 2])
            file.flush()
            file.write(content[len(content) // 2 :])
        self.written.update(batch)

    def confirm(self, name, batch):
        if self.m.state(name) == "done":
            self.confirmed.update(batch)

    def send_file(self, size):
        batch = self.batch(size)
        self.write(f"{batch[0]}.csv", "w", csv(*batch), batch)
        self.confirm(f"{batch[0]}.csv", batch)

    def send_by_rename(self, size):
        batch = self.batch(size)
        self.write(f".{batch[0]}", "w", csv(*batch), batch)
        (self.m.input / f".{batch[0]}").rename(self.m.input / f"{batch[0]}.csv")
        self.confirm(f"{batch[0]}.csv", batch)

    def send_by_append(self, size):
        batch = self.batch(size)
        self.write(JOURNAL, "a", rows(*batch), batch)
        self.confirm(JOURNAL, batch)

    def consume(self):
        """Claim each document by a rename, read it, and then delete it."""
        for name in sorted(os.listdir(self.m.output)):
            claim = name if name.endswith(".mine") else f"{next(self.serial)}.mine"
            if claim != name:
                (self.m.output / name).rename(self.m.output / claim)
                self.claimed.add(claim)
            numbers = ids((self.m.output / claim).read_bytes())
            assert self.received.setdefault(claim, numbers) == numbers, "a taken document changed"
            (self.m.output / claim).unlink()
            self.deleted.add(claim)

    def close_accounts(self):
        """Take all documents, and remove and forget all inputs but the journal."""
        self.consume()
        for path in self.m.input.iterdir():
            if path.name != JOURNAL:
                path.unlink()
        journal = numbers_in((self.m.input / JOURNAL).read_bytes())
        self.batches = [batch for batch in self.batches if batch[0] in journal]
        self.written &= journal
        self.confirmed &= journal
        self.received = {
            name: [n for n in numbers if n in journal] for name, numbers in self.received.items()
        }

    def audit(self):
        waiting = published(self.m)
        assert not self.deleted & waiting.keys(), "a deleted document came back"
        assert self.claimed <= waiting.keys() | self.received.keys(), "a rename was undone"
        out = Counter(itertools.chain.from_iterable((waiting | self.received).values()))
        assert [n for n, times in out.items() if times > 1] == [], "delivered twice"
        assert self.confirmed - out.keys() == set(), "confirmed, but not delivered"
        assert out.keys() <= set().union(*self.batches), "delivered after its input was removed"
        for batch in self.batches:
            assert sum(n in out for n in batch) in (0, len(batch)), "part of a write was delivered"
        kept = set()
        status = self.m.status()
        for name, content in tree(self.m.input).items():
            numbers = numbers_in(content)
            kept |= numbers
            assert status[name]["state"] != "writing"
            if status[name]["state"] == "done":
                assert numbers - out.keys() == set(), f"{name} is done, but not delivered"
        assert self.written - kept == set(), "written, but not in input/"
