"""What meson install gives, used from where it lands."""

import json
import os
import re
import shlex

import pytest

from harness import BUILD, EXAMPLES, PROJECT, SANITIZED, need_fuse, need_program, run, skip, write

JOB, ROWS = EXAMPLES / "repetition/job.xml", EXAMPLES / "repetition/customers.csv"


def output(*words, **options):
    done = run(*words, **options)
    assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
    return done.stdout.decode()


class Installed:
    def __init__(self, root):
        output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
        value = {option["name"]: option["value"] for option in options}
        self.root = root
        self.prefix = root / value["prefix"].lstrip("/")
        self.libraries = self.prefix / value["libdir"]
        self.env = os.environ | {"PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        self.document = output(self.prefix / "bin/rowtree", "convert", JOB, ROWS)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("destdir"))


@pytest.mark.parametrize("page", ["man1/rowtree.1", "man5/rowtree-job.5", "man1/rowtree-spark.1"])
def test_man_pages(installed, page):
    need_program("scdoc")
    name, section = page[5:].split(".")
    assert f'.TH "{name}" "{section}"' in (installed.prefix / "share/man" / page).read_text()


def test_an_example_runs_and_fits_the_schema(installed):
    example = installed.prefix / "share/doc/rowtree/examples/repetition"
    words = ["rowtree", "convert", "job.xml", "customers.csv"]
    assert "<city>Malmö</city>" in output(*words, cwd=example, env=installed.env)
    schema = installed.prefix / "share/rowtree/rowtree-job.xsd"
    output(need_program("xmllint"), "--noout", "--schema", schema, example / "job.xml")


def test_the_spark_driver_has_its_helper_beside_it(installed):
    driver = installed.root / os.readlink(installed.prefix / "bin/rowtree-spark").lstrip("/")
    assert os.access(driver, os.X_OK)
    assert driver.with_name("spark_tasks.py").exists()
    facts = output(driver.with_name("rowtree-keys"), "describe", JOB).partition("\0")[0]
    assert json.loads(facts)["grouped"]


def test_the_library_exports_just_its_header(installed):
    library = installed.libraries / "librowtree.so.1"
    assert "soname: [librowtree.so.1]" in output("readelf", "-d", library)
    header = (installed.prefix / "include/rowtree.h").read_text()
    declared = re.findall(r"^\w[\w *]*[ *](rt_\w+)\(", header, re.MULTILINE)
    exported = output("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    assert sorted(exported) == sorted(declared)


def test_the_c_program_in_the_manual_converts_a_file(installed, tmp_path):
    manual = (PROJECT / "docs/install.md").read_text()
    (source,) = re.findall(r"^```c\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert len(source.splitlines()) <= 20
    env = os.environ | {
        "PKG_CONFIG_PATH": str(installed.libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(installed.libraries),
    }
    # pkg-config would move GLib too, if it were told of a new prefix for all.
    pc = installed.libraries / "pkgconfig/rowtree.pc"
    pc.write_text(pc.read_text().replace("prefix=/", f"prefix={installed.root}/", 1))
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "rowtree", env=env))
    flags += ["-Wall", "-Werror"] + ["-fsanitize=address,undefined"] * SANITIZED
    program = tmp_path / "convert"
    output("cc", write(tmp_path / "convert.c", source), "-o", program, *flags)

    output(program, JOB, ROWS, tmp_path / "out", env=env)
    assert (tmp_path / "out/customers.xml").read_text() == installed.document
    failed = run(program, JOB, write(tmp_path / "bad.csv", "A\n1\n"), tmp_path / "out", env=env)
    assert (failed.returncode, failed.stderr[:8]) == (1, b"bad.csv:")


def test_systemd_accepts_the_unit(installed, tmp_path):
    unit = (installed.prefix / "lib/systemd/system/rowtree@.service").read_text()
    moved = re.sub(r"(ExecStart|ExecReload)=/", rf"\1={installed.root}/", unit)
    path = write(tmp_path / "rowtree@acme.service", moved)
    done = run(need_program("systemd-analyze"), "verify", "--man=no", path)
    assert (done.returncode, b"rowtree@" in done.stderr) == (0, False), done.stderr.decode()


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("rowtree c", ["convert", "check"]),
        ("rowtree --v", ["--version"]),
        ("rowtree convert job.xml --re", ["--rejects", "--reverse"]),
        ("rowtree convert --o", ["--output"]),
        ("rowtree mount --st", ["--store"]),
        ("rowtree convert jo", []),
    ],
)
def test_completion(installed, line, choices):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _rowtree "$1" "${!#}"; echo "${COMPREPLY[@]}" """
    file = installed.prefix / "share/bash-completion/completions/rowtree"
    assert output("bash", "-c", script, file, *line.split(), env=installed.env).split() == choices


def as_administrator(installed, folder, script):
    """Runs a script in namespaces of its own, which take its mounts and daemons with them."""
    need_fuse()
    if os.geteuid() != 0:
        skip("only root may mount from an fstab file")
    (folder / "mnt").mkdir()
    # The namespace's copies of other tests' mounts would keep their daemons from ending.
    script = "umount --all --lazy --no-canonicalize --types fuse.rowtree || true" + script
    private = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = ["timeout", "-s", "KILL", "100", *private, "bash", "-ec", script, "script", ROWS]
    return output(*command, cwd=folder, env=installed.env)


def test_fstab_mounts_and_umount_loses_no_run(installed, tmp_path):
    options = f"defaults,nofail,x-systemd.device-timeout=1,allow_other,store={tmp_path}/store"
    write(tmp_path / "fstab", f"{JOB} {tmp_path}/mnt fuse.rowtree {options} 0 0\n")
    # mount(8) gives its helpers no PATH, so they look only in the shell's usual places.
    script = f"""
        mount --bind "{installed.prefix}/bin" /usr/local/bin
        for round in $(seq 20); do
            mount -a -T fstab
            cp "$1" "mnt/input/$round.csv"
            umount mnt
        done
        mount -a -T fstab
        mount -a -T fstab
        cat mnt/output/*
        umount mnt
        ls mnt"""
    assert as_administrator(installed, tmp_path, script) == installed.document * 20


def test_the_units_signals_reload_and_stop(installed, tmp_path):
    write(tmp_path / "job.xml", JOB.read_text())
    script = """
        rowtree mount job.xml mnt --store store
        echo '<!-- new -->' >>job.xml
        daemon=$(pidof rowtree)
        kill -HUP "$daemon"
        until cmp -s job.xml mnt/job.xml; do sleep 0.05; done
        cp "$1" mnt/input/
        kill -TERM "$daemon"
        while kill -0 "$daemon" 2>/dev/null; do sleep 0.05; done
        ls mnt
        rowtree mount job.xml mnt --store store
        cat mnt/output/*
        rowtree unmount mnt"""
    assert as_administrator(installed, tmp_path, script) == installed.document
