"""A real OpenSSH server on 127.0.0.1, with the folder that documents are sent to."""

import contextlib
import getpass
import os
import shlex
import signal
import socket
import subprocess
from pathlib import Path

from harness import EXAMPLES, need_program, run, write
from mount.faults import faults_below
from mounting import eventually

SCRIPT = EXAMPLES / "sepa/deliver-sftp"


def family_of(process):
    """Its id and those of its descendants. Each of sshd's connections has a session of its own."""
    with contextlib.suppress(OSError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return [process, *(member for child in children for member in family_of(int(child)))]
    return []


class Bank:
    """Its sftp server obeys `plan`, as in mount/faults.py."""

    def __init__(self, folder):
        self.program = need_program("/usr/sbin/sshd")
        self.folder, self.server = folder, None
        self.inbox = folder / "home/in box"
        self.inbox.mkdir(parents=True)
        self.plan, faults = faults_below(folder / "home", folder)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for key in "host", "user":
            assert run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", folder / key).returncode == 0
        write(folder / "known_hosts", "bank " + (folder / "host.pub").read_text())
        faults.pop("ASAN_OPTIONS")
        settings = " ".join(f"{name}={value}" for name, value in faults.items())
        write(
            folder / "sshd_config",
            f"""ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/host
            AuthorizedKeysFile {folder}/user.pub
            AuthenticationMethods publickey
            StrictModes no
            PidFile none
            DisableForwarding yes
            PermitUserRC no
            SetEnv HOME={folder}/home
            Subsystem sftp /usr/bin/env {settings} /usr/lib/openssh/sftp-server
            """,
        )
        write(
            folder / "ssh_config",
            f"""Host bank
            HostName 127.0.0.1
            Port {self.port}
            User {getpass.getuser()}
            IdentityFile {folder}/user
            IdentityAgent none
            HostKeyAlias bank
            UserKnownHostsFile {folder}/known_hosts
            KexAlgorithms curve25519-sha256
            """,
        )

    def command(self, *options):
        """The words that send a document here."""
        config = self.folder / "ssh_config"
        return [str(SCRIPT), f"bank:{self.inbox}", "-F", str(config), *options]

    def deliver(self, *options):
        return "--deliver", shlex.join(self.command(*options))

    def start(self):
        if os.getuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)  # as its service would
        log = write(self.folder / "sshd.log", "")
        words = [self.program, "-D", "-f", self.folder / "sshd_config", "-E", log]
        self.server = subprocess.Popen(words, stdin=subprocess.DEVNULL)
        eventually(lambda: self.server.poll() is not None or "listening" in log.read_text())
        assert self.server.poll() is None, log.read_text()

    def signal(self, number):
        for process in family_of(self.server.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)

    def kill(self):
        if self.server:
            self.signal(signal.SIGSTOP)  # so that it starts no other process meanwhile
            self.signal(signal.SIGKILL)
            self.server.wait()
        self.server = None

    def has_part(self):
        return any(path.stat().st_size for path in self.inbox.glob(".*.part"))

    def fetch(self):
        """Takes the finished files away, as a bank does. One that comes again will show."""
        files = {path.name: path.read_bytes() for path in self.inbox.iterdir()}
        for name in [name for name in files if name.endswith(".part")]:
            del files[name]
        for name in files:
            (self.inbox / name).unlink()
        return files
