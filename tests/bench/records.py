"""A mainframe's records to CSV, and a payroll to a NACHA file."""

import random
from pathlib import Path

import inputs
from timing import Bench, convert


def packed(number: int, size: int, plus: str = "C") -> bytes:
    return bytes.fromhex(f"{abs(number):0{2 * size - 1}}{'D' if number < 0 else plus}")


def save_accounts(path: Path, rows: int) -> None:
    """By jobs/ACCOUNT.cpy."""
    firms, cities, _ = (text.split(",") for text in inputs.LATIN)
    rng = random.Random(5)
    with path.open("wb") as out:
        for number in range(rows):
            bits = rng.getrandbits(64)
            holder = f"{firms[bits % 5]} {bits % 9949}"
            fields = (
                f"{4_000_000 + number:010}{holder:30}{cities[bits % 8]:20}".encode("cp037"),
                (bits % 997).to_bytes(2),
                packed(20_000_101 + bits % 27 * 10_000 + bits % 11 * 100 + bits % 23, 5, "F"),
                packed(bits % 99_999_989 - 20_000_000, 7),
                packed(bits % 41 * 50_000, 6),
                packed(bits % 1999, 3),
                packed(bits % 999_983 - 500_000, 6),
                (bits % 99_991).to_bytes(4),
                f"{'ACF'[bits % 3]:7}".encode("cp037"),
            )
            out.write(b"".join(fields))


def save_payroll(path: Path, rows: int) -> None:
    """To 5,000 banks, on twenty days in no order."""
    names = ("ANA PENA", "ROBERT O'NEILL", "WILHELMINA FEATHERSTONE", "LI WEI", "JOHN SMITH")
    rng = random.Random(6)

    def routing() -> str:
        start = f"{rng.randint(1, 12):02}{rng.randrange(10**6):06}"
        weighted = sum(int(digit) * int("371"[place % 3]) for place, digit in enumerate(start))
        return f"{start}{-weighted % 10}"

    banks = [routing() for _ in range(5000)]

    def line(number: int) -> str:
        bits = rng.getrandbits(64)
        account = f"{banks[bits % 4999]},{bits % 9_999_999_967},{'23'[bits % 7 // 6]}2"
        pay = f"{bits % 4993 + 1}.{bits % 97:02}"
        return f"E{number:07},{names[bits % 101 % 5]},{account},{pay},2027-03-{bits % 20 + 1:02}"

    inputs.save(path, "employee,name,routing,account,code,pay,payday", map(line, range(rows)))


def race(bench: Bench, label: str, peer: str, script: str, job: str, source: str) -> None:
    best = bench.race({"peer": f"{script} {source}", "convert": convert(f"$JOBS/{job}", source)})
    bench.require_same("peer.out", "convert.out")
    bench.note(f"{label}: speed over {peer}'s", best["peer"] / best["convert"])
    bench.note(f"{label}: peak memory", bench.peak_mib("convert"), "MiB")


def copybook(bench: Bench) -> None:
    save_accounts(bench.work / "accounts.dat", bench.rows)
    script = '"$PYTHON" "$PEERS/accounts.py"'
    race(bench, "Packed records to CSV", "Python", script, "accounts.xml", "accounts.dat")


def nacha(bench: Bench) -> None:
    save_payroll(bench.work / "payroll.csv", bench.rows)
    race(bench, "NACHA output", "mawk", 'mawk -f "$PEERS/nacha.awk"', "nacha.xml", "payroll.csv")
