"""The people around an outbox: clerks who write to it, an operator, and the partner.

What they do may break off with OSError at any point, and the accounts stay right.
"""

import contextlib
import functools
import itertools
import os
import re
import shutil
import signal
from collections import Counter

from harness import rowtree, write
from mounting import eventually
from outbox.accounts import Accounts
from outbox.orders import HEADER, number_of, text_of, units_of_input

# The partner's door is a folder. Its answer is chosen by the formula in the file `mood`.
DELIVER = """
read -r mood < "$PARTNER/mood"
send() { cat > "$DOOR/.$$" && mv "$DOOR/.$$" "$DOOR/$ROWTREE_DOCUMENT $$"; }
number=${ROWTREE_DOCUMENT%%.*}
case $(( $mood )) in
0) exit 75 ;;
1 | 2 | 3) exit 65 ;;
4) exec sleep 2 ;;
5) send; exec sleep 2 ;;
6) exit 1 ;;
7) send; exit 1 ;;
*) send ;;
esac
"""
TAKES_ALL, REFUSES_ALL = "-1", "1"


class Clerk:
    """Writes files whose keys overlap one another's, and those of other clerks."""

    def __init__(self, office, name, chance):
        self.office, self.name, self.chance = office, name, chance
        self.m, self.orders = office.m, office.orders

    def work(self):
        works = [self.export, self.export, self.copy, self.mend, self.append, self.delete]
        self.chance.choice(works)()

    def any_name(self):
        return self.chance.choice(["{}1.csv", "{}2.csv", "{}3.csv", "sub/{}.csv"]).format(self.name)

    def some_keys(self):
        new = [next(self.office.keys) for _ in range(self.chance.randint(1, 3))]
        near = range(max(new[0] - 6, 0), new[-1] + 4)
        return sorted({*new, *self.chance.sample(near, 3), self.chance.randrange(new[-1] + 1)})

    def read(self):
        """The name and text of one of this clerk's files. One is written if need be."""
        name = self.any_name()
        if not (self.m.input / name).exists():
            self.save(name, HEADER + self.orders.rows(self.some_keys(), self.chance))
        return name, (self.m.input / name).read_text()

    def save(self, name, content):
        if self.chance.random() < 0.2:
            content = content.replace("\n", "\r\n")
        if self.chance.random() < 0.3:
            self.write(f".{self.name}", "w", content)
            (self.m.input / name).parent.mkdir(exist_ok=True)
            self.office.rewritten.add(name)
            (self.m.input / f".{self.name}").rename(self.m.input / name)
            self.office.rewritten.remove(name)
        else:
            self.office.rewritten.add(name)
            self.write(name, "w", content)
        self.check(name, content)

    def write(self, name, mode, content):
        (self.m.input / name).parent.mkdir(exist_ok=True)
        cut = self.chance.randrange(len(content) + 1)
        with open(self.m.input / name, mode) as file:
            file.write(content[:cut])
            file.flush()
            file.write(content[cut:])

    def check(self, name, content):
        if self.chance.random() < 0.5 and self.m.state(name) == "done":
            self.office.confirmed |= self.orders.good_keys(content)
            self.office.rewritten.discard(name)

    def export(self):
        self.save(self.any_name(), HEADER + self.orders.rows(self.some_keys(), self.chance))

    def copy(self):
        name, content = self.read()
        if self.m.state(name) == "done":
            self.save(self.any_name(), content)

    def mend(self):
        name, content = self.read()
        self.save(name, HEADER + self.orders.rows(units_of_input(content)))

    def append(self):
        name, content = self.read()
        if self.m.state(name) == "done":
            keys = set(self.some_keys()) - units_of_input(content).keys()
            rows = self.orders.rows(sorted(keys), self.chance)
            self.write(name, "a", rows)
            self.check(name, rows)

    def delete(self):
        (self.m.input / self.any_name()).unlink(missing_ok=True)


class Office:
    """With `delivers` the mount sends its documents. Without, the operator carries them over."""

    def __init__(self, m, orders, chance, delivers):
        self.m, self.orders, self.chance, self.delivers = m, orders, chance, delivers
        self.accounts = Accounts(orders)
        self.keys = itertools.count()
        self.far_keys = [1_000_000]  # those that were used out of turn
        self.confirmed = set()  # the good keys of inputs that were seen to be done
        self.rewritten = set()  # inputs being replaced, or written in place and not seen done
        self.gone = set()  # numbers that were seen to have left the mount for good
        self.recalling = set()  # numbers whose recall may not have worked
        self.missing = set()  # numbers that the partner has mislaid, and that must be resent
        self.forgotten = Counter()  # by key: how often `forget` has worked
        self.carried = set()  # the names that documents were carried over under
        self.unarchived = set()  # numbers from before a restore
        self.serial = itertools.count()
        self.backup = self.door = None
        self.tally = Counter()
        self.set_mood(TAKES_ALL)
        m.env["PARTNER"] = str(m.folder)
        m.words = ("--archive", "1d")
        if delivers:
            m.words += ("--deliver", DELIVER, "--deliver-timeout", "1s")

    def set_mood(self, mood):
        write(self.m.folder / "next mood", f"{mood}\n").rename(self.m.folder / "mood")

    def launch(self):
        """A command that outlives its daemon finds its door closed, as if the line were cut."""
        while self.door and self.door.exists():
            self.collect()
            with contextlib.suppress(OSError):
                for path in self.door.glob(".*"):
                    path.unlink()
                self.door.rmdir()
        self.door = self.m.folder / f"door{next(self.serial)}"
        self.door.mkdir()
        self.m.env["DOOR"] = str(self.door)
        return self.m.launch()

    def command(self, group, verb, *words):
        """Whether it says that it has worked."""
        target = self.chance.choice([self.m.path, self.m.store])
        done = rowtree(group, verb, target, *words, env=os.environ | self.m.env)
        self.said = f"{verb} {words}: {done.stderr.decode()}"
        assert done.returncode in (0, 1, 2, -signal.SIGKILL), self.said
        self.tally[verb] += done.returncode == 0
        return done.returncode == 0

    # Where the documents are

    def receive(self, name, document):
        self.accounts.receive(name, document)
        self.missing.discard(number_of(name))
        self.tally["received"] += 1

    def collect(self):
        for path in self.door.glob("[0-9]*"):
            self.receive(path.name, path.read_bytes())
            path.unlink()

    def look_into(self, folder):
        found = set()
        for name in os.listdir(self.m.path / folder):
            with contextlib.suppress(FileNotFoundError):
                found.add(self.accounts.see(name, (self.m.path / folder / name).read_bytes()))
        assert found & self.gone == set(), f"documents came back to {folder}/"
        return found

    # The operator's work

    def work(self):
        works = [self.carry, self.carry, self.clear_held, self.clear_held, self.forget]
        works += [self.recall_mislaid, self.resend_mislaid, self.recall_waiting, self.back_up]
        self.set_mood(f"({self.chance.randrange(24)} + number * 7 + ROWTREE_ATTEMPT) % 24")
        self.chance.choice(works)()

    def carry(self):
        """Claims each document by a rename, hands it over, and then deletes it."""
        for name in [] if self.delivers else sorted(os.listdir(self.m.output)):
            if number_of(name) in self.recalling:
                continue
            path = self.m.output / name
            if name.endswith(".xml"):
                path = path.rename(path.with_suffix(f".{next(self.serial)}.mine"))
            if path.name not in self.carried:
                self.receive(name, path.read_bytes())
                self.carried.add(path.name)
            path.unlink()
            self.gone.add(number_of(name))

    def clear_held(self):
        """Asks the partner about each held document."""
        held = self.look_into("held")
        self.collect()
        for number in sorted(held - self.recalling):
            self.tally["held"] += 1
            if self.chance.random() < 0.2:
                key = min(self.accounts.units[number])
                if not self.accounts.may_go_again[key]:
                    assert not self.command("outbox", "forget", key), "forgot a held key"
            if number in self.accounts.received:
                (self.m.path / f"held/{number}.xml").unlink()
                self.gone.add(number)
            elif self.chance.random() < 0.5 and self.is_plain(number):
                self.recall(number)
            else:
                self.command("outbox", "resend", f"{number}.xml")

    def is_plain(self, number):
        return not any(self.accounts.may_go_again[key] for key in self.accounts.units[number])

    def recall(self, number):
        self.accounts.void.add(number)
        self.missing.discard(number)
        self.recalling.add(number)
        if self.command("outbox", "recall", f"{number}.xml"):
            self.recalling.remove(number)
            self.gone.add(number)

    def has_recalled(self, number):
        """False while the command of a dead daemon is still at work."""
        has_worked = self.command("outbox", "recall", f"{number}.xml")
        assert has_worked or re.search("recalled already|may still arrive", self.said), self.said
        return "may still arrive" not in self.said

    def recall_waiting(self):
        names = [] if self.delivers else sorted(os.listdir(self.m.output))
        for name in [name for name in names if name.endswith(".xml")][:1]:
            number = self.accounts.see(name, (self.m.output / name).read_bytes())
            if self.is_plain(number):
                self.recall(number)

    def mislay(self):
        """The partner finds that it does not have a document after all."""
        numbers = sorted(
            filter(self.is_plain, self.gone & self.accounts.received - self.unarchived)
        )
        if not numbers:
            return None
        number = self.chance.choice(numbers)
        self.accounts.received.remove(number)
        self.backup = None  # which would count it as delivered
        return number

    def recall_mislaid(self):
        if number := self.mislay():
            self.recall(number)

    def resend_mislaid(self):
        if number := self.mislay():
            self.gone.remove(number)
            self.missing.add(number)
            self.command("outbox", "resend", f"{number}.xml")

    def forget(self):
        accounts = self.accounts
        sent = accounts.times_sent(self.gone & accounts.received)
        keys = [key for key, times in sent.items() if times == 1 + accounts.may_go_again[key]]
        if keys := sorted(key for key in keys if not self.orders.may_be_altered(key)):
            key = self.chance.choice(keys)
            accounts.may_go_again[key] += 1
            self.forgotten[key] += self.command("outbox", "forget", key)

    def back_up(self):
        folder = self.m.folder / f"backup{next(self.serial)}"
        # The store has yet to hear of such a document, and its backup would count it as delivered.
        if not (self.missing or self.recalling) and self.command("store", "backup", folder):
            self.backup = folder

    # With nobody else at work, and a sound disk

    def restore(self):
        """The store is lost. Its backup is told what the partner has."""
        shutil.rmtree(self.m.store)
        self.backup.rename(self.m.store)
        self.confirmed.clear()
        self.backup = None

    def resume(self):
        accounts = self.accounts
        assert list(self.m.output.glob("*.xml")) == [], "a backup offers documents"
        self.gone.clear()
        for number in sorted(self.look_into("output") | self.look_into("held")):
            if number not in accounts.received:
                assert self.command("outbox", "recall", f"{number}.xml"), self.said
        for path in [*self.m.output.iterdir(), *(self.m.path / "held").iterdir()]:
            path.unlink()
        last = max(accounts.documents.keys() | accounts.void, default=0)
        accounts.void |= set(range(1, last + 1)) - accounts.received
        self.gone = set(range(1, last + 1))
        self.unarchived = set(self.gone)
        self.recalling.clear()
        self.missing.clear()

        units = {key: rows for n in accounts.received for key, rows in accounts.units[n].items()}
        sent = write(self.m.folder / "sent.csv", HEADER + "".join(map(text_of, units.values())))
        assert self.command("outbox", "remember", sent if units else "--none"), self.said
        sent = accounts.times_sent(accounts.received)
        self.forgotten = Counter({key: times - 1 for key, times in sent.items()})
        accounts.may_go_again = self.forgotten.copy()
        assert self.command("store", "resume", "--sequence", last + 1), self.said

    def discard_torn_inputs(self):
        """A power cut can keep the new bytes of a published input, and not the note of them."""
        for name in sorted(self.rewritten):
            try:
                (self.m.input / name).read_bytes()
            except FileNotFoundError:
                continue
            except OSError:
                assert f"input/{name} no longer starts with" in self.m.log
                (self.m.input / name).unlink()
                self.tally["torn inputs"] += 1

    def audit(self):
        """Returns the numbers that are still in the mount."""
        for number in sorted(self.recalling):  # a second recall must do no harm
            eventually(functools.partial(self.has_recalled, number))
            self.gone.add(number)
        self.recalling.clear()
        for name, row in self.m.status().items():
            self.tally[row["state"]] += 1
            if row["state"] == "done":
                self.confirmed |= self.orders.good_keys((self.m.input / name).read_text())
        # In the order that documents travel, so that none slips by.
        present = self.look_into("output") | self.look_into("held")
        self.collect()
        for number in sorted(self.missing - present):
            assert self.command("outbox", "resend", f"{number}.xml"), self.said
            present.add(number)
        self.accounts.audit(self.confirmed, present)
        self.gone |= self.accounts.received - present
        return present

    def is_settled(self):
        """Whether the mount has no documents left. If it has, they are helped along."""
        if not self.audit():
            return True
        self.carry()
        self.clear_held()
        return False

    def close_accounts(self):
        """Sends all keys once more. Then the partner must have each as often as was asked for."""
        self.set_mood(TAKES_ALL)
        keys = [*range(next(self.keys) + 4), *self.far_keys]

        def is_complete():
            will_recall = bool(self.recalling)  # which frees keys after this file has run
            self.m.put("all.csv", HEADER + self.orders.rows(keys))
            assert self.m.state("all.csv") == "done"
            return self.is_settled() and not will_recall

        eventually(is_complete, 200)
        sent = self.accounts.times_sent(self.accounts.received)
        assert [key for key in keys if sent[key] <= self.forgotten[key]] == [], "keys were lost"
        assert self.command("store", "verify"), self.said
