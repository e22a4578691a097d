"""Fixtures for every folder of tests."""

import contextlib
import itertools

import pytest

pytest.register_assert_rewrite("harness", "mounting")

from mounting import Mount  # noqa: E402


@pytest.fixture
def mount(tmp_path):
    """mount(job, *words, **options) gives a running Mount; with start=False, one to start."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as mounts:

        def make(job, *words, start=True, **options):
            made = Mount(tmp_path / f"mount{next(numbers)}", job, *words, **options)
            mounts.callback(made.close)
            return made.start() if start else made

        yield make
