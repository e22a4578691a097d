"""The daemon is killed at random moments, with producers and a consumer at work."""

import errno
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mount.books import Books
from mount.ledger import count, either_job, either_previous, fails_with

KILLS_FOR_A_STORE = 5


def until_the_daemon_dies(work):
    with fails_with(errno.ENOTCONN, errno.ECONNABORTED):
        while True:
            work()


# There are four tests for each seed.
@pytest.mark.parametrize("seed", range(count("KILLS", 20) // (4 * KILLS_FOR_A_STORE)))
@either_previous
@either_job
def test_no_row_is_lost_doubled_or_torn(mount, make_job, previous, seed):
    chance = random.Random(f"{make_job.__name__} {previous} {seed}")
    m = mount(make_job(writing=previous))
    books = Books(m)
    sizes = [1, 2, 3, 10, 3000]
    works = [
        lambda: books.send_file(chance.choice(sizes)),
        lambda: books.send_by_rename(chance.choice(sizes)),
        lambda: books.send_by_append(chance.choice(sizes)),
        books.consume,
    ]
    for _ in range(KILLS_FOR_A_STORE):
        books.send_by_append(1)
        with ThreadPoolExecutor(len(works)) as threads:
            results = threads.map(until_the_daemon_dies, works)
            time.sleep(chance.uniform(0, 0.2))
            m.kill()
            list(results)
        m.start()
        books.audit()
    assert len(books.confirmed) >= KILLS_FOR_A_STORE
