"""Each folder here is a job with its exact result, which convert and a mount must both give.

It holds job.xml, input.csv and expected/. That has output/ and paths.csv if the run publishes,
`exit` if the status is not 0, and `says`: texts that the messages must hold, one on each line.
"""

from pathlib import Path

import pytest

from harness import rowtree, run, tree

CASES = sorted(job.parent for job in Path(__file__).parent.glob("*/job.xml"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def compare(case, status, paths, documents, messages):
    expected = tree(case / "expected")
    assert status == int(expected.get("exit", 0)), messages
    assert documents == tree(case / "expected/output")
    if "paths.csv" in expected:
        assert paths == expected["paths.csv"]
    for text in expected.get("says", b"").splitlines():
        assert text in messages


@each_case
def test_by_convert(case, tmp_path):
    done = rowtree("convert", case / "job.xml", case / "input.csv", "-o", "output", cwd=tmp_path)
    compare(case, done.returncode, done.stdout, tree(tmp_path / "output"), done.stderr)


@each_case
def test_through_a_mount(case, mount):
    m = mount(case / "job.xml", start=False)
    if tree(case / "expected").get("exit", b"").strip() == b"2":
        refused = rowtree("mount", "-f", m.job, m.path, "--store", m.store, timeout=20)
        compare(case, refused.returncode, b"", tree(m.path), refused.stderr)
        return
    m.start()
    run("cp", case / "input.csv", m.input)
    paths = (m.path / "paths.csv").read_bytes()
    tables = (m.path / "status.csv").read_bytes() + (m.path / "rejects.csv").read_bytes()
    status = rowtree("status", m.path).returncode
    compare(case, status, paths, m.documents(), m.log.encode() + tables)
