"""What `once` costs, and how that grows with the keys that a store has."""

from collections.abc import Iterable

import inputs
from serving import mounted
from timing import JOBS, Bench, convert

KEY = '<output previous="keep" once="Beleg"'


def write_job(bench: Bench) -> None:
    (bench.work / "once.xml").write_text(
        (JOBS / "payments.xml").read_text().replace("<output", KEY)
    )


def with_once(bench: Bench) -> None:
    inputs.payments(bench.work, bench.rows // 2)
    write_job(bench)
    plain, once = [], []
    for _ in range(bench.rounds):
        bench.shell("rm -rf plain once store")
        plain.append(bench.seconds(convert("$JOBS/payments.xml", "payments.csv -o plain > paths")))
        once.append(
            bench.seconds(convert("once.xml", "payments.csv -o once --store store > paths"))
        )
    bench.require_same("plain/payments.xml", "once/payments.xml")
    bench.note("Payments with `once`: time over that without", min(once) / min(plain))
    bench.note("Payments with `once`: peak memory", bench.peak_mib("convert"), "MiB")


def mounted_once(bench: Bench) -> None:
    """Here both sides are outboxes, with the same store and syncs."""
    inputs.payments(bench.work, bench.rows // 2)
    write_job(bench)
    keyless = (bench.work / "once.xml").read_text().replace(' once="Beleg"', "")
    (bench.work / "plain.xml").write_text(keyless)
    times: dict[str, list[float]] = {"once": [], "plain": []}
    for _ in range(bench.rounds):
        for name, seconds in times.items():
            bench.shell("rm -rf store")
            with mounted(bench, str(bench.work / f"{name}.xml")):
                seconds.append(bench.seconds("cp payments.csv mnt/input; ls mnt/output > listed"))
                bench.shell(f"cp mnt/output/payments.xml {name}.out")
    bench.require_same("plain.out", "once.out")
    ratio = min(times["once"]) / min(times["plain"])
    bench.note("Payments through a mount with `once`: time over an outbox's without", ratio)


def numbered(first: int, count: int) -> Iterable[str]:
    return (f"R-{number:010}" for number in range(first, first + count))


def send(bench: Bench, store: str, keys: Iterable[str]) -> float:
    """Sends a file of new keys, in seconds."""
    with open(bench.work / "next.csv", "w", encoding="windows-1252") as file:
        file.write("Fällig;Name;Konto;Summe;Beleg;Text\n")
        file.writelines(f"01.03.2027;Payee;DE02;12,50;{key};Rent\n" for key in keys)
    bench.shell("rm -rf out")
    return bench.seconds(convert("once.xml", f"next.csv -o out --store {store} > paths", store))


def many_keys(bench: Bench) -> None:
    count = bench.rows * 10
    write_job(bench)
    send(bench, "few", numbered(0, 500))
    for first in range(0, count, bench.rows):
        send(bench, "many", numbered(first, bench.rows))
    trace = '"$ROWTREE" outbox trace {} R-0000000250'
    best = bench.race({store: "; ".join([trace.format(store)] * 10) for store in ("few", "many")})
    bench.note(f"`trace`: time with {count:,} keys over that with 500", best["many"] / best["few"])

    for order, stride in {"rising": 0, "scattered": count // 500}.items():
        time_new_keys(bench, f"500 {order} keys into a store of {count:,}", stride)


def time_new_keys(bench: Bench, label: str, stride: int) -> None:
    """With a stride, each new key falls between two old ones."""
    none, many = [], []
    for turn in range(4 * bench.rounds):
        keys = [f"R-{n * stride + turn:010}b" if stride else f"S-{turn:03}-{n}" for n in range(500)]
        bench.shell("rm -rf none")
        send(bench, "none", [])
        none.append(send(bench, "none", keys))
        many.append(send(bench, "many", keys))
    bench.note(f"{label}: time over that with none", min(many) / min(none))
    bench.note(
        f"{label}: memory over that with none", bench.peak_mib("many") / bench.peak_mib("none")
    )
