"""Checks that Spark and one machine make the same groups of many shuffled rows, and times them."""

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


def measure(name, folder, command):
    load = os.getloadavg()[0]
    started = time.monotonic()
    done = command()
    seconds = time.monotonic() - started
    if done.returncode != 0:
        sys.exit(done.stderr.decode())
    documents = (path.read_bytes() for path in (folder / "out").iterdir())
    found = Counter(hashlib.sha256(group).digest() for group in groups(documents))
    shutil.rmtree(folder / "out")
    print(f"{name:20}{seconds:7.1f} s  {found.total():,} groups  load {load:.1f}", flush=True)
    return found


def main(count):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        write(folder / "job.xml", ORDERS_JOB)
        with open(folder / "in.csv", "w", encoding="utf-8") as file:
            file.write(HEADER)
            file.writelines(shuffled_orders(count))
            print(f"{count:,} rows, {file.tell() / 1e6:.0f} MB, {os.cpu_count()} cores")

        words = ["job.xml", "in.csv"]
        expected = measure(
            "rowtree convert",
            folder,
            lambda: rowtree("convert", *words, "-o", "out", cwd=folder, timeout=3600),
        )
        for executors in (1, 2):
            found = measure(
                f"Spark, {executors} executor{'s' * (executors > 1)}",
                folder,
                lambda n=executors: spark(folder, *words, "out", executors=n),
            )
            if not expected or found != expected:
                sys.exit("Spark's groups differ from one machine's")
        print("The groups are the same, byte for byte.")


main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
