"""What an outbox has been seen to send, held against its promises."""

from collections import Counter

from outbox.orders import number_of, units_of_document


class Accounts:
    def __init__(self, orders):
        self.orders = orders
        self.documents = {}  # every one that was seen anywhere, by its number
        self.units = {}  # of those, by the same number
        self.void = set()  # numbers that do not count: recalled, or lost with a store
        self.received = set()  # numbers that the partner has
        self.may_go_again = Counter()  # by key: how often `forget` was tried

    def see(self, name, document):
        number = number_of(name)
        if number not in self.documents:
            units = units_of_document(number, document)
            assert units, f"{name} is empty"
            for key, rows in units.items():
                assert self.orders.is_whole(key, rows), f"{name} has a part of {key}, or bad rows"
            self.documents[number], self.units[number] = document, units
        assert self.documents[number] == document, f"two documents have the number {number}"
        return number

    def receive(self, name, document):
        number = self.see(name, document)
        assert number not in self.received, f"{name} arrived twice"
        assert number not in self.void, f"{name} arrived though it was recalled"
        self.received.add(number)

    def times_sent(self, numbers):
        return Counter(key for number in numbers for key in self.units[number])

    def audit(self, due, present=()):
        """The keys in `due` must have gone out. `present` numbers may still reach the partner."""
        live = self.documents.keys() - self.void
        numbers = self.documents.keys() | self.void
        assert set(range(1, max(numbers, default=0) + 1)) - numbers == set(), "a gap in the numbers"
        assert live - self.received - set(present) == set(), "documents were lost"
        twice = [key for key, n in self.times_sent(live).items() if n > 1 + self.may_go_again[key]]
        assert twice == [], "keys went out twice"
        assert set(due) - self.times_sent(self.documents).keys() == set(), "keys were lost"
