"""What a release gave its users is still there. 1.0.0.tar.gz is of the commit 76b4bf1."""

import json
import re
import shutil
import tarfile
import xml.etree.ElementTree as ET

import pytest

from harness import BUILD, PROJECT, ROWTREE, need_program, run, tree, write
from release.keep import CLOCK, RELEASES, flags, results


@pytest.fixture(scope="module", params=sorted(RELEASES.glob("*.tar.gz")), ids=lambda p: p.name)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as files:
        files.extractall(folder)
    return folder


def test_its_examples_give_the_same_bytes(release, tmp_path):
    names = sorted(folder.name for folder in (release / "results").iterdir())
    assert len(names) >= 10
    words = json.loads((release / "words.json").read_text())
    for name in names:
        made = results(ROWTREE, release / "examples" / name, tmp_path / name, words)
        assert made == tree(release / "results" / name), name


def test_its_commands_and_flags_are_there(release):
    def pairs(by_command):
        return {(command, flag) for command, own in by_command.items() for flag in own}

    then = pairs(json.loads((release / "flags.json").read_text()))
    assert ("convert", "--output=") in then
    assert then - pairs(flags(ROWTREE)) == set()


def words_of(schema):
    kinds = "element", "attribute", "enumeration"
    found = ((node.tag.partition("}")[2], node) for node in ET.parse(schema).iter())
    return {(kind, node.get("name", node.get("value"))) for kind, node in found if kind in kinds}


def test_the_words_of_its_jobs_are_there(release):
    then = words_of(release / "rowtree-job.xsd")
    assert ("attribute", "on-error") in then
    assert then - words_of(PROJECT / "engine/job/rowtree-job.xsd") == set()


def header_of(release):
    return re.sub(r"/\*.*?\*/", "", (release / "rowtree.h").read_text(), flags=re.S)


def compile_with(header, source, folder):
    glib = run("pkg-config", "--cflags", "glib-2.0", text=True).stdout.split()
    words = ["-include", header, write(folder / "a.c", source), "-o", folder / "a", *glib]
    done = run(need_program("cc"), "-O1", *words, text=True)
    assert done.returncode == 0, done.stderr
    return folder / "a"


def test_its_functions_are_exported_with_the_same_types(release, tmp_path):
    declarations = re.findall(r"^(\w[\w *]+?\b(rt_\w+)\([^;]*\);)", header_of(release), re.M)
    names = {name for _, name in declarations}
    assert names == set(re.findall(r"\b(rt_\w+)\(", header_of(release))) > {"rt_run_feed"}
    symbols = run("nm", "-D", "--defined-only", BUILD / "engine/librowtree.so.1", text=True)
    assert names - set(symbols.stdout.split()) == set()
    # To declare a function again with other types is an error.
    source = "\n".join(text for text, _ in declarations) + "\nint main(void) {}\n"
    compile_with(PROJECT / "engine/rowtree.h", source, tmp_path)


def test_its_structures_have_only_grown_at_their_ends(release, tmp_path):
    lines = ['printf("%d %d\\n", RT_ERROR_JOB, RT_ERROR_DATA);']
    for tag, body, alias in re.findall(
        r"struct (\w*) ?\{(.*?)\} ?(\w*);", header_of(release), re.S
    ):
        for pointer, plain in re.findall(r"\(\*(\w+)\)\(|(\w+);", body):
            kind, member = alias or tag, pointer or plain
            place = f"offsetof({kind}, {member}), sizeof((({kind} *)0)->{member})"
            lines.append(f'printf("{kind}.{member} %zu %zu\\n", {place});')
    source = "int main(void) {\n" + "\n".join(lines) + "\n}\n"
    then, now = (
        run(compile_with(header, source, tmp_path), text=True).stdout
        for header in (release / "rowtree.h", PROJECT / "engine/rowtree.h")
    )
    assert "RtSink.reopen" in then and "RtReport.warnings" in then
    assert now == then


def test_its_store_opens_and_sends_nothing_again(release, mount):
    example = release / "examples/sepa"
    words = json.loads((release / "words.json").read_text()).get("sepa", [])
    settings = [word for word in words if word.startswith("--param")]
    m = mount(example / "job.xml", *settings, start=False, env=CLOCK)
    shutil.copytree(release / "store", m.store)
    m.start()
    waiting = tree(release / "output")
    assert m.documents() == waiting != {}
    assert tree(m.input) == tree(release / "store/input")
    payments = (example / "zahlungen.csv").read_bytes()
    m.put("taken.csv", payments)
    state = "done" if " once=" in (example / "job.xml").read_text() else "duplicate"
    assert (m.state("taken.csv"), m.documents()) == (state, waiting)
    m.put("new.csv", payments.replace(b"RE-4471", b"RE-4473"))
    assert m.documents().keys() == waiting.keys() | {"new.xml"}
