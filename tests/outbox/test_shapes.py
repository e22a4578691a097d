"""Whatever the job's shape and the rows' faults, the store's keys are those of the documents."""

import random
import re
from collections import Counter

import pytest

from harness import rowtree, tree, write
from mount.ledger import count
from outbox.orders import number_of

ROW = '<row rt:each="" tag="{TAG}" amount="{AMOUNT}"/>'
CHILD = ROW.replace("rt:each", 'rt:from="lines" rt:each')
SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema">
  <element name="batch"><complexType><sequence>
    <element name="row" maxOccurs="unbounded"><complexType>
      <attribute name="tag"/><attribute name="amount" type="positiveInteger"/>
    </complexType></element>
  </sequence></complexType></element>
</schema>"""
CHECK = '<check sql="min(AMOUNT) > 0">no credits</check>'
BY_KEY = 'pattern="{sequence()}.{KEY}"'


def template(inner, root=""):
    return f'<template xmlns:rt="urn:rowtree:template"><batch {root}>{inner}</batch></template>'


# The attributes of <output>, and its content.
SHAPES = {
    "plain": ("", template(ROW)),
    "cut by rows": ('max-rows="4"', template(ROW)),
    "cut by bytes": ('max-bytes="300"', template(ROW)),
    "totals": ('max-rows="4"', template(ROW, 'sum="{sum(AMOUNT)}"')),
    "checked total": ('max-rows="4"', CHECK + template(ROW)),
    "schema": ('max-rows="4" schema="batch.xsd"', template(ROW)),
    "sorted": ('max-rows="4"', template(ROW.replace("tag=", 'rt:order="DAY" tag='))),
    "grouped": ('max-rows="30"', template(f'<day rt:each="DAY" sum="{{sum(AMOUNT)}}">{ROW}</day>')),
    "two branches": ("", template(f'<day rt:each="DAY" on="{{DAY}}"/>{ROW}')),
    "for each day": ('pattern="{sequence()}.{DAY}"', template(ROW)),
    "for each key": (BY_KEY, CHECK + template(ROW)),
    "csv": ('format="csv" max-rows="4"', '<field name="TAG"/><field name="AMOUNT"/>'),
    "joined": ('max-rows="2"', template(f'<unit rt:each="" key="{{KEY}}">{CHILD}</unit>')),
    "joined, for each key": (BY_KEY, template(CHILD, 'sum="{sum(lines.AMOUNT)}"')),
}
FLAWS = [
    lambda row: [[*row[:4], "1O"]],
    lambda row: [[*row[:4], "-5"]],
    lambda row: [[*row[:3], "\x01", row[4]]],
    lambda row: [[*row, "more"]],
    lambda row: [row[:4]],
    lambda row: [row, row],
    lambda row: [[row[0], "", *row[2:]]],
    lambda row: [[row[0], "x", *row[2:]]],
]


def job(shape, several):
    attributes, content = SHAPES[shape]
    if "pattern" not in attributes:
        attributes += ' pattern="{sequence()}"'
    key, amount = (f'<column name="{name}" type="integer"/>' for name in ("KEY", "AMOUNT"))
    unique = 'unique="KEY, LINE"' if several else ""
    inputs = f'<input on-error="reject" {unique}>{key}{amount}</input>'
    if shape.startswith("joined"):
        inputs = f"""<input name="heads" on-error="reject">{key}</input>
          <input name="lines" parent="heads" on="KEY" unique="KEY, LINE">{key}{amount}</input>"""
    return f"""<job version="1">{inputs}
      <output previous="keep" once="KEY" {attributes}>{content}</output>
    </job>"""


def rows_of(keys, several):
    lines = {key: range(1 + key % 3 if several else 1) for key in keys}
    return [[f"t{k}x{n}x", str(k), str(n), str(k % 4), "7"] for k in keys for n in lines[k]]


def tags_in(text):
    return re.findall(r"t\d+x\d+x", text)


def convert(folder, shape, rows):
    write(
        folder / "in.csv", "TAG,KEY,LINE,DAY,AMOUNT\n" + "".join(",".join(r) + "\n" for r in rows)
    )
    inputs = ["in.csv"]
    if shape.startswith("joined"):
        keys = sorted({tag[1:].split("x")[0] for tag, *_ in rows})
        write(folder / "heads.csv", "KEY\n" + "".join(f"{key}\n" for key in keys))
        inputs = ["heads=heads.csv", "lines=in.csv"]
    write(folder / "rejects.csv", "")
    words = ["job.xml", *inputs, "--store", "store", "-o", "out", "--rejects", "rejects.csv"]
    return rowtree("convert", *words, cwd=folder)


@pytest.mark.parametrize("seed", range(count("SWEEPS", 1)))
@pytest.mark.parametrize("several", [False, True], ids=["one row", "several rows"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_row_goes_out_once_or_is_listed_as_bad(tmp_path, shape, several, seed):
    chance = random.Random(f"{shape} {several} {seed}")
    write(tmp_path / "job.xml", job(shape, several))
    write(tmp_path / "batch.xsd", SCHEMA)
    for flaws in [*([flaw] for flaw in FLAWS), chance.sample(FLAWS[:6], 3), []]:
        rows = rows_of(chance.sample(range(60), 6 if flaws else 60), several)
        for flaw, at in zip(flaws, sorted(chance.sample(range(6), len(flaws)))[::-1], strict=True):
            rows[at : at + 1] = flaw(rows[at])
        done = convert(tmp_path, shape, rows)
        assert done.returncode in ((0, 1, 3) if flaws else (0, 3)), done.stderr.decode()

        documents = {name: tags_in(text.decode()) for name, text in tree(tmp_path / "out").items()}
        assert sorted(map(number_of, documents)) == list(range(1, len(documents) + 1))
        sent = Counter(tag for tags in documents.values() for tag in tags)
        assert set(sent.values()) <= {1}, "a row went out twice"
        for tags in documents.values():
            keys = {int(tag[1:].split("x")[0]) for tag in tags}
            assert sorted(tags) == sorted(row[0] for row in rows_of(keys, several)), "a torn unit"
        if done.returncode != 1:
            bad = tags_in((tmp_path / "rejects.csv").read_text())
            assert {row[0] for row in rows} - sent.keys() - set(bad) == set(), "a row was dropped"
