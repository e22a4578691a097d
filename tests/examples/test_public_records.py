"""Real mainframe extracts and NACHA files."""

import csv
import re

import pytest

from harness import convert, public_data, table

ROWS = {  # the expected file: the alternative that it holds, and how that is told
    "CLIENT.CLIENT-HEADER": ("CLIENT-HEADER", "[CLIENT-TYPE] = 0"),
    "CLIENT.CLIENT-MAIN": ("CLIENT-MAIN", "[CLIENT-TYPE] = 1"),
    "CLIENT.CLIENT-ADDRESS": ("CLIENT-ADDRESS", "[CLIENT-TYPE] = 2"),
    "test16.COMPANY": ("COMPANY", "[SEGMENT-ID] = 'C'"),
    "test16.PERSON": ("PERSON", "[SEGMENT-ID] = 'P'"),
    "test16.PO-BOX": ("PO-BOX", "[SEGMENT-ID] = 'B'"),
}


def extracts():
    return table(public_data("cobol/index.csv").read_bytes())


def attributes(entry):
    newline = entry["framing"].replace("fixed", "none")
    copybook = public_data("cobol") / entry["copybook"]
    return (
        f'format="fixed" copybook="{copybook}" encoding="{entry["encoding"]}" newline="{newline}"'
    )


def test_every_extract_gives_its_rows(tmp_path):
    assert len(extracts()) == 9
    for entry in extracts():
        header, expected = public_data(f"cobol/{entry['expected']}").read_text().split("\n", 1)
        name = entry["expected"].removesuffix(".expected.csv")
        where = kinds = fields = ""
        if name in ROWS:
            item, when = ROWS[name]
            where = f'where="{when}"'
            columns = header.replace(",ADDRESS", f",{item}.ADDRESS").split(",")
            fields = "".join(f'<field name="{column}"/>' for column in columns)
            siblings = (kind for other, kind in ROWS.items() if other[:6] == name[:6])
            kinds = "".join(f'<record item="{i}" when="{w}" row="true"/>' for i, w in siblings)
        for children in {kinds, ""}:
            job = f"""<job version="1"><input {attributes(entry)} {where}>{children}</input>
                <output format="csv" formulas="keep">{fields}</output></job>"""
            done = convert(tmp_path, job, public_data(f"cobol/{entry['data']}").read_bytes())
            names, found = done.text.split("\n", 1)
            assert list(csv.reader(found.splitlines())) == list(csv.reader(expected.splitlines()))
            assert done.status == 0 and (fields or names == header)


def test_an_extract_is_written_again_from_its_rows(tmp_path):
    (entry,) = (entry for entry in extracts() if "DALYTRAN" in entry["data"])
    job = f'<job version="1"><input/><output {attributes(entry)}/></job>'
    done = convert(tmp_path, job, public_data(f"cobol/{entry['expected']}").read_bytes())
    assert list(done.documents.values()) == [public_data(f"cobol/{entry['data']}").read_bytes()]


# An entry is a row, and so is an addenda record. No count, hash or total is among their columns.
FILES = ["ccd-debit", "flattenBatchesOneBatchHeader", "two-micro-deposits"]
COLUMNS = "FILE CLASS COMPANY ID TERMS ORIGIN NUMBER CODE BANK ACCOUNT AMOUNT PAYEE NOTE"
TOTALS = """<total name="HASH" sql="sum(BANK) % 10000000000" type="integer"/>
    <total name="DEBITS" sql="sum(AMOUNT) FILTER (WHERE CODE % 10 >= 5)"/>
    <total name="CREDITS" sql="sum(AMOUNT) FILTER (WHERE CODE % 10 &lt; 5)"/>
    <total name="BATCHES" sql="count(DISTINCT NUMBER)" type="integer"/>"""
ZEROS = 'pad="0" align="right"'
READING = f"""<job version="1">
  <input format="fixed" block-fill="9" trim="false">
    <column name="NUMBER" sql="BATCH"/>
    <record tag="1"><column name="FILE" size="93"/></record>
    <record tag="5">
      <column name="CLASS" size="3"/><column name="COMPANY" size="36"/><column name="ID" size="10"/>
      <column name="TERMS" size="29"/><column name="ORIGIN" size="8"/>
      <column name="BATCH" size="7"/>
    </record>
    <record tag="6" row="true">
      <column name="CODE" size="2"/><column name="BANK" size="8"/><column name="ACCOUNT" size="18"/>
      <column name="AMOUNT" size="10" implied-scale="2"/><column name="PAYEE" size="55"/>
    </record>
    <record tag="7" row="true"><column name="NOTE" size="93"/></record>
    <record tag="8">
      <column name="8 class" size="3"/>
      <column name="8 count" size="6" equals="{{count()}}"/>
      <column name="8 hash" size="10" equals="{{HASH}}"/>
      <column name="8 debits" size="12" implied-scale="2" equals="{{DEBITS}}"/>
      <column name="8 credits" size="12" implied-scale="2" equals="{{CREDITS}}"/>
      <column name="8 rest" size="50"/>
    </record>
    <record tag="9">
      <column name="9 batches" size="6" equals="{{BATCHES}}"/>
      <column name="9 blocks" size="6"/>
      <column name="9 count" size="8" equals="{{count()}}"/>
      <column name="9 hash" size="10" equals="{{HASH}}"/>
      <column name="9 debits" size="12" implied-scale="2" equals="{{DEBITS}}"/>
      <column name="9 credits" size="12" implied-scale="2" equals="{{CREDITS}}"/>
    </record>
  </input>
  <output format="csv" formulas="keep">
    {TOTALS}{"".join(f'<field name="{name}"/>' for name in COLUMNS.split())}
  </output>
</job>"""
SUMS = f"""<field size="10" name="HASH" {ZEROS}/>
    <field size="12" name="DEBITS" implied-scale="2" {ZEROS}/>
    <field size="12" name="CREDITS" implied-scale="2" {ZEROS}/>"""
WRITING = f"""<job version="1">
  <input/>
  <output format="fixed" length="94" block="10" block-fill="9">{TOTALS}
    <line><field size="94" value="1{{FILE}}"/></line>
    <repeat each="NUMBER">
      <line>
        <field size="4" value="5{{CLASS}}"/><field size="36" name="COMPANY"/>
        <field size="10" name="ID"/><field size="29" name="TERMS"/><field size="8" name="ORIGIN"/>
        <field size="7" value="{{position()}}" {ZEROS}/>
      </line>
      <repeat each="">
        <line if="CODE">
          <field size="29" value="6{{CODE}}{{BANK}}{{ACCOUNT}}"/>
          <field size="10" name="AMOUNT" implied-scale="2" {ZEROS}/><field size="55" name="PAYEE"/>
        </line>
        <line if="NOTE"><field size="94" value="7{{NOTE}}"/></line>
      </repeat>
      <line>
        <field size="4" value="8{{CLASS}}"/><field size="6" value="{{count()}}" {ZEROS}/>{SUMS}
        <field size="35" name="ID"/><field size="8" name="ORIGIN"/>
        <field size="7" value="{{position()}}" {ZEROS}/>
      </line>
    </repeat>
    <line>
      <field size="1" value="9"/><field size="6" name="BATCHES" {ZEROS}/>
      <field size="6" value="{{blocks()}}" {ZEROS}/><field size="8" value="{{count()}}" {ZEROS}/>
      {SUMS}
    </line>
  </output>
</job>"""


@pytest.mark.parametrize("name", FILES)
def test_a_nacha_file_is_read_and_written_again(tmp_path, name):
    original = public_data(f"nacha/{name}.ach").read_text()
    rows = convert(tmp_path, READING, original).text
    assert convert(tmp_path, WRITING, rows).text == original.removesuffix("\n") + "\n"


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda entry: "", "8 count"),
        (lambda entry: entry[:3] + "0" + entry[4:], "8 hash"),
        (lambda entry: entry[:29] + "1" + entry[30:], "8 (debits|credits)"),
    ],
    ids=["lost", "bank", "amount"],
)
def test_its_control_totals_tell_a_changed_entry(tmp_path, name, change, says):
    lines = public_data(f"nacha/{name}.ach").read_text().splitlines(keepends=True)
    lines[2] = change(lines[2])
    done = convert(tmp_path, READING, "".join(lines))
    assert done.status == 1 and re.search(f"column {says}: the control total is", done.messages)
