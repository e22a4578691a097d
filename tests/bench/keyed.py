"""What `once` costs, and how that grows with the keys that a store has."""

import inputs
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


def send(bench: Bench, store: str, numbers: range) -> float:
    """Sends a file of new keys, in seconds."""
    with open(bench.work / "next.csv", "w", encoding="windows-1252") as file:
        file.write("Fällig;Name;Konto;Summe;Beleg;Text\n")
        file.writelines(f"01.03.2027;Payee;DE02;12,50;R-{n:010};Rent\n" for n in numbers)
    bench.shell("rm -rf out")
    return bench.seconds(convert("once.xml", f"next.csv -o out --store {store} > paths", store))


def many_keys(bench: Bench) -> None:
    count = bench.rows * 10
    write_job(bench)
    send(bench, "few", range(500))
    for first in range(0, count, bench.rows):
        send(bench, "many", range(first, first + bench.rows))
    trace = '"$ROWTREE" outbox trace {} R-0000000250'
    best = bench.race({store: "; ".join([trace.format(store)] * 10) for store in ("few", "many")})
    bench.note(f"`trace`: time with {count:,} keys over that with 500", best["many"] / best["few"])

    none, many = [], []
    for first in range(count, count + 500 * 4 * bench.rounds, 500):
        bench.shell("rm -rf none")
        send(bench, "none", range(0))
        none.append(send(bench, "none", range(first, first + 500)))
        many.append(send(bench, "many", range(first, first + 500)))
    label = f"500 payments into a store of {count:,} keys"
    bench.note(f"{label}: time over that with none", min(many) / min(none))
    bench.note(
        f"{label}: memory over that with none", bench.peak_mib("many") / bench.peak_mib("none")
    )
