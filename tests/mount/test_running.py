"""Mounting and unmounting, the store, a changed job, and other users."""

import errno
import os
import signal

import pytest

from harness import ROWTREE, rowtree, run, tree, write
from mount.faults import slow_run
from mount.ledger import (
    csv,
    delivered,
    either_previous,
    fails_with,
    job,
    need_root,
    published,
    rows,
    version,
    writer,
)
from mounting import eventually, is_mounted

NOBODY = 65534


def refused(m):
    """The message with which this mount does not start."""
    done = rowtree("mount", "-f", m.job, m.path, "--store", m.store, timeout=30)
    assert done.returncode in (1, 2)
    return done.stderr.decode()


def test_a_background_mount_answers_at_once_and_has_a_store_of_its_own(mount, tmp_path):
    one, other = mount(job(), start=False), mount(job(), start=False)
    env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
    for m, n, expected in [(one, 1, [1]), (other, 2, [2]), (one, 3, [1, 3])]:
        done = rowtree("mount", "job.xml", "mnt", cwd=m.folder, env=env)
        assert done.returncode == 0, done.stderr
        m.put(f"{n}.csv", csv(n))
        assert delivered(m) == expected
        assert rowtree("unmount", "mnt", cwd=m.folder).returncode == 0
        assert not is_mounted(m.path) and os.listdir(m.path) == []
    assert len(list(tmp_path.glob("state/rowtree/*/input"))) == 2


def test_a_bad_job_mounts_nothing(mount):
    m = mount(job('colour="red"'), start=False)
    done = rowtree("mount", m.job, m.path, "--store", m.store)
    assert done.returncode == 2 and b"job.xml:2: " in done.stderr
    assert not is_mounted(m.path)


def test_parameters_reach_the_job(mount):
    declared = job(writing='pattern="{$to}.xml"').replace("<input", '<param name="to"/><input')
    m = mount(declared, "--param", "to=bank")
    m.put("a.csv", csv(1))
    assert published(m) == {"bank.xml": [1]}


def test_a_mount_point_that_is_not_empty_is_refused(mount):
    m = mount(job(), start=False)
    write(m.path / "mine.txt", "mine")
    assert "empty" in refused(m)
    assert tree(m.path) == {"mine.txt": b"mine"}


def test_a_mount_point_in_use_is_refused(mount):
    first, second = mount(job()), mount(job(), start=False)
    second.path = first.path
    assert "mounted" in refused(second)
    first.put("a.csv", csv(1))
    assert delivered(first) == [1]
    first.stop()


def test_one_daemon_uses_a_store_at_a_time(mount):
    first, second = mount(job()), mount(job(), start=False)
    first.put("a.csv", csv(1))
    second.store = first.store
    assert str(first.store) in refused(second)
    first.stop()
    assert delivered(second.start()) == [1]


def test_a_store_that_has_lost_its_catalogue_is_refused(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    m.stop()
    (m.store / "catalogue.db").unlink()
    for _ in range(2):
        assert not m.launch() and "catalogue.db is missing" in m.log


def test_a_dead_daemon_leaves_writers_an_error(mount):
    m = mount(job())
    m.put("a.csv", csv(1))
    assert delivered(m) == [1]
    m.kill()
    for name in ("a.csv", "b.csv"):
        with fails_with(errno.ENOTCONN):
            (m.input / name).write_text(csv(2))
    assert rowtree("status", m.path).returncode == 1
    assert tree(m.store / "input") == {"a.csv": csv(1).encode()}
    m.start().stop()
    assert not is_mounted(m.path) and os.listdir(m.path) == []


def test_unmount_clears_a_dead_mount(mount):
    m = mount(job())
    m.kill()
    assert rowtree("unmount", m.path).returncode == 0
    assert not is_mounted(m.path)


def test_a_mount_with_an_open_file_stays(mount):
    m = mount(job())
    with writer(m.input / "a.csv", csv(1)):
        assert rowtree("unmount", m.path).returncode == 1
    assert delivered(m) == [1]


def test_a_forced_unmount_does_not_publish_an_open_file(mount):
    need_root()
    m = mount(job())
    with writer(m.input / "a.csv", csv(1)):
        run("umount", "--force", m.path)
        assert m.wait() == 0
    m.start()
    assert (m.state("a.csv"), m.documents()) == ("interrupted", {})


@pytest.mark.parametrize("command", ["status", "unmount"])
def test_a_plain_folder_is_no_mount(tmp_path, command):
    done = rowtree(command, tmp_path)
    assert done.returncode in (1, 2) and str(tmp_path) in done.stderr.decode()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_unmounts_and_loses_no_run(mount, number):
    m = mount(job())
    m.put("a.csv", csv(*range(20_000)))
    m.daemon.send_signal(number)
    assert m.wait() == 0 and not is_mounted(m.path)
    assert len(delivered(m.start())) == 20_000


def test_a_run_cut_short_by_a_crash_is_done_again(mount):
    m = mount(job(), start=False)
    with slow_run(m, csv(1)):
        os.statvfs(m.path)  # answered after the file's release
        m.kill()
    m.start()
    assert delivered(m) == [1]


def by_signal(m):
    m.daemon.send_signal(signal.SIGHUP)
    eventually(lambda: (m.path / "job.xml").read_bytes() == m.job.read_bytes())


def by_remount(m):
    m.restart()


@pytest.mark.parametrize("apply", [by_signal, by_remount])
@either_previous
def test_a_changed_job_applies_to_later_runs_only(mount, apply, previous):
    m = mount(job(writing=previous))
    m.put("a.csv", csv(1))
    m.put("taken.csv", csv(2))
    (m.output / "taken.xml").unlink()
    before = m.documents(), version(m.output / "a.xml")[1]
    write(m.job, job(writing=f'mode="row" {previous}').replace("/ledger/", "/journal/"))
    apply(m)
    assert (m.documents(), version(m.output / "a.xml")[1]) == before
    m.put("b.csv", csv(3))
    assert b"<journal>" in m.documents()["b.xml"]
    m.append("taken.csv", rows(4, 5))
    m.append("a.csv", rows(6))
    assert delivered(m) == [1, 3, 4, 5, 6]


def test_a_bad_job_on_sighup_is_logged_and_the_old_one_stays(mount):
    m = mount(job())
    write(m.job, job('colour="red"'))
    m.daemon.send_signal(signal.SIGHUP)
    eventually(lambda: "job.xml:2: " in m.log)
    m.put("a.csv", csv(1))
    assert ((m.path / "job.xml").read_text(), delivered(m)) == (job(), [1])


def test_the_log_level_sets_how_much_is_said(mount):
    mounts = [mount(job(), "--log-level", level) for level in ("error", "info")]
    for m in mounts:
        m.put("a.csv", csv(1))
        m.stop()
    assert ["a.csv" in m.log for m in mounts] == [False, True]


def can(m, script, user=NOBODY):
    """Whether another user's script succeeds. It starts beside the mount point."""
    identity = {"user": user, "group": user, "extra_groups": []}
    return run("dash", "-ec", script, cwd=m.folder, umask=0o022, **identity).returncode == 0


@pytest.fixture
def shared(mount):
    """shared(options) gives a mount that root has written a.csv to."""
    need_root()

    def make(*words, **options):
        m = mount(job(), *words, **options)
        m.folder.chmod(0o755)
        m.put("a.csv", csv(1))
        (m.input / "a.csv").chmod(0o644)
        assert can(m, "ls .")
        return m

    return make


SEND = f"printf '{csv(2)}' > mnt/input/b.csv"
READING = ["ls mnt/input", "cat mnt/output/a.xml", "cat mnt/status.csv", "cat mnt/input/a.csv"]
CHANGING = [SEND, "rm -f mnt/output/a.xml", "echo >> mnt/input/a.csv", "chmod 666 mnt/input/a.csv"]


def test_another_user_is_shut_out(shared):
    m = shared()
    assert [script for script in READING + CHANGING if can(m, script)] == []


def test_allow_other_gives_just_what_the_modes_allow(shared):
    m = shared("-o", "allow_other,umask=022")
    assert [script for script in READING + CHANGING if can(m, script)] == READING
    assert not can(m, "ls store/input")
    (m.input / "a.csv").chmod(0o600)
    assert not can(m, "cat mnt/input/a.csv")


def test_files_belong_to_their_creator(shared):
    m = shared("-o", "allow_other,umask=0")
    assert can(m, f"{SEND}; mkdir mnt/input/mine")
    m.restart()
    for name in ("b.csv", "mine"):
        assert ((m.input / name).stat().st_uid, (m.input / name).stat().st_gid) == (NOBODY, NOBODY)
    assert not can(m, "echo >> mnt/input/b.csv", user=NOBODY - 1)
    assert delivered(m) == [1, 2]


# None of these closes its file. A process that exits kills its other threads, as a signal would.
THREADS = """import os, threading
for _ in range(8): threading.Thread(target=threading.Event().wait).start()
"""
ENDINGS = {
    "exit 0": "done",
    "kill -KILL $$": "interrupted",
    "kill -TERM $$": "interrupted",
    f"exec /usr/bin/python3 -c '{THREADS}os._exit(0)'": "done",
    f"exec /usr/bin/python3 -c '{THREADS}os.kill(os.getpid(), 15)'": "interrupted",
}


@pytest.mark.parametrize("capability", ["+sys_ptrace", "-sys_ptrace"])
def test_another_user_s_killed_writer_is_noticed(shared, capability):
    """Without that capability, the daemon sees other users as one that is not root's does."""
    command = ("setpriv", f"--bounding-set={capability}", ROWTREE)
    m = shared("-o", "allow_other,umask=0", command=command)
    for ending, state in ENDINGS.items():
        can(m, f"exec 3> mnt/input/b.csv; printf '{csv(2)}' >&3; {ending}")
        assert m.state("b.csv") == state, ending


def test_uid_gid_and_umask_set_owners_and_modes(shared):
    m = shared("-o", f"allow_other,uid={NOBODY},gid={NOBODY},umask=027")
    seen = [(m.path / name).stat() for name in ("input", "output", "output/a.xml")]
    assert [(s.st_uid, s.st_gid, s.st_mode & 0o777) for s in seen] == [
        (NOBODY, NOBODY, mode) for mode in (0o750, 0o750, 0o640)
    ]
    assert not can(m, "cat mnt/output/a.xml", user=NOBODY - 1)
    assert can(m, f"{SEND}; cat mnt/output/a.xml; rm mnt/output/a.xml")
    assert delivered(m) == [2]


def test_an_unknown_option_is_refused(mount):
    m = mount(job(), "-o", "colour=red", start=False)
    assert not m.launch() and "colour" in m.log
