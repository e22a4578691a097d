"""A small outbox of payments, and the commands for it."""

import re

from harness import rowtree, table

HEADER = "ID,NAME,AMOUNT\n"
AMOUNT = '<column name="AMOUNT" type="decimal" scale="2"/>'


def job(reading="", writing='once="ID"', columns=AMOUNT, top='n="{sequence()}"', inputs=""):
    return f"""<job version="1" xmlns:rt="urn:rowtree:template">
      <input name="pay" {reading}>{columns}</input>{inputs}
      <output previous="keep" {writing}><template>
        <ps {top}><p rt:each="" id="{{ID}}" name="{{NAME}}">{{AMOUNT}}</p></ps>
      </template></output></job>"""


def rows(*ids):
    return "".join(f"{n},Payee {n},{n}.50\n" for n in ids)


def csv(*ids):
    return HEADER + rows(*ids)


def ids_in(document):
    return [int(n) for n in re.findall(rb' id="(\d+)"', document)]


def sent(m):
    """The ids in output/, by document."""
    return {name: ids_in(document) for name, document in m.documents().items()}


def all_sent(m):
    return sorted(n for ids in sent(m).values() for n in ids)


def history(m):
    return table((m.path / "history.csv").read_bytes())


def command(*words, status=0):
    """What a command prints, on either stream."""
    done = rowtree(*words)
    assert done.returncode == status, done.stdout + done.stderr
    return (done.stdout + done.stderr).decode()
