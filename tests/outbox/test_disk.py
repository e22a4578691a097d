"""The simulated power cuts themselves: they keep what was synced, and can lose all the rest."""

import os
import random
import sys

import pytest

from harness import run
from outbox.disk import Disk

OLD, NEW = b"o" * 1024, b"n" * 1024
PRELUDE = """
import os
def put(path, byte, flags=os.O_CREAT): os.write(os.open(path, os.O_WRONLY | flags), byte * 1024)
def sync(path): os.fsync(os.open(path, os.O_RDONLY))
def move(old, new): os.rename(os.path.abspath(old), os.path.abspath(new))
"""


@pytest.mark.parametrize(
    ("script", "outcomes"),
    [
        ("put('b', b'n'); sync('b')", [{"a": OLD}, {"a": OLD, "b": NEW}]),
        ("put('a', b'n'); sync('a')", [{"a": NEW}]),
        (
            "put('a', b'n'); sync('.')",
            [{"a": one[:512] + other[512:]} for one in (OLD, NEW) for other in (OLD, NEW)],
        ),
        ("move('a', 'b'); move('b', 'c')", [{"a": OLD}, {"b": OLD}, {"c": OLD}]),
        ("os.mkdir('d'); sync('.'); move('a', 'd/a'); sync('d')", [{"d/a": OLD}]),
        (
            "os.mkdir('d'); put('d/b', b'n'); sync('d/b'); sync('d')",
            [{"a": OLD}, {"a": OLD, "d/b": NEW}],
        ),
        (
            "put('b', b'n'); sync('b'); os.unlink(os.path.abspath('a'))",
            [{}, {"a": OLD}, {"b": NEW}, {"a": OLD, "b": NEW}],
        ),
    ],
)
def test_what_a_power_cut_can_leave(tmp_path, script, outcomes):
    disk = Disk(tmp_path)
    (disk.path / "a").write_bytes(OLD)
    disk.boot_up()
    done = run(sys.executable, "-Sc", PRELUDE + script, cwd=disk.path, env=os.environ | disk.env)
    assert done.returncode == 0, done.stderr.decode()
    history = disk.replay()
    seen = [disk.aftermath(history, random.Random(seed)) for seed in range(300)]
    seen = {
        frozenset((path, data) for path, _, data in files if data is not None) for files in seen
    }
    assert seen == {frozenset(outcome.items()) for outcome in outcomes}
