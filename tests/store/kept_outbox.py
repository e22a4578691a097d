"""Writes an outbox with keys, a sequence, an archive and a held document, to keep as a sample."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from mount.kept_store import format_of
from mounting import Mount, eventually
from store.payments import command, csv, job

OUTBOXES = Path(__file__).parent / "outboxes"
DELIVER = """case $ROWTREE_DOCUMENT in
    refused*) echo "no funds"; exit 65;; waiting*) exit 75;; esac"""


def fill(m):
    m.put("delivered.csv", csv(1, 2, 3))
    m.put("refused.csv", csv(3, 4))
    eventually(lambda: not m.documents())
    m.put("waiting.csv", csv(5))
    command("outbox", "forget", m.path, "2")
    m.stop()


def main():
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.closing(Mount(Path(folder), job())) as m:
            m.words = ("--deliver", DELIVER, "--archive", "36500d")
            fill(m.start())
        shutil.copy(m.job, m.store)
        print(shutil.make_archive(OUTBOXES / str(format_of(m.store)), "gztar", m.store))


if __name__ == "__main__":
    main()
