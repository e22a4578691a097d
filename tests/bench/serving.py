"""What the mount is measured on. The store's syncs are always on."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import inputs
from converting import MAWK
from timing import JOBS, Bench, timed

APPENDS = 100


@contextmanager
def mounted(bench: Bench, job: str) -> Iterator[int]:
    """Mounts on mnt/, and gives the daemon's process id."""
    (bench.work / "mnt").mkdir(exist_ok=True)
    words = [str(bench.rowtree), "mount", "-f", str(JOBS / job), "mnt", "--store", "store"]
    with subprocess.Popen(words, cwd=bench.work, stderr=subprocess.DEVNULL) as daemon:
        while not (bench.work / "mnt/input").exists():
            if daemon.poll() is not None:
                raise SystemExit("the mount failed")
            time.sleep(0.001)
        try:
            yield daemon.pid
        finally:
            bench.shell('"$ROWTREE" unmount mnt')


def copying(bench: Bench) -> None:
    inputs.orders(bench.work / "in.csv", bench.rows)
    mawk, mount = [], []
    with mounted(bench, "orders.xml"):
        for _ in range(bench.rounds):
            mawk.append(bench.race({"mawk": MAWK}, rounds=1)["mawk"])
            bench.shell("rm -f mnt/input/* mnt/output/*")
            mount.append(bench.seconds("cp in.csv mnt/input; cat mnt/output/in.xml > /dev/null"))
        bench.require_same("mawk.out", "mnt/output/in.xml")
    label = "rowtree mount, cp in and cat out: speed over mawk's"
    bench.note(label, min(mawk) / min(mount), charted=True)


def append_and_read_end(source: Path, document: Path, row: str) -> None:
    with source.open("a") as out:
        out.write(row + "\n")
    with document.open("rb", buffering=0) as text:
        text.seek(-300, os.SEEK_END)
        if row.split(",")[6].encode() not in text.read():
            raise SystemExit(f"{document} lacks the appended row")


def appending(bench: Bench) -> None:
    inputs.orders(bench.work / "small.csv", 1000)
    inputs.orders(bench.work / "large.csv", bench.rows * 2)
    mnt = bench.work / "mnt"
    times: dict[str, list[float]] = {"small": [], "large": []}
    with mounted(bench, "orders.xml"):
        bench.shell("cp small.csv large.csv mnt/input; ls mnt/output > /dev/null")
        for number in range(APPENDS):
            row = f"C9,Last,Lyon,99,2026-01-01,open,NEW-{number},Oak panel,1,1.00"
            for name, seconds in times.items():
                start = time.perf_counter()
                append_and_read_end(mnt / f"input/{name}.csv", mnt / f"output/{name}.xml", row)
                seconds.append(time.perf_counter() - start)
    label = f"Appending a row and reading the end: cost at {bench.rows * 2:,} rows over 1,000"
    bench.note(label, sum(times["large"]) / sum(times["small"]))


def create_files(folder: Path, count: int, content: bytes) -> None:
    folder.mkdir()
    for number in range(count):
        fd = os.open(f"{folder}/in_{number}.xml", os.O_WRONLY | os.O_CREAT)
        os.write(fd, content)
        os.close(fd)


def each_row(bench: Bench) -> None:
    count = bench.rows // 10
    inputs.orders(bench.work / "in.csv", count)
    with mounted(bench, "each-row.xml"):
        publishing = bench.seconds("cp in.csv mnt/input; test -s mnt/output/in.xml")
        content = (bench.work / "mnt/output/in.xml").read_bytes()
        creating = timed(lambda: create_files(bench.work / "files", count, content))
        listings = {"mount": "ls -l mnt/output", "disk": "ls -l files"}
        first = bench.race(listings, rounds=1)
        best = bench.race(listings)
        bench.shell(f'test "$(grep -c xml mount.out)" = {count}')
    label = f"{count:,} one-row documents"
    bench.note(f"{label}: speed over creating as many files", creating / publishing)
    bench.note(f"{label}: time of the first `ls -l` over the disk's", first["mount"] / best["disk"])
    bench.note(f"{label}: time of a later `ls -l` over the disk's", best["mount"] / best["disk"])


def refusing(bench: Bench) -> None:
    """Input past a limit should cost no more than good input of its size."""
    inputs.orders(bench.work / "good.csv", 200_000)
    good = (bench.work / "good.csv").read_bytes()
    (bench.work / "bad.csv").write_bytes(good[: good.index(b"\n") + 1] + b'"' + b"x\n" * (9 << 20))
    with mounted(bench, "orders.xml"):
        send = "rm -f mnt/input/*; cp {0}.csv mnt/input 2> /dev/null || :; "
        send += "grep {1} mnt/status.csv"
        best = bench.race(
            {"good": send.format("good", "done"), "bad": send.format("bad", "failed")}
        )
    bench.note(
        "An 18 MiB open quote: time to refuse it over that of 200,000 rows",
        best["bad"] / best["good"],
    )


def many_documents(bench: Bench) -> None:
    inputs.orders(bench.work / "in.csv", bench.rows)
    has_last = f"test -s mnt/output/in_{bench.rows - 1}.xml"
    with mounted(bench, "each-row.xml") as daemon:
        running = bench.seconds(f"cp in.csv mnt/input; {has_last}")
        status = Path(f"/proc/{daemon}/status").read_text()
    start = time.perf_counter()
    with mounted(bench, "each-row.xml"):
        bench.shell(has_last)
        remounting = time.perf_counter() - start
    label = f"{bench.rows:,} one-row documents"
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
    bench.note(f"{label}: the daemon's peak memory", peak, "MiB")
    bench.note(f"{label}: time of a remount over the run's", remounting / running)
