"""Runs the commands that the documentation shows, and compares what they print.

In a ```console block, a line that starts with "$ " is a command. A backslash at the end, or a
here-document, continues it. The lines after it are its standard output and error, where "..."
stands for any text within a line or, alone on its line, for any lines. A page is one bash session
in a scratch folder. An example's README finds its folder's files there, docs/NAME.md those of
docs/NAME/ if there is one, and any other page mount-examples/. A command must succeed unless
`echo $?` follows it.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import EXAMPLES, PROJECT, ROWTREE, need_fuse, run

PAGES = [PROJECT / "README.md", *PROJECT.glob("docs/*.md"), *EXAMPLES.glob("*/README.md")]
BLOCK = re.compile(r"^```console\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*<<'EOF'.*\n(?:.*\n)*?EOF\n|(?:.*\\\n)*.*\n)", re.M)
MARK = "\x1e"


def steps_of(page):
    """Each command, with what it should print."""
    for block in BLOCK.findall(page.read_text()):
        before, *parts = COMMAND.split(block)
        assert not before, "a block starts with a command"
        yield from zip(parts[::2], parts[1::2], strict=True)


def fits(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else ".*".join(map(re.escape, line.split("...")))
        for line in shown.splitlines(keepends=True)
    )
    return re.fullmatch(pattern, printed)


def lay_out(page, folder):
    own_files = page.parent if EXAMPLES in page.parents else page.with_suffix("")
    if own_files.is_dir():
        shutil.copytree(own_files, folder)
    else:
        shutil.copytree(EXAMPLES, folder / EXAMPLES.name)
    return folder


def run_session(commands, folder, scratch):
    """What each command printed, and its exit status."""
    after = f"status=$?; printf '{MARK}%s{MARK}' $status; (exit $status)\n"
    (scratch / "session").write_text("".join(command + after for command in commands))
    env = os.environ | {
        "PATH": f"{ROWTREE.parent}:{os.environ['PATH']}",
        "XDG_STATE_HOME": str(scratch / "state"),
        "LC_ALL": "C.UTF-8",
    }
    try:
        with open(scratch / "printed", "wb") as printed:
            streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
            subprocess.run(
                ["bash", scratch / "session"], cwd=folder, env=env, timeout=120, **streams
            )
    finally:
        for line in Path("/proc/self/mounts").read_text().splitlines():
            if line.split()[1].startswith(f"{scratch}/"):
                run("fusermount3", "-uz", line.split()[1])
    *parts, _ = (scratch / "printed").read_text().split(MARK)
    return zip(parts[::2], parts[1::2], strict=True)


@pytest.mark.parametrize(
    "page",
    sorted(page for page in PAGES if page.exists() and BLOCK.search(page.read_text())),
    ids=lambda page: str(page.relative_to(PROJECT)),
)
def test_page(page, tmp_path):
    commands, outputs = zip(*steps_of(page), strict=True)
    if any("rowtree mount" in command for command in commands):
        need_fuse()
    results = run_session(commands, lay_out(page, tmp_path / "top"), tmp_path)
    followers = [*commands[1:], ""]
    for command, shown, follower, (printed, status) in zip(
        commands, outputs, followers, results, strict=True
    ):
        assert fits(shown, printed), f"$ {command}{printed}"
        assert status == "0" or follower == "echo $?\n", f"$ {command}{printed}"


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a ... d\n...\nz\n", "a b c d\nx\ny\nz\n", True),
        ("a...\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
        ("", "warning\n", False),
    ],
)
def test_only_dots_are_wild(shown, printed, expected):
    assert bool(fits(shown, printed)) == expected


def test_the_manual_has_every_option():
    manual = (PROJECT / "docs/rowtree.1.scd").read_text()
    listed = run(ROWTREE, "--help").stdout.decode()
    for command in map(str.split, re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", listed, re.M)):
        section = re.search(rf"^## rowtree {command[0]}\b(.*?)^#", manual, re.M | re.S)[1]
        options = re.findall(r"--[a-z-]+", run(ROWTREE, *command, "--help").stdout.decode())
        assert {o for o in options if o not in section} <= {"--help", "--param"}, command
