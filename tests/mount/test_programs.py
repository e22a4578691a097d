"""Real programs, unchanged, against a real mount."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import PROJECT, need_program, run, write
from mount.ledger import KEEP, converted, csv, delivered, job, need_root, published, shell
from mounting import eventually

PROGRAMS = Path(__file__).parent / "programs"
SFTP = "sftp -q -b - -D /usr/lib/openssh/sftp-server"
VIM = "vim -u NONE -i NONE -N -e -s"
FIRST_ROW = 'head -2 "$SOURCE" > a.csv'

# Each runs in input/, and ends with the rows of $SOURCE in a.csv: (program, script).
SCRIPTS = {
    "cp": ("cp", 'cp "$SOURCE" a.csv'),
    "cp -a": ("cp", 'cp -a "$SOURCE" a.csv'),
    "mv": ("mv", 'mv "$SOURCE" a.csv'),
    "install": ("install", 'install -m 640 "$SOURCE" a.csv'),
    "dd": ("dd", 'dd if="$SOURCE" of=a.csv bs=3 conv=fsync'),
    "tee": ("tee", 'head -2 "$SOURCE" | tee a.csv; tail -1 "$SOURCE" | tee -a a.csv'),
    "sort -o": ("sort", 'sort -n -o a.csv "$SOURCE"'),
    "bash": ("bash", '{ head -c 10 "$SOURCE"; tail -c +11 "$SOURCE"; } > a.csv'),
    "dash": ("dash", "dash -c '{ echo ID,NOTE; echo 1,note 1; } > a.csv; echo 2,note 2 >> a.csv'"),
    "rsync": ("rsync", 'rsync -a "$SOURCE" a.csv'),
    "rsync again": ("rsync", f'{FIRST_ROW}; rsync -a --no-whole-file "$SOURCE" a.csv'),
    "rsync --inplace": ("rsync", f'{FIRST_ROW}; rsync -a --inplace "$SOURCE" a.csv'),
    "rsync --append": ("rsync", f'{FIRST_ROW}; rsync --append "$SOURCE" a.csv'),
    "sed -i": ("sed", f"{FIRST_ROW}; sed -i '$a2,note 2' a.csv"),
    "vim": ("vim", f"{FIRST_ROW}; {VIM} -c 'normal Go2,note 2' -c wq a.csv"),
    "vim, renaming": (
        "vim",
        f"{FIRST_ROW}; {VIM} -c 'set bkc=no bsk=' -c 'normal Go2,note 2' -c wq a.csv",
    ),
    "sftp": ("sftp", f'echo "put -p $SOURCE a.csv" | {SFTP}'),
    "sftp, renaming": ("sftp", f'printf "put $SOURCE a.part\\nrename -l a.part a.csv" | {SFTP}'),
    "sftp, resuming": ("sftp", f'{FIRST_ROW}; echo "reput $SOURCE a.csv" | {SFTP}'),
    "GnuCOBOL": ("cobc", 'cobc -x -o "$SOURCE.out" "$PROGRAMS/lines.cob"; "$SOURCE.out"'),
    "gfortran": ("gfortran", 'gfortran -o "$SOURCE.out" "$PROGRAMS/lines.f90"; "$SOURCE.out"'),
    "Regina REXX": ("regina", 'regina "$PROGRAMS/lines.rexx"'),
    "gawk": ("gawk", """gawk '{ print >> "a.csv"; if (NR > 1) close("a.csv") }' "$SOURCE" """),
    "sqlite3": (
        "sqlite3",
        """sqlite3 -csv -header rows.db ".import $SOURCE t" '.once a.csv' 'SELECT * FROM t'""",
    ),
    "Python": (
        "python3",
        """python3 -c 'import csv, sys
with open("a.csv", "w", newline="") as file:
    csv.writer(file).writerows(csv.reader(sys.stdin))' < "$SOURCE" """,
    ),
    "Java": ("java", 'java -XX:TieredStopAtLevel=1 "$PROGRAMS/Lines.java"'),
}


# These never hear of a bad row: they ignore an error from close(), or write under another name.
RENAMING = {"rsync", "rsync again", "sed -i", "sftp, renaming"}
HEEDLESS = {"dash", "GnuCOBOL", "gfortran", "Regina REXX", "gawk", "sqlite3"}


def run_script(m, name):
    program, script = SCRIPTS[name]
    need_program(program)
    env = os.environ | {"SOURCE": write(m.folder / "source", csv(1, 2)), "PROGRAMS": PROGRAMS}
    return run("bash", "-euc", script, cwd=m.input, env=env)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_program_gives_the_document_that_convert_does(mount, name):
    m = mount(job())
    done = run_script(m, name)
    assert done.returncode == 0, done.stderr
    assert m.documents() == converted(m, csv(1, 2))
    assert m.state("a.csv") == "done"


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_program_sends_each_row_once_from_an_outbox(mount, name):
    m = mount(job(writing=KEEP))
    done = run_script(m, name)
    assert done.returncode == 0, done.stderr
    assert delivered(m) == [1, 2]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_program_s_bad_row_is_told_whether_or_not_it_notices(mount, name):
    sql = "iif(ID = '2', 'no number', 0)"
    check = f'<column name="N" sql="{sql}" type="integer" path="/ledger/entry/@n"/>'
    m = mount(job().replace("</input>", check + "</input>"))
    assert (run_script(m, name).returncode == 0) == (name in RENAMING | HEEDLESS)
    puts_its_backup_back = name == "vim, renaming"
    assert m.state("a.csv") == ("done" if puts_its_backup_back else "failed")
    assert "a.csv: failed" in m.log and 2 not in delivered(m)


def test_programs_that_collect_documents(mount):
    m = mount(job(writing='mode="row" pattern="{ID}.xml"'))
    m.put("a.csv", csv(1, 2, 3))
    expected = m.documents()
    script = f"""cd output
        {need_program("rsync")} -a --remove-source-files 1.xml ../..
        printf 'get 2.xml ../..\\nrm 2.xml' | {SFTP}
        printf 'rename 3.xml 3.mine\\nget 3.mine ../../3.xml\\nrm 3.mine' | {SFTP}"""
    shell(m, script)
    assert {name: (m.folder / name).read_bytes() for name in expected} == expected
    assert m.documents() == {}


SAMBA = """[global]
    interfaces = 127.0.0.1
    bind interfaces only = yes
    smb ports = {port}
    disable netbios = yes
    load printers = no
    disable spoolss = yes
    map to guest = bad user
    log file = {state}/log
    private dir = {state}
    lock directory = {state}
    state directory = {state}
    cache directory = {state}
    pid directory = {state}
    ncalrpc dir = {state}/rpc
"""


def share_of(folder):
    """The share that the manual shows, with a guest in place of its group."""
    manual = (PROJECT / "docs/operating.md").read_text()
    share = manual.partition("```ini\n")[2].partition("```")[0]
    guest = "guest ok = yes\nforce user = root"
    return share.replace("/srv/payments", str(folder)).replace("valid users = @clerks", guest)


@contextlib.contextmanager
def samba(share):
    """Gives a function that runs smbclient's commands against a server for this folder."""
    need_root()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Not in pytest's folder, whose path is too long for Samba's sockets.
    with tempfile.TemporaryDirectory() as state:
        settings = write(
            Path(state) / "smb.conf", SAMBA.format(port=port, state=state) + share_of(share)
        )
        words = [need_program("smbd"), "--foreground", "--no-process-group", "-s", settings]
        client = [
            need_program("smbclient"),
            "//127.0.0.1/payments",
            "-N",
            "-p",
            port,
            "-s",
            settings,
        ]
        server = subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            eventually(lambda: run(*client, "-c", "ls").returncode == 0)
            yield lambda commands: run(*client, "-c", commands, cwd=share.parent)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
            eventually(lambda: run("fuser", "-Mm", share).returncode == 1)


def test_samba(mount):
    m = mount(job())
    content = csv(*range(50_000))
    write(m.folder / "large", content)
    write(m.folder / "small", csv(1))
    with samba(m.path) as smbclient:
        done = smbclient("put large input/a.csv; get output/a.xml fetched; del output/a.xml")
        assert done.returncode == 0, done.stdout
        assert {"a.xml": (m.folder / "fetched").read_bytes()} == converted(m, content)
        done = smbclient("put small input/b.tmp; rename input/b.tmp input/b.csv")
        assert done.returncode == 0, done.stdout
    assert published(m) == {"b.xml": [1]}


@pytest.mark.parametrize("signs", ["ASCII", "EBCDIC"])
def test_a_cobol_batch_with_signed_amounts_needs_its_trailer(mount, tmp_path, signs):
    program = tmp_path / "batch"
    built = run(
        need_program("cobc"), "-x", f"-fsign={signs}", "-o", program, PROGRAMS / "batch.cob"
    )
    assert built.returncode == 0, built.stderr
    m = mount(PROGRAMS / "batch.job.xml")

    assert run(program, "short", cwd=m.input).returncode == 0
    row = m.status()["batch.dat"]
    assert (row["state"], m.documents()) == ("failed", {})
    assert row["message"].startswith("batch.dat:")

    assert run(program, cwd=m.input).returncode == 0
    batch = ElementTree.fromstring(m.documents()["batch.xml"])
    assert batch.get("id") == "MAY"
    assert [(payment.get("to"), payment.text) for payment in batch] == [
        ("Acme & Sons", "123.45"),
        ("Bolt", "-0.10"),
        ("Cog", "-99999.99"),
    ]
