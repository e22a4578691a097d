"""The job that the mount's tests share: numbered rows, so that a lost or doubled one shows."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import rowtree, run, skip, tree, write

HEADER = "ID,NOTE\n"
BAD_ROW = "0,one cell,too many\n"
KEEP = 'previous="keep"'
EACH_ROW = 'mode="row"'


def job(reading="", writing="", note=""):
    """The job, with more attributes for <input>, <output> and the column NOTE."""
    return f"""<job version="1">
  <input {reading}>
    <column name="ID" path="/ledger/entry/@id" key="true"/>
    <column name="NOTE" path="/ledger/entry/text()" {note}/>
  </input>
  <output {writing}/>
</job>
"""


def counting_job(reading="", writing="", note=""):
    """The same with a total above the rows, so that an append cannot just add to a document."""
    return f"""<job version="1">
  <input group="adjacent" {reading}><column name="NOTE" {note}/></input>
  <output {writing}>
    <template xmlns:rt="urn:rowtree:template">
      <ledger count="{{count()}}"><entry rt:each="" id="{{ID}}">{{NOTE}}</entry></ledger>
    </template>
  </output>
</job>
"""


either_previous = pytest.mark.parametrize("previous", ["", KEEP], ids=["replace", "keep"])
either_job = pytest.mark.parametrize("make_job", [job, counting_job], ids=["paths", "totals"])


def rows(*numbers):
    return "".join(f"{n},note {n}\n" for n in numbers)


def csv(*numbers):
    return HEADER + rows(*numbers)


def ids(document):
    """The rows in a document. One that is not whole does not parse."""
    return [int(entry.get("id")) for entry in ElementTree.fromstring(document)]


def published(m):
    return {name: ids(document) for name, document in m.documents().items()}


def delivered(m):
    return sorted(n for numbers in published(m).values() for n in numbers)


def converted(m, content, name="a.csv"):
    """What `rowtree convert` makes of these bytes with the mount's job."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / name, content)
        done = rowtree("convert", m.job, name, "-o", "out", cwd=folder)
        assert done.returncode in (0, 3), done.stderr.decode()
        return tree(Path(folder) / "out")


def version(path):
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def shell(m, script, **options):
    """Run a script in the mount's top folder. It must succeed."""
    done = run("bash", "-euc", script, cwd=m.path, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


@contextlib.contextmanager
def fails_with(*numbers):
    with pytest.raises(OSError) as caught:
        yield
    assert caught.value.errno in numbers, caught.value


@contextlib.contextmanager
def writer(path, content, redirection=">"):
    """Another process, which has written `content` and holds the file open until the block ends."""
    script = f'exec 3{redirection} "$1"; printf %s "$2" >&3; echo; read -r; exit 0'
    words = ["bash", "-c", script, "writer", path, content]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        yield process


def break_off(path, content, redirection=">"):
    with writer(path, content, redirection) as process:
        process.kill()


def count(variable, default):
    """How long a random test goes on; the environment can raise it."""
    return int(os.environ.get(f"ROWTREE_{variable}", default))


def need_root():
    if os.geteuid() != 0:
        skip("only root can do this")
