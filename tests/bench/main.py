"""Times rowtree beside its peers, and prints ratios. docs/speed.md has the method."""

import argparse
import tempfile
from pathlib import Path

import converting
import keyed
import real_jobs
import records
import report
import serving
import unpacking
from timing import HERE, Bench

PROJECT = HERE.parent.parent
PARTS = {
    part.__name__: part
    for part in (
        converting.peers,
        serving.copying,
        real_jobs.payments,
        real_jobs.mounted_payments,
        real_jobs.invoices,
        converting.guises,
        converting.shuffled,
        converting.schema,
        converting.formats,
        unpacking.workbooks,
        unpacking.gzipped,
        records.copybook,
        records.nacha,
        keyed.with_once,
        keyed.mounted_once,
        keyed.many_keys,
        serving.appending,
        serving.each_row,
        serving.refusing,
        serving.many_documents,
        converting.growth,
        converting.shuffled_growth,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--rowtree", type=Path, default=PROJECT / "build/fs/rowtree")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--publish", action="store_true", help="rewrite the figures in docs/")
    options = parser.parse_args()
    if set(options.parts) - set(PARTS) or (options.parts and options.publish):
        parser.error(f"name parts among {', '.join(PARTS)}; --publish runs them all")

    figures = []
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as work:
            bench = Bench(options.rowtree.resolve(), Path(work), options.rows, options.rounds)
            PARTS[name](bench)
            figures += bench.figures
    if options.publish:
        report.publish(figures, PROJECT / "docs")


if __name__ == "__main__":
    main()
