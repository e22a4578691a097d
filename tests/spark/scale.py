"""Checks that Spark and one machine make the same groups of many shuffled rows, and times them.

It prints the table of docs/spark.md.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import rowtree, write
from spark.cluster import HEADER, ORDERS_JOB, groups, shuffled_orders, spark

FEW_ROWS = 1000


def write_rows(folder, count):
    with open(folder / "in.csv", "w", encoding="utf-8") as file:
        file.write(HEADER)
        file.writelines(shuffled_orders(count))
        return file.tell()


def measure(folder, count, executors):
    """Prints the time, and returns it with the groups. With no executors, convert does the work."""
    started = time.monotonic()
    if executors:
        done = spark(folder, "job.xml", "in.csv", "out", executors=executors)
    else:
        done = rowtree("convert", "job.xml", "in.csv", "-o", "out", cwd=folder, timeout=3600)
    seconds = time.monotonic() - started
    if done.returncode != 0:
        sys.exit(done.stderr.decode())
    documents = (path.read_bytes() for path in (folder / "out").iterdir())
    found = Counter(hashlib.sha256(group).digest() for group in groups(documents))
    shutil.rmtree(folder / "out")
    name = ["`rowtree convert`", "Spark, one executor", "Spark, two executors"][executors]
    print(f"| {name} | {count:,} | {seconds:.1f} |", flush=True)
    return seconds, found


def print_break_even(count, alone, one_executor, start):
    """Supposes that executors with a core each share the work evenly."""
    print("\n| executors | would pay from |\n|---|---|")
    for executors in (2, 4, 8, 16, 32):
        saved = (alone - (one_executor - start) / executors) / count
        size = f"{start / saved / 1e6:.0f} million rows" if saved > 0 else "never"
        print(f"| {executors} | {size} |")


def main(folder, count):
    write(folder / "job.xml", ORDERS_JOB)
    print("| by | rows | seconds |\n|---|---|---|")
    write_rows(folder, FEW_ROWS)
    start, _ = measure(folder, FEW_ROWS, 1)
    size = write_rows(folder, count)
    alone, expected = measure(folder, count, 0)
    one_executor, by_one = measure(folder, count, 1)
    _, by_two = measure(folder, count, 2)
    if not expected or not expected == by_one == by_two:
        sys.exit("Spark's groups differ from one machine's")
    print_break_even(count, alone, one_executor, start)
    print(f"\n{size / 1e6:.0f} MB, {os.cpu_count()} cores.", end=" ")
    print(f"All three gave the same {expected.total():,} groups, byte for byte.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
