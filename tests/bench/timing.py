"""Runs contenders in turn, and keeps each one's best round: noise only ever adds time."""

import filecmp
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = HERE / "jobs"
PEERS = HERE / "peers"
PATIENCE = 900


@dataclass
class Figure:
    label: str
    value: float
    unit: str = "×"
    charted: bool = False


@dataclass
class Bench:
    rowtree: Path
    work: Path
    rows: int
    rounds: int
    figures: list[Figure] = field(default_factory=list)

    def note(self, label: str, value: float, unit: str = "×", charted: bool = False) -> None:
        self.figures.append(Figure(label, value, unit, charted))
        print(f"{value:8.2f} {unit:3} {label}", flush=True)

    def shell(self, command: str) -> None:
        environment = os.environ | {
            "ROWTREE": str(self.rowtree),
            "JOBS": str(JOBS),
            "PEERS": str(PEERS),
            "PYTHON": sys.executable,
            "TMPDIR": str(self.work),
        }
        words = ["timeout", str(PATIENCE), "sh", "-ec", command]
        subprocess.run(words, check=True, cwd=self.work, env=environment)

    def seconds(self, command: str) -> float:
        return timed(lambda: self.shell(command))

    def race(self, contenders: dict[str, str], rounds: int | None = None) -> dict[str, float]:
        """Each command's output goes to NAME.out.

        That is removed just before the command runs again, so that all write into memory that was
        just in use. On a virtual machine, untouched memory can cost ten times as much.
        """
        best = dict.fromkeys(contenders, float("inf"))
        for _ in range(rounds or self.rounds):
            for name, command in contenders.items():
                (self.work / f"{name}.out").unlink(missing_ok=True)
                best[name] = min(best[name], self.seconds(f"{{ {command}; }} > {name}.out"))
        return best

    def require_same(self, first: str, *others: str) -> None:
        for other in others:
            if not filecmp.cmp(self.work / first, self.work / other, shallow=False):
                sys.exit(f"{other} differs from {first}")

    def peak_mib(self, name: str) -> float:
        return int((self.work / f"{name}.peak").read_text()) / 1024


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def convert(job: str, source: str, peak: str = "convert") -> str:
    return f'/usr/bin/time -f %M -o {peak}.peak "$ROWTREE" convert --quiet "{job}" {source}'
