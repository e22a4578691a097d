"""Runs a reader through the command, with CSV output to show what it read."""

import csv
import io

from harness import convert

NULL = "<null>"


def job(attributes, children):
    return (
        f'<job version="1"><input {attributes}>{children}</input>'
        '<output format="csv" null-text="&lt;null>" formulas="keep"/></job>'
    )


def read(folder, attributes, children, data, *words, **options):
    return convert(folder, job(attributes, children), data, *words, **options)


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def rows(done):
    """The published rows, without their header."""
    return parse_csv(done.text)[1:]


def assert_fails(done, *texts):
    assert (done.status, done.documents) == (1, {}), done.messages
    for text in texts:
        assert text in done.messages
