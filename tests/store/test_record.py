"""history.csv, archive/, status.html, and status for monitoring."""

import contextlib
import json
import re
import shutil
from html.parser import HTMLParser

import pytest

from harness import tree
from mount.faults import slow_run
from mounting import eventually
from store.payments import HEADER, command, csv, history, job, rows

BAD = HEADER + "1,One,lots\n"


def put_bad(m, name, content=BAD):
    with contextlib.suppress(OSError):
        m.put(name, content)
    assert history(m)[-1]["state"] == "failed"


def test_a_failed_file_that_is_overwritten_leaves_its_run_and_its_bytes(mount):
    m = mount(job(), "--archive", "90d")
    put_bad(m, "=a.csv")
    m.put("=a.csv", csv(1))
    m.status()
    m.append("=a.csv", rows(2))
    documents = m.documents()
    for path in m.input / "=a.csv", *m.output.iterdir():
        path.unlink()
    m.restart()
    runs = history(m)
    assert [(r["input"], r["state"]) for r in runs] == [
        ("'=a.csv", s) for s in ("failed", "done", "done")
    ]
    failed, first, second = (f"{r['finished'][:10]}/{r['run']}" for r in runs)
    one, two = sorted(documents)
    assert tree(m.path / "archive") == {
        f"{failed}/input/=a.csv": BAD.encode(),
        f"{first}/input/=a.csv": csv(1).encode(),
        f"{first}/output/{one}": documents[one],
        f"{second}/input/=a.csv": rows(2).encode(),
        f"{second}/output/{two}": documents[two],
    }


def test_the_archive_can_only_be_read_and_deleted(mount):
    m = mount(job(), "--archive", "90d", "-o", "umask=0")
    m.put("a.csv", csv(*range(5000)))
    documents = m.documents()
    (run,) = (m.path / "archive").glob("*/*")
    modes = [
        path.stat().st_mode & 0o777 for path in (run, run / "input/a.csv", run / "output/a.xml")
    ]
    assert modes == [0o755, 0o400, 0o444]
    for change in (
        lambda: (run / "input/a.csv").write_text(""),
        lambda: (run / "new").write_text(""),
        lambda: (run / "new").mkdir(),
        lambda: (run / "output/a.xml").rename(m.output / "b.xml"),
        lambda: (m.output / "a.xml").rename(run / "b.xml"),
    ):
        with pytest.raises(PermissionError):
            change()
    shutil.rmtree(run.parent)
    m.restart()
    assert m.documents() == documents and len(list((m.store / "bodies").iterdir())) == 1


def test_the_archive_expires(mount):
    m = mount(job(), "--archive", "500ms")
    m.put("a.csv", csv(1))
    assert m.state("a.csv") == "done"
    eventually(lambda: not list((m.path / "archive").iterdir()))
    assert list(m.documents()) == ["a.xml"] and not list((m.store / "bodies").iterdir())


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.marked, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        assert not {"src", "href"} & set(dict(attrs))

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_data(self, data):
        self.text += data
        if self.tags[-1:] == ["mark"]:
            self.marked.append(data)


def test_the_page_marks_the_bad_cell_and_keeps_text_as_text(mount):
    m = mount(job())
    m.put("good.csv", csv(1))
    (m.output / "good.xml").unlink()
    m.put("waits.csv", csv(2))
    put_bad(m, "<img>.csv", HEADER + "3,<script>x,<script>x\n")
    text = (m.path / "status.html").read_text()
    page = Page(text)
    assert not {"script", "img"} & set(page.tags)
    assert page.marked == ["<script>x"] and "3,&lt;script&gt;x,<mark>" in text
    assert re.search(
        "did not go out.*<img>.csv.*Waiting.*waits.xml.*went out.*good.xml", page.text, re.S
    )
    assert (m.path / "status.html").stat().st_size == len(text.encode())


def test_the_page_and_no_wait_wait_for_no_run(mount):
    m = mount(job(), start=False)
    with slow_run(m, csv(1)):
        assert "waits for its run" in (m.path / "status.html").read_text()
        assert "waits for its run" in command("status", m.path, "--no-wait")
    assert m.state("slow.csv") == "done"


def test_status_for_programs(mount):
    m = mount(job('on-error="reject"'))
    m.put('a "b"\t.csv', csv(1) + "2,Two,lots\n")
    status = json.loads(command("status", m.path, "--format", "json", status=3))
    assert [status["inputs"][0][key] for key in ("input", "rows", "message")] == [
        'a "b"\t.csv',
        2,
        None,
    ]
    assert status["runs"] == {"done": 1, "failed": 0, "empty": 0, "duplicate": 0}
    assert (status["rejected_rows"], status["waiting_documents"], status["held"]) == (1, 1, [])
    assert status["free_bytes"] > 0
    lines = command("status", m.path, "--format", "prometheus", status=3).splitlines()
    assert f'rowtree_runs_total{{mount="{m.path}",state="done"}} 1' in lines
    assert f'rowtree_waiting_documents{{mount="{m.path}"}} 1' in lines
    assert all(re.fullmatch(r"# TYPE \w+ \w+|\w+\{.*\} \d+", line) for line in lines)
