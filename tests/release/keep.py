"""Records what a release promises, for test_release.py: python3 -m release.keep CHECKOUT

Run it in tests/. CHECKOUT is the release's tree, built in build/.
"""

import contextlib
import gzip
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import run, tree, write
from mounting import Mount

RELEASES = Path(__file__).parent
CLOCK = {"SOURCE_DATE_EPOCH": "1797000000"}
DEBTOR = ["debtor=Beispiel Werkstatt GmbH", "iban=DE50100000000000000001", "bic=TESTDEFFXXX"]
COMPANY = ["company=TOOLS", "company-id=1000000001", "bank=BANK", "routing=123456780"]


def params(settings):
    return [f"--param={setting}" for setting in settings]


# How an example is run, where its files alone will not do. A release keeps these in words.json.
WORDS = {
    "copybook": ["ledger.dat"],
    "iati": ["activities=main.csv", "transactions=transactions.csv"],
    "nacha": ["payroll.csv", "--store=store", *params(COMPANY)],
    "sepa": ["zahlungen.csv", "--store=store", *params(DEBTOR)],
    "sepa-workbook": ["payments.xlsx", "--store=store", *params(DEBTOR)],
    "sitemap": ["cities.csv", "--param=rows=2"],
    "ubl": ["invoices.csv", "items.csv", "--store=store"],
}


def results(program, example, scratch, words_by_example):
    """All that converting an example gives, by file name. How zlib packs is no promise of ours."""
    shutil.copytree(example, scratch)
    inputs = sorted(set(os.listdir(example)) - {"job.xml", "README.md"})
    words = ["convert", "job.xml", *words_by_example.get(example.name, inputs), "-o", "out"]
    done = run(program, *words, cwd=scratch, env=os.environ | CLOCK)
    assert done.returncode == 0, done.stderr.decode()
    made = tree(scratch / "out").items()
    documents = {name: gzip.decompress(b) if name.endswith(".gz") else b for name, b in made}
    return documents | {"paths.csv": done.stdout}


def flags(program):
    """Each command's flags, with = after one that takes a value."""

    def help_of(*command):
        return run(program, *command, "--help", text=True, check=True).stdout

    def flags_in(text):
        lines = re.findall(r"^  (?:(-\w), )?(--[\w-]+=?)", text, re.M)
        return sorted({flag for line in lines for flag in line if flag})

    commands = re.findall(r"^  ([a-z]+)  +[A-Z]", help_of(), re.M)
    return {"": flags_in(help_of())} | {name: flags_in(help_of(name)) for name in commands}


def fill_store(program, example, folder):
    """An outbox that has two documents of the payments example, of which one was taken."""
    payments = (example / "zahlungen.csv").read_bytes()
    m = Mount(folder, example / "job.xml", *params(DEBTOR), command=(program,), env=CLOCK)
    with contextlib.closing(m.start()):
        m.put("taken.csv", payments)
        m.put("waiting.csv", payments.replace(b"RE-4471", b"RE-4472"))
        (m.output / "taken.xml").unlink()
        return m.documents()


def main(checkout):
    program = checkout / "build/fs/rowtree"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        kept = shutil.copytree(checkout / "mount-examples", scratch / "kept/examples").parent
        for job in kept.glob("examples/*/job.xml"):
            example = job.parent
            for file, content in results(program, example, scratch / example.name, WORDS).items():
                write(kept / "results" / example.name / file, content)
        write(kept / "words.json", json.dumps(WORDS, indent=1))
        write(kept / "flags.json", json.dumps(flags(program), indent=1))
        for file in ("engine/rowtree.h", "engine/job/rowtree-job.xsd"):
            shutil.copy(checkout / file, kept)
        for file, content in fill_store(program, kept / "examples/sepa", scratch / "m").items():
            write(kept / "output" / file, content)
        shutil.copytree(scratch / "m/store", kept / "store")
        version = run(program, "--version", text=True).stdout.split()[-1]
        print(shutil.make_archive(RELEASES / version, "gztar", kept))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
