"""The benchmark works, and its peers agree with rowtree. Nothing here judges speed."""

import sys

import pytest

from harness import PROJECT, ROWTREE, need_fuse, need_program, run

PARTS = "peers payments invoices guises shuffled schema formats growth shuffled_growth"
PARTS += " workbooks gzipped copybook nacha with_once many_keys"
MOUNT_PARTS = "copying mounted_payments appending each_row refusing many_documents mounted_once"


@pytest.mark.parametrize("parts", [PARTS, MOUNT_PARTS], ids=["convert", "mount"])
def test_every_part_runs_on_a_small_input(parts):
    need_fuse() if parts == MOUNT_PARTS else need_program("java")
    main = PROJECT / "tests/bench/main.py"
    done = run(
        sys.executable, main, "--rowtree", ROWTREE, "--rows=400", "--rounds=1", *parts.split()
    )
    assert done.returncode == 0, done.stderr.decode()
    assert len(done.stdout.splitlines()) >= len(parts.split())
