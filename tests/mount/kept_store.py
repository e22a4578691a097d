"""Writes a store with something in every table, to keep as a sample of the current format."""

import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path

from harness import write
from mount.ledger import BAD_ROW, HEADER, KEEP, break_off, csv, job, rows
from mounting import Mount

STORES = Path(__file__).parent / "stores"
JOB = job('on-error="reject" live="60s"', note='trigger="true"')
LARGE = "x" * 200_000


def query(database, sql):
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def format_of(store):
    return query(store / "catalogue.db", "PRAGMA user_version")[0][0]


def fill(m):
    m.put("a.csv", csv(1, 2) + BAD_ROW + "3,no end")
    (m.output / "a.xml").unlink()
    (m.output / "a_1.xml").rename(m.output / "a_1.done")
    m.put("sub/large.csv", f"{HEADER}4,{LARGE}\n")
    m.status()  # so that the runs end in this order
    m.put("broken.csv", csv(5))
    break_off(m.input / "broken.csv", rows(6), ">>")
    m.put("failed.csv", HEADER + '7,"open')
    m.put("empty.csv", "")
    m.put(".not yet", csv(8))
    (m.input / ".not yet").chmod(0o604)
    m.stop()

    write(m.job, job(writing=KEEP))
    m.start().put("paid.csv", csv(20))
    m.put("paid.csv", csv(21))
    m.stop()
    write(m.job, JOB)

    # A command that outlasts the mount leaves its notice behind.
    m.words = ("--on-run", "while kill -0 $PPID 2> /dev/null; do sleep 0.05; done")
    m.start().put("untold.csv", csv(9))
    m.stop()


def main():
    with tempfile.TemporaryDirectory() as folder:
        with contextlib.closing(Mount(Path(folder), JOB)) as m:
            fill(m.start())
        shutil.copy(m.job, m.store)
        print(shutil.make_archive(STORES / str(format_of(m.store)), "gztar", m.store))


if __name__ == "__main__":
    main()
