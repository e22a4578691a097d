"""What convert shows when standard error is a terminal."""

import contextlib
import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

import pytest

from cli.jobs import BAD_ROW, CONVERT, job, lay_out, rows

ERASE = "\r\x1b[K"


class Terminal:
    """convert, with standard error on a terminal and the other streams on pipes."""

    def __init__(self, folder, *words, columns=80, **env):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": slave}
        self.process = subprocess.Popen([*CONVERT, *words], cwd=folder, env=env, **pipes)
        os.close(slave)
        self.shown = ""

    def read(self):
        assert select.select([self.master], [], [], 60)[0], self.shown
        self.shown += os.read(self.master, 4096).decode()

    def send(self, text):
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def wait_for(self, pattern):
        while not re.search(pattern, self.shown):
            self.read()

    def finish(self):
        self.process.communicate(timeout=60)
        with contextlib.suppress(OSError):
            while True:
                self.read()
        os.close(self.master)
        return self.shown


def test_progress_has_rows_rate_and_time_left_and_gives_way_to_totals(tmp_path):
    lay_out(tmp_path, job(), {"a.csv": rows(*range(300_000))})
    terminal = Terminal(tmp_path, "a.csv")  # it stalls, as nobody reads the document yet
    terminal.wait_for(r"\[#* +\] +\d+% [\d,]+ rows, [\d,]+ rows/s, \d+:\d\d left")
    last = terminal.finish().split(ERASE)[-1]
    assert re.fullmatch(r"300,000 rows, 1 document in \d+\.\d s\r\n", last)


def test_progress_fits_the_window_and_makes_way_for_messages(tmp_path):
    lay_out(tmp_path, job(reading='on-error="reject"'), {})
    terminal = Terminal(tmp_path, columns=12, NO_COLOR="1")
    terminal.send(rows(1, 2))
    terminal.wait_for("2 rows, ")
    terminal.send(BAD_ROW)
    *frames, message = terminal.finish().split("\r\n")[0].split(ERASE)
    assert message.startswith("stdin:4: ") and max(map(len, frames)) == 11


@pytest.mark.parametrize(("no_color", "start"), [("", "\x1b[31ma.csv:3: "), ("1", "a.csv:3: ")])
def test_colour_follows_no_color(tmp_path, no_color, start):
    lay_out(tmp_path, job(), {"a.csv": rows(1) + BAD_ROW})
    shown = Terminal(tmp_path, "a.csv", NO_COLOR=no_color).finish()
    assert start in shown and ("\x1b[31m" in shown) == (not no_color)
    assert "2 rows, 1 bad row, 0 documents, 1 failed run in " in shown


@pytest.mark.slow
def test_quiet_shows_neither_progress_nor_totals(tmp_path):
    lay_out(tmp_path, job(), {})
    terminal = Terminal(tmp_path, "--quiet")
    terminal.send(rows(1))
    time.sleep(1.5)
    assert terminal.finish() == ""


def test_a_compressed_document_stays_off_the_terminal(tmp_path):
    lay_out(tmp_path, job('compress="gzip"'), {"a.csv": rows(1)})
    master, slave = os.openpty()
    with open(master, "rb"), open(slave, "wb") as screen:
        streams = {"stdout": screen, "stderr": subprocess.PIPE}
        done = subprocess.run([*CONVERT, "a.csv"], cwd=tmp_path, **streams)
    assert done.returncode == 2 and b"use -o" in done.stderr
