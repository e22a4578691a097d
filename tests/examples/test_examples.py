"""Every folder of mount-examples/ gives the same documents through a mount as by convert.

What those documents hold is shown in each folder's README, which tests/docs checks.
"""

import os

import pytest

from harness import EXAMPLES, SEPA_PARAMS, need_program, rowtree, tree, write

NOT_INPUTS = {"job.xml", "README.md", "ubl/customers.csv", "ubl/approve.sh", "sepa/deliver-sftp"}
NOT_INPUTS |= {"copybook/LEDGER.cpy"}
NACHA = ("company=EXAMPLE", "company-id=1000000001", "bank=EXAMPLE BANK", "routing=123456780")
PARAMS = {"sepa": SEPA_PARAMS, "sepa-workbook": SEPA_PARAMS}
PARAMS["nacha"] = [f"--param={setting}" for setting in NACHA]
CLOCK = {"SOURCE_DATE_EPOCH": "1797000000"}


@pytest.mark.parametrize("name", sorted(job.parent.name for job in EXAMPLES.glob("*/job.xml")))
def test_a_mount_gives_what_convert_gives(name, mount, tmp_path):
    folder = EXAMPLES / name
    assert (folder / "README.md").exists()
    inputs = [p for p in sorted(folder.iterdir()) if not {p.name, f"{name}/{p.name}"} & NOT_INPUTS]
    params = PARAMS.get(name, [])
    words = ["convert", folder / "job.xml", *inputs, "-o", "output", *params]
    if ' once="' in (folder / "job.xml").read_text():
        words += ["--store", "keys"]
    done = rowtree(*words, cwd=tmp_path, env=os.environ | CLOCK)
    assert (done.returncode, done.stderr) == (0, b"")

    m = mount(folder / "job.xml", *params, env=CLOCK)
    for path in inputs:
        m.put(path.name, path.read_bytes())
    assert m.documents() == tree(tmp_path / "output") != {}
    assert (m.path / "paths.csv").read_bytes() == done.stdout


def test_the_sitemap_index_encodes_its_paths(tmp_path):
    folder = EXAMPLES / "sitemap"
    data = write(tmp_path / "große Städte.csv", (folder / "cities.csv").read_bytes())
    assert rowtree("convert", folder / "job.xml", data, "-o", "out", cwd=tmp_path).returncode == 0
    index = (tmp_path / "out/große Städte-index.xml").read_text()
    assert "<loc>https://example.org/gro%C3%9Fe%20St%C3%A4dte.xml.gz</loc>" in index


@pytest.mark.parametrize(
    ("good", "bad", "says"),
    [
        ("0000 03", "0000 04", ":3: column IBAN: DE93 1000 0000 0000 0000 04 is not an IBAN"),
        ("89,9", "0", ":3: column Betrag: 0.00 cannot be paid"),
        ("89,9", "-5", ":3: column Betrag: -5.00 cannot be paid"),
        ("89,9", "1.000.000.000", ":3: column Betrag: 1000000000.00 cannot be paid"),
        ("RE-4471", "/4471", ":3: column Referenz: banks refuse /4471"),
        ("RE-4471", "4471/", ":3: column Referenz: banks refuse 4471/"),
        ("RE-4471", "RE_4471", ":3: column Referenz: banks refuse RE_4471"),
    ],
)
def test_sepa_refuses_what_a_bank_would(tmp_path, good, bad, says):
    export = (EXAMPLES / "sepa/zahlungen.csv").read_bytes()
    data = write(tmp_path / "z.csv", export.replace(good.encode(), bad.encode()))
    done = rowtree("check", EXAMPLES / "sepa/job.xml", data, *SEPA_PARAMS)
    assert done.returncode == 1 and says in done.stderr.decode()


def test_sepa_needs_a_sound_account_to_pay_from():
    words = ["check", EXAMPLES / "sepa/job.xml", EXAMPLES / "sepa/zahlungen.csv"]
    others = [param for param in SEPA_PARAMS if "iban=" not in param]
    assert rowtree(*words, *others).returncode == 2
    done = rowtree(*words, *others, "--param=iban=DE50100000000000000002")
    assert done.returncode == 1 and b"the parameter iban" in done.stderr


RULES = """<stylesheet xmlns="http://www.w3.org/1999/XSL/Transform" version="2.0"
    xmlns:svrl="http://purl.oclc.org/dsdl/svrl">
  <template match="/">
    <svrl:schematron-output>
      <for-each select="//*:PayableAmount">
        <svrl:fired-rule/>
        <svrl:failed-assert flag="warning"><svrl:text>a remark</svrl:text></svrl:failed-assert>
        <if test="number(.) gt LIMIT">
          <svrl:failed-assert flag="fatal"><svrl:text>too dear</svrl:text></svrl:failed-assert>
        </if>
      </for-each>
    </svrl:schematron-output>
  </template>
</stylesheet>"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "says"),
    [
        (RULES.replace("LIMIT", "1000"), ""),
        (RULES.replace("LIMIT", "150"), "(exit status 1): invoice-R-502.xml: too dear\n"),
        (RULES.replace("LIMIT", "1").replace("Payable", "No"), "no rule applies to it\n"),
    ],
    ids=["approved", "fatal", "other rules"],
)
def test_saxon_approves_the_invoices(tmp_path, rules, says):
    need_program("java")
    folder = EXAMPLES / "ubl"
    command = f'{folder}/approve.sh {write(tmp_path / "rules.xslt", rules)} "$@"'
    inputs = [folder / name for name in ("job.xml", "invoices.csv", "items.csv")]
    places = ["--store", tmp_path / "store", "-o", tmp_path / "out"]
    done = rowtree("convert", *inputs, *places, "--approve", command)
    assert done.stderr.decode().endswith(says)
    assert (done.returncode, len(tree(tmp_path / "out"))) == ((1, 0) if says else (0, 2))
