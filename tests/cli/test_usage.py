"""The command line itself, and `check`."""

import os
import re

import pytest

from cli.jobs import BAD_ROW, call, job, lay_out, rows, snapshot
from harness import rowtree


def test_every_command_has_help_with_an_example():
    overview = rowtree("--help")
    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", overview.stdout.decode(), re.M)
    assert {"mount", "unmount", "status", "convert", "check", "init"} <= set(commands)
    for command in commands:
        done = rowtree(command, "--help", env=os.environ | {"LC_ALL": "C"})
        assert (done.returncode, done.stderr) == (0, b"")
        assert f"rowtree {command} " in done.stdout.decode().partition("Example:")[2]


def test_version():
    assert re.fullmatch(rb"rowtree \d+\.\d+\.\d+\n", rowtree("--version").stdout)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("", "Commands:"),
        ("covnert job.xml -o out", 'no command "covnert"'),
        ("convert", "needs JOB"),
        ("convert job.xml --nonsense", "--nonsense"),
        ("convert job.xml a.csv -o", "-o"),
        ("convert job.xml a.csv -o out --inline", "cannot go with -o"),
        ("convert job.xml --match *.csv", "needs --from-folder"),
        ("convert job.xml -0", "needs --files-from"),
        ("convert job.xml - - -o out", "named twice"),
        ("convert job.xml - --files-from - -o out", "named twice"),
        ("convert job.xml a.csv a.csv", "-o DIR, or --merge"),
        ("convert job.xml a.csv --rejects ./a.csv", "would overwrite"),
        ("convert job.xml a.csv --status job.xml", "would overwrite"),
        ("convert job.xml a.csv --status s --rejects s", "a file each"),
        ("convert job.xml a.csv --param nobody=1", "nobody"),
        ("convert absent.xml a.csv", "absent.xml"),
        ("convert a.csv job.xml", "a.csv:1"),
        ("check", "needs JOB"),
        ("check absent.xml", "absent.xml"),
    ],
)
def test_a_wrong_command_line_is_status_2_and_touches_nothing(tmp_path, words, says):
    lay_out(tmp_path, job(), {"a.csv": rows(1)})
    before = snapshot(tmp_path)
    done = rowtree(*words.split(), cwd=tmp_path, input=b"")
    assert (done.returncode, done.stdout) == (2, b"")
    assert says in done.stderr.decode()
    assert snapshot(tmp_path) == before


def test_names_and_parameters_need_no_locale(tmp_path):
    text = job('pattern="{$p}-%f.xml"').replace("<input", '<param name="p"/><input')
    lay_out(tmp_path, text, {"-größe.csv": rows(1)})
    words = ["--param", "p=ü", "-o", "für", "--", "-größe.csv"]
    done = call(tmp_path, *words, env=os.environ | {"LC_ALL": "C"})
    assert done.stdout.decode() == "path,_input\nfür/ü--größe.xml,'-größe.csv\n"


def test_a_name_cannot_steer_the_terminal(tmp_path):
    lay_out(tmp_path, job(), {"\x1b[2J.csv": rows(1) + BAD_ROW})
    for words in (["\x1b[2J.csv"], ["\x1b[2Jabsent"], ["--\x1b[2J"]):
        messages = call(tmp_path, *words).stderr
        assert b"\\x1B[2J" in messages and b"\x1b" not in messages


@pytest.mark.parametrize("output", ["", 'encoding="UTF-16"', 'compress="gzip"', 'compress="zip"'])
def test_check_shows_the_top_of_the_first_document(tmp_path, output):
    lay_out(tmp_path, job(output), {"a.csv": rows("ä", *range(50_000))})
    before = snapshot(tmp_path)
    drawing = rowtree("check", "job.xml", cwd=tmp_path).stdout
    done = rowtree("check", "job.xml", "a.csv", cwd=tmp_path)
    assert done.returncode == 0 and b"@k" in drawing and done.stdout.startswith(drawing)
    shown = done.stdout.decode()
    assert "a.csv: 50,001 rows, 1 document\n" in shown
    assert '<r>\n  <i k="ä">vä</i>\n' in shown and shown.endswith('"16">v16</i>\n…\n')
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("reading", "status"), [("", 1), ('on-error="reject"', 3)])
def test_check_reports_bad_rows_as_convert_does(tmp_path, reading, status):
    lay_out(tmp_path, job(reading=reading), {"a.csv": rows(1) + BAD_ROW * 2})
    done = rowtree("check", "job.xml", "a.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (status, call(tmp_path, "a.csv").stderr)
    assert b"a.csv: 3 rows, 2 bad rows" in done.stdout
