"""Where convert's inputs come from, what it prints, and how it exits."""

import gzip
import os
import re
import select
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from cli.jobs import BAD_ROW, CONVERT, call, document, flat_job, job, lay_out, rows
from harness import run, table, tree

REJECTING = job(reading='on-error="reject"')
JOIN = """<job version="1">
  <input name="heads" match="heads*.csv"/>
  <input name="lines" match="lines*.csv" parent="heads" on="K"/>
  <output><template xmlns:rt="urn:rowtree:template">
    <r><i rt:each="" k="{K}">{lines.V}</i></r>
  </template></output>
</job>"""


def inputs_of(done):
    assert done.returncode == 0, done.stderr
    return [row["_input"] for row in table(done.stdout)]


@pytest.mark.parametrize("words", [[], ["-"]])
def test_standard_input(tmp_path, words):
    lay_out(tmp_path, job(), {})
    done = call(tmp_path, *words, input=rows(1).encode())
    assert (done.returncode, done.stdout, done.stderr) == (0, document(1), b"")
    done = call(tmp_path, *words, "-o", "out", input=rows(1).encode())
    assert done.stdout == b"path,_input\nout/stdin.xml,stdin\n"


def test_a_large_document_streams_whole(tmp_path):
    keys = range(200_000)
    lay_out(tmp_path, job(), {"a.csv": rows(*keys)})
    assert call(tmp_path, "a.csv").stdout == document(*keys)


@pytest.mark.parametrize("count", [1, 60_000])
@pytest.mark.parametrize(
    ("output", "last_row", "says"),
    [("", "x,y,z\n", b"a.csv:"), ('pattern="{V}.xml"', "x,other\n", b"use -o")],
)
def test_a_failed_stream_is_left_unclosed(tmp_path, count, output, last_row, says):
    lay_out(tmp_path, job(output), {"a.csv": "K,V\n" + "k,v\n" * count + last_row})
    done = call(tmp_path, "a.csv")
    assert done.returncode == 1 and says in done.stderr
    with pytest.raises(ElementTree.ParseError):
        ElementTree.fromstring(done.stdout)


def test_a_compressed_stream(tmp_path):
    lay_out(tmp_path, job('compress="gzip"'), {"a.csv": rows(1)})
    assert gzip.decompress(call(tmp_path, "a.csv").stdout) == document(1)


def test_flat_streams_join_under_one_header_and_end_at_a_failure(tmp_path):
    files = {"a.csv": rows(1), "b.csv": rows(2), "bad.csv": rows(3) + BAD_ROW}
    lay_out(tmp_path, flat_job(), files)
    assert call(tmp_path, "a.csv", "b.csv").stdout.decode() == rows(1, 2)
    done = call(tmp_path, "a.csv", "bad.csv", "b.csv")
    assert (done.returncode, done.stdout.decode()) == (1, rows(1))
    assert b"stopped before 1 more run" in done.stderr


def test_streams_whose_columns_may_differ_do_not_join(tmp_path):
    text = flat_job().replace('<field name="V"/>', "<other-fields/>")
    lay_out(tmp_path, text, {"a.csv": "K,V,X,Y\n1,2,3,4\n", "b.csv": "K,V,Y,X\n1,2,4,3\n"})
    done = call(tmp_path, "a.csv", "b.csv")
    assert (done.returncode, done.stdout) == (2, b"")


def test_flush_rows_passes_a_row_on_while_the_input_is_open(tmp_path):
    lay_out(tmp_path, flat_job('flush-rows="1"'), {})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(CONVERT, cwd=tmp_path, **pipes) as process:
        process.stdin.write(rows(1).encode())
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.read(100).decode() == rows(1)


@pytest.mark.parametrize("count", [1, 60_000])
@pytest.mark.parametrize("words", [[], ["--inline"], ["-o", "out"]])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_is_lost_is_a_failure(tmp_path, count, words, redirection):
    lay_out(tmp_path, job(), {"a.csv": rows(*range(count))})
    done = run("sh", "-c", f'"$@" {redirection}', "sh", *CONVERT, "a.csv", *words, cwd=tmp_path)
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert (b"were published" in done.stderr) == ("-o" in words)


def test_inline_cells_hold_what_files_would(tmp_path):
    text = """<job version="1">
      <input>
        <column name="K" path="/a/k" key="true"/><column name="V" path="/b/v/@x" key="true"/>
        <column name="Z"/>
      </input>
      <output pattern="%@.xml">
        <column name="A" path="/a"/><column name="Z"/><column name="B" path="/b"/>
      </output>
    </job>"""
    long_run = "".join(f'{n},"""{"x" * 4000}",=z\n' for n in range(30))
    files = {"a.csv": f"K,V,Z\n{long_run}1,2,y\n", "bad.csv": "K,V,Z\n1,2,3\n4,5,6\n7\n"}
    lay_out(tmp_path, text, files)
    expected = table(call(tmp_path, "a.csv", "bad.csv", "a.csv", "-o", "out").stdout)
    for record in expected:
        record |= {name: (tmp_path / record[name]).read_text() for name in "AB"}
    done = call(tmp_path, "a.csv", "bad.csv", "a.csv", "--inline")
    assert done.returncode == 1 and table(done.stdout) == expected
    assert [record["Z"] for record in expected] == ["'=z", "y"] * 2


@pytest.mark.parametrize("output", ['encoding="ISO-8859-1"', 'compress="gzip"'])
def test_inline_is_for_utf8_text(tmp_path, output):
    lay_out(tmp_path, job(output), {"a.csv": rows(1)})
    done = call(tmp_path, "a.csv", "--inline")
    assert (done.returncode, done.stdout) == (2, b"") and b"UTF-8" in done.stderr


@pytest.mark.parametrize(
    ("names", "status"),
    [("good", 0), ("some good", 3), ("some broken good", 1), ("absent some", 1), ("folder", 1)],
)
def test_each_input_is_a_run_and_the_worst_gives_the_status(tmp_path, names, status):
    files = {"good": rows(1), "some": rows(2) + BAD_ROW, "broken": 'K,V\n1,"', "folder/x": ""}
    lay_out(tmp_path, REJECTING, files)
    done = call(tmp_path, *names.split(), "-o", "out")
    assert done.returncode == status
    published = [name for name in names.split() if name in ("good", "some")]
    assert [row["_input"] for row in table(done.stdout)] == published
    assert sorted(tree(tmp_path / "out")) == sorted(f"{name}.xml" for name in published)
    assert all(name.encode() in done.stderr for name in names.split() if name != "good")


def test_each_bad_row_is_told_once(tmp_path):
    lay_out(tmp_path, job(), {"a.csv": rows(1) + BAD_ROW * 2})
    lines = call(tmp_path, "a.csv").stderr.decode().splitlines()
    assert [line.split(": ")[0] for line in lines] == ["a.csv:3", "a.csv:4"]


def test_no_rejected_row_goes_unlisted(tmp_path):
    lay_out(tmp_path, REJECTING, {"a.csv": rows(1) + "=a,b,c\n" * 150})
    assert len(call(tmp_path, "a.csv").stderr.splitlines()) == 150
    lines = call(tmp_path, "a.csv", "--rejects", "r.csv").stderr.decode().splitlines()
    assert lines[100:] == ["a.csv: 50 more bad rows; see r.csv"]
    rejects = table((tmp_path / "r.csv").read_bytes())
    assert [(r["input"], int(r["line"]), r["row"]) for r in rejects] == [
        ("a.csv", line, "'=a,b,c") for line in range(3, 153)
    ]


def test_nothing_is_published_if_the_bad_rows_cannot_be_listed(tmp_path):
    lay_out(tmp_path, REJECTING, {"a.csv": rows(1) + BAD_ROW * 20})
    limited = ["prlimit", "--fsize=300", *CONVERT, "a.csv", "-o", "out", "--rejects", "r.csv"]
    done = run(*limited, cwd=tmp_path)
    assert done.returncode == 1 and b"cannot write r.csv" in done.stderr
    assert not (tmp_path / "out").exists()


def test_status_file(tmp_path):
    lay_out(tmp_path, REJECTING, {"a.csv": rows(1, 2) + BAD_ROW, "b.csv": 'K,V\n1,"'})
    done = call(tmp_path, "a.csv", "b.csv", "-o", "out", "--status", "s.csv")
    good, failed = table((tmp_path / "s.csv").read_bytes())
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", good.pop("finished"))
    assert list(good.values()) == ["a.csv", "done", "3", "1", "1", ""]
    assert (failed["state"], failed["documents"]) == ("failed", "0")
    assert failed["message"] == done.stderr.decode().splitlines()[-1]


@pytest.mark.parametrize(
    ("redirection", "kept"), [(">log 2>&1", b""), (">>log 2>&1", b"earlier\n")]
)
@pytest.mark.parametrize("target", ["/dev/stdout", "/dev/stderr", "log"])
def test_a_table_shares_a_log_as_it_would_a_pipe(tmp_path, target, redirection, kept):
    lay_out(tmp_path, REJECTING, {"a.csv": rows(1) + BAD_ROW * 200, "log": "earlier\n"})
    words = [*CONVERT, "a.csv", "-o", "out", "--rejects"]
    piped = run("sh", "-c", '"$@" 2>&1', "sh", *words, "/dev/stdout", cwd=tmp_path)
    logged = run("sh", "-c", f'"$@" {redirection}', "sh", *words, target, cwd=tmp_path)
    assert (piped.returncode, logged.returncode) == (3, 3)
    assert len(re.findall(rb'^a\.csv,\d+,.*,"1,2,3"$', piped.stdout, re.M)) == 200
    expected = piped.stdout.replace(b"see /dev/stdout", f"see {target}".encode())
    assert (tmp_path / "log").read_bytes() == kept + expected


def test_a_table_goes_to_the_socket_of_a_service(tmp_path):
    lay_out(tmp_path, job(), {"a.csv": rows(1)})
    ours, theirs = socket.socketpair()
    with ours, ours.makefile("rb") as journal:
        with theirs:
            words = [*CONVERT, "a.csv", "--status", "/dev/stderr"]
            printed = subprocess.check_output(words, stderr=theirs, cwd=tmp_path, timeout=60)
        assert printed == document(1)
        assert [row["state"] for row in table(journal.read())] == ["done"]


@pytest.mark.parametrize(
    ("words", "chosen"),
    [([], ["B.CSV", "a.csv", "c.txt"]), (["--match", "*.csv"], ["B.CSV", "a.csv"])],
)
def test_from_folder(tmp_path, words, chosen):
    names = ["c.txt", "a.csv", "B.CSV", ".hidden.csv", "~$a.csv", "d.xml", "sub.csv/e.csv"]
    lay_out(tmp_path, job(), {f"in/{name}": rows(1) for name in names})
    assert inputs_of(call(tmp_path, "--from-folder", "in", *words, "-o", "out")) == chosen


@pytest.mark.parametrize("words", [["--from-folder", "."], ["--files-from", "/dev/null"]])
def test_an_empty_choice_is_not_standard_input(tmp_path, words):
    lay_out(tmp_path, job(), {})
    done = call(tmp_path, *words, input=rows(1).encode())
    assert (done.returncode, done.stdout) == (0, b"") and b"no file" in done.stderr


@pytest.mark.parametrize(
    ("listing", "words", "names"),
    [
        ("b c.csv\r\n\na.csv", [], ["b c.csv", "a.csv"]),
        ("x\ny.csv\0a.csv\0", ["-0"], ["x\ny.csv", "a.csv"]),
    ],
)
def test_files_from(tmp_path, listing, words, names):
    lay_out(tmp_path, job(), {"list": listing} | dict.fromkeys(names, rows(1)))
    for source in ("-", "list"):
        done = call(tmp_path, "--files-from", source, *words, "-o", "out", input=listing.encode())
        assert inputs_of(done) == names


def test_a_list_with_nuls_asks_for_the_option(tmp_path):
    lay_out(tmp_path, job(), {"a.csv": rows(1)})
    done = call(tmp_path, "--files-from", "-", input=b"a.csv\0a.csv\0")
    assert done.returncode == 2 and b"add -0" in done.stderr


def test_merge_makes_one_run_of_files_with_headers_of_their_own(tmp_path):
    lay_out(tmp_path, job(), {"a.csv": "K,V\n1,v1", "b.csv": "V;K\nv2;2\n"})
    assert call(tmp_path, "--merge", "a.csv", "b.csv").stdout == document(1, 2)


def test_reverse_prints_one_table(tmp_path):
    lay_out(tmp_path, job(), {"a.xml": document(1, 2), "b.xml": document(3)})
    assert call(tmp_path, "--reverse", "a.xml", "b.xml").stdout.decode() == rows(1, 2, 3)


def test_inputs_by_name(tmp_path):
    lay_out(tmp_path, JOIN, {"x=1": "K\n1\n2\n", "y": rows(1)})
    done = call(tmp_path, "lines=-", "heads=x=1", input=rows(2, 1).encode())
    assert done.stdout == document(1, 2)
    words = ["heads=x=1", "lines=y", "lines=-"]
    assert call(tmp_path, *words, "--merge", input=rows(2).encode()).stdout == document(1, 2)
    for wrong, says in [(words, b"--merge"), (["heads=y"], b"lines=FILE"), (["y"], b"heads=FILE")]:
        done = call(tmp_path, *wrong, input=b"")
        assert done.returncode == 2 and says in done.stderr


def test_inputs_pair_by_their_stems(tmp_path):
    names = {f"in/{kind}-{n}.csv": rows(n) for kind in ("heads", "lines") for n in (1, 2)}
    lay_out(tmp_path, JOIN, names)
    assert call(tmp_path, "--from-folder", "in", "-o", "out").returncode == 0
    assert tree(tmp_path / "out") == {"heads-1.xml": document(1), "heads-2.xml": document(2)}
    os.remove(tmp_path / "in/lines-2.csv")
    done = call(tmp_path, "--from-folder", "in", "-o", "out")
    assert done.returncode == 2 and b"heads-2.csv" in done.stderr
