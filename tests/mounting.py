"""A real mount for a test, which is gone afterwards whatever the daemon did."""

import os
import subprocess
import time
from pathlib import Path

from harness import ROWTREE, need_fuse, rowtree, run, table, tree, write

# A call that waits on a hung daemon cannot be timed out from inside the calling process. This
# guard ends the daemon, which fails such calls, when its time is up or the test process dies.
GUARD = 'read -rt "$1"; echo "the test ran out of time" >&2; kill -KILL "$2"; fusermount3 -uz "$3"'


def eventually(condition, seconds=60):
    """Wait for something that rowtree does not promise to have done already."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def is_mounted(path):
    """Whether anything is mounted there, alive or dead."""
    lines = Path("/proc/self/mounts").read_text().splitlines()
    return any(line.split()[1] == str(path).replace(" ", r"\040") for line in lines)


class Mount:
    """`rowtree mount -f` of a job, given as text or as a path, with its store in `folder`."""

    def __init__(self, folder, job, *words, command=(ROWTREE,), env=None, seconds=240):
        need_fuse()
        self.folder = folder
        self.job = job if isinstance(job, Path) else write(folder / "job.xml", job)
        self.path = folder / "mnt"
        self.input = self.path / "input"
        self.output = self.path / "output"
        self.store = folder / "store"
        self.words = words
        self.command = command
        self.env = env or {}
        self.seconds = seconds
        self.daemon = self.guard = None
        self.path.mkdir(parents=True, exist_ok=True)

    def launch(self):
        """Start the daemon. False if it ended instead of serving."""
        words = [*self.command, "mount", "-f", self.job, self.path, "--store", self.store]
        with open(self.folder / "daemon.log", "ab") as log:
            self.daemon = subprocess.Popen(
                [*words, *self.words],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | self.env,
            )
            guard = ["bash", "-c", GUARD, "guard", self.seconds, self.daemon.pid, self.path]
            self.guard = subprocess.Popen(map(str, guard), stdin=subprocess.PIPE, stderr=log)
        eventually(lambda: self.daemon.poll() is not None or self.answers())
        if self.daemon.returncode is not None:
            self.kill()
        return self.daemon is not None

    def start(self):
        assert self.launch(), self.log
        return self

    def answers(self):
        try:
            os.statvfs(self.path)  # never served from the kernel's cache
            return "input" in os.listdir(self.path)
        except OSError:
            return False

    def stop(self):
        """Unmount as a user would. The daemon must end well, so sanitizers' findings count."""
        done = rowtree("unmount", self.path)
        assert done.returncode == 0, done.stderr.decode() + self.log
        assert self.wait() == 0, self.log

    def wait(self):
        """The exit status of a daemon that has been told to end."""
        status = self.daemon.wait(60)
        self.kill()
        return status

    def kill(self):
        """Crash the daemon. Its dead mount stays."""
        for process in (self.guard, self.daemon):
            if process:
                with process:
                    process.kill()
        self.daemon = self.guard = None

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        try:
            if self.daemon:
                self.stop()
        finally:
            self.kill()
            if is_mounted(self.path):
                run("fusermount3", "-uz", self.path)

    @property
    def log(self):
        return (self.folder / "daemon.log").read_text(errors="replace")

    def put(self, name, content):
        """Write an input. Raises EBADMSG if its rows fail the run."""
        write(self.input / name, content)

    def append(self, name, content):
        with open(self.input / name, "ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def documents(self):
        return tree(self.output)

    def paths(self):
        return table((self.path / "paths.csv").read_bytes())

    def rejects(self):
        return table((self.path / "rejects.csv").read_bytes())

    def status(self):
        """The rows of status.csv, by input."""
        return {row["input"]: row for row in table((self.path / "status.csv").read_bytes())}

    def state(self, name):
        return self.status()[name]["state"]
