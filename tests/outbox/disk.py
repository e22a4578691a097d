"""A folder that can lose power: whatever was not synced is then dropped, torn or out of order.

It promises no more than POSIX and a journal do. Syncing a file saves its bytes but not its name,
and syncing a folder saves its names but not its own. A rename is whole or absent.
"""

import contextlib
import itertools
import os
import random
import shutil
import uuid
from collections import defaultdict
from dataclasses import dataclass

from harness import run, write
from mount.faults import HARMLESS, faults_below
from mount.ledger import count

SECTOR = 512
STRIDE = count("STRIDE", 17)


def calls(*seed):
    """The numbers of the calls to break in turn. With ROWTREE_STRIDE=1 that is each of them."""
    for call in itertools.count(random.Random(str(seed)).randint(1, STRIDE), STRIDE):
        print("call", call)
        yield call


@dataclass
class Change:
    """What one call did to the names. A name is (the id of its folder, its text)."""

    names: dict  # the id that each has afterwards, or None
    touches: set  # those names, and the ids that they had and have
    is_synced: bool = False


def changes_between(before, after):
    changes = []
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            change = Change({name: after.get(name)}, {name, before.get(name), after.get(name)})
            change.touches.discard(None)
            for other in [other for other in changes if other.touches & change.touches]:
                changes.remove(other)
                change.names |= other.names
                change.touches |= other.touches
            changes.append(change)
    return changes


def torn(versions, chance):
    """A file with the length of any of these versions, and each sector from any."""
    size = len(chance.choice(versions))
    run = SECTOR * chance.choice([1, 8, 64])
    parts = (chance.choice(versions)[at : at + run].ljust(run, b"\0") for at in range(0, size, run))
    return b"".join(parts)[:size]


def survivors(changes, chance):
    """The synced changes and some others, each with the earlier ones that it builds on."""
    share = chance.choice([0, 0.5, 0.5, 1])
    kept, needed = [], set()
    for change in reversed(changes):
        if change.is_synced or change.touches & needed or chance.random() < share:
            kept.append(change)
            needed |= change.touches
    return reversed(kept)


def paths_of(names, folder, prefix=""):
    for (parent, name), id in names.items():
        if parent == folder and id:
            yield prefix + name, id
            if id.startswith("d"):
                yield from paths_of(names, id, f"{prefix}{name}/")


class Disk:
    """Programs that run with `env` obey `plan`, and log what they do below `path`."""

    def __init__(self, folder):
        self.path = folder / "disk"
        self.path.mkdir(parents=True)
        self.log = folder / "disk log"
        self.boot = folder / "boot id"
        self.plan, self.env = faults_below(self.path, folder)
        self.ignores_sync = lambda path: False

    @contextlib.contextmanager
    def fault(self, fault, call):
        self.plan[1], self.plan[0] = call, fault
        try:
            yield
        finally:
            self.plan[0] = HARMLESS

    def has_reached_fault(self):
        return self.plan[1] <= 0

    def sync(self, *words):
        assert run("sync", *words, env=os.environ | self.env).returncode == 0

    def boot_up(self):
        """From here on the power can be cut. What is in the folder by now counts as synced."""
        shutil.rmtree(self.log, ignore_errors=True)
        self.log.mkdir()
        write(self.boot, f"{uuid.uuid4()}\n")
        self.env |= {"FAULT_LOG": str(self.log), "FAULT_BOOT": str(self.boot)}
        self.sync("--file-system", self.path)
        self.entries_at_boot = len(self.entries())

    def entries(self):
        return sorted(name for name in os.listdir(self.log) if " " in name)

    def replay(self):
        """The top folder's id, the changes of names, and each file's versions since its sync."""
        self.sync(self.path)  # for a last listing; the sync itself is left out
        names, changes, versions = {}, [], defaultdict(list)
        for number, entry in enumerate(self.entries()[:-1]):
            _, kind, id = entry.split()
            if kind == "listed":
                top, before = id, names
                lines = (self.log / entry).read_text().split("\0")[:-1]
                names = {(a, name): b for a, b, name in (line.split(" ", 2) for line in lines)}
                changes += changes_between(before, names)
                paths = {id: path for path, id in paths_of(names, top)}
            elif kind == "written":
                versions[id] = [*(versions[id] or [None]), entry]
            elif number < self.entries_at_boot or not self.ignores_sync(paths.get(id, "")):
                versions[id] = [entry]
                for change in changes if id.startswith("d") else ():
                    change.is_synced |= any(parent == id for parent, _ in change.names)
        return top, changes, versions

    def aftermath(self, history, chance):
        """One disk that the replay allows, as (path, id, bytes). A folder has None for bytes."""
        top, changes, versions = history
        names = {}
        for change in survivors(changes, chance):
            names |= change.names
        for path, id in paths_of(names, top):
            if id.startswith("d"):
                yield path, id, None
                continue
            entries = [*(versions[id] or [None]), id]
            kept = chance.choice([entries[:1], entries[-1:], [chance.choice(entries)], entries])
            contents = [(self.log / entry).read_bytes() if entry else b"" for entry in kept]
            yield path, id, torn(contents, chance)

    def cut_power(self, chance):
        """Call this when the programs have ended."""
        history = self.replay()
        top, files = history[0], list(self.aftermath(history, chance))
        for folder, _, names in os.walk(self.path, topdown=False):
            for name in names:
                os.unlink(f"{folder}/{name}")
            os.rename(folder, self.log / f"d{os.stat(folder).st_ino}")
        for path, id, content in [("", top, None), *files]:
            if content is None:  # it keeps its inode too, unless it had been removed
                folder = self.log / id.split("-")[0]
                folder.mkdir(0o700, exist_ok=True)
                folder.rename(self.path / path)
            else:
                os.link(self.log / id, self.path / path)
                write(self.path / path, content)
        self.boot_up()
