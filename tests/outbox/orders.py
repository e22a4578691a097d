"""The job of these tests, and its data: each key has rows that can be worked out from it."""

from collections import defaultdict
from xml.etree import ElementTree

HEADER = "KEY,LINE,AMOUNT,NOTE\n"
LONG_NOTE = "x" * 140_000  # makes a document that the store keeps in a file of its own


class Orders:
    """A unit has one row, or with `several` up to three."""

    def __init__(self, several):
        self.several = several
        unique = 'unique="KEY, LINE"' if several else ""
        self.job = f"""<job version="1">
  <input on-error="reject" {unique}>
    <column name="KEY" type="integer"/>
    <column name="LINE" type="integer"/>
    <column name="AMOUNT" type="integer"/>
  </input>
  <output previous="keep" once="KEY" max-rows="5" skip-empty="true" pattern="{{sequence()}}.xml">
    <template xmlns:rt="urn:rowtree:template">
      <batch number="{{sequence()}}">
        <unit rt:each="KEY" key="{{KEY}}">
          <row rt:each="" line="{{LINE}}" amount="{{AMOUNT}}">{{NOTE}}</row>
        </unit>
      </batch>
    </template>
  </output>
</job>
"""

    def unit(self, key, altered=False):
        note = LONG_NOTE if self.is_large(key) else f"note {key}"
        lines = range(1 + key % 3 if self.several else 1)
        return [(str(key), str(n), str(key * 10 + n + altered), "-" if n else note) for n in lines]

    def is_large(self, key):
        return key % 41 == 7

    def may_be_altered(self, key):
        """Such a key comes with either of two sets of values. The first to arrive goes out."""
        return key % 5 == 0

    def is_whole(self, key, rows):
        return sorted(rows) in (self.unit(key), self.unit(key, self.may_be_altered(key)))

    def rows(self, keys, chance=None):
        """With `chance`, as people send them: in any order, and some mistyped or altered."""
        rows = []
        for key in keys:
            luck = chance.random() if chance else 1
            unit = self.unit(key, luck < 0.5 and self.may_be_altered(key))
            if luck < 0.15:
                unit.append((*unit.pop()[:2], "1O0", "a typo"))
            rows += unit
        if chance:
            chance.shuffle(rows)
        return text_of(rows)

    def good_keys(self, content):
        """The keys of an input that nothing keeps from going out."""
        return {key for key, rows in units_of_input(content).items() if self.is_whole(key, rows)}


def text_of(rows):
    return "".join(",".join(row) + "\n" for row in rows)


def units_of_input(content):
    units = defaultdict(list)
    for line in content.splitlines():
        row = tuple(line.split(","))
        if len(row) == 4 and row[0].isdigit():
            units[int(row[0])].append(row)
    return units


def number_of(name):
    return int(name.split(".")[0])


def units_of_document(number, document):
    batch = ElementTree.fromstring(document)
    assert batch.get("number") == str(number)
    return {
        int(unit.get("key")): [
            (unit.get("key"), row.get("line"), row.get("amount"), row.text) for row in unit
        ]
        for unit in batch
    }
