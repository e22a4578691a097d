"""An outbox that an earlier rowtree wrote still knows its keys, their values and its record."""

import shutil

import pytest

from harness import tree
from store.kept_outbox import OUTBOXES
from store.payments import command, csv, history, ids_in, sent


@pytest.fixture(params=sorted(OUTBOXES.iterdir()), ids=lambda archive: archive.name)
def kept(request, mount):
    m = mount("", start=False)
    shutil.unpack_archive(request.param, m.store)
    shutil.move(m.store / "job.xml", m.job)
    return m.start()


def test_it_opens_whole(kept):
    assert sent(kept) == {"waiting.xml": [5]}
    assert ids_in(tree(kept.path / "held")["refused.xml"]) == [4]
    assert [(run["input"], run["repeated"]) for run in history(kept)] == [
        ("delivered.csv", "0"),
        ("refused.csv", "1"),
        ("waiting.csv", "0"),
    ]
    assert len(tree(kept.path / "archive")) == 6
    assert "no funds" in command("outbox", "trace", kept.path, "4")
    command("store", "verify", kept.path)


def test_it_goes_on_by_its_keys(kept):
    kept.put("again.csv", csv(1, 2, 3, 5, 6))
    assert sent(kept)["again.xml"] == [2, 6]
    assert b'n="4"' in kept.documents()["again.xml"]
    kept.put("changed.csv", csv(1).replace("1.50", "1.51"))
    assert "with other values" in kept.status()["changed.csv"]["message"]
