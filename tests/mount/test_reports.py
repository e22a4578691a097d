"""Files with titles, footers, escapes and filled cells, as they grow in a mount."""

import contextlib

import pytest

from mounting import eventually

COLUMNS = '<column name="PAYEE" fill="down"/><column name="SUM" type="decimal"/>'


def job(reading, writing=""):
    return (
        f'<job version="1"><input {reading}>{COLUMNS}</input>'
        f'<output format="csv" header="false" {writing}/></job>'
    )


def outbox(reading):
    return job(reading, 'previous="keep"')


def sent(m):
    return b"".join(text for _, text in sorted(m.documents().items())).decode()


@pytest.mark.parametrize("writing", ["", 'previous="keep"'], ids=["view", "outbox"])
@pytest.mark.parametrize("restarts", [False, True])
def test_an_append_goes_on_where_the_file_was(mount, writing, restarts):
    m = mount(job('skip-first="1" skip-lines="^Page"', writing))
    m.put("a.csv", b'The "bank\nPAYEE,SUM\nBirch,1\n')
    assert sent(m) == "Birch,1\n"
    if restarts:
        m.restart()
    m.append("a.csv", b',2\nPage,"2\nCedar,3\n')
    assert sent(m) == "Birch,1\nBirch,2\nCedar,3\n"


def test_a_file_is_not_published_before_its_footer(mount):
    m = mount(outbox('skip-last="1"'))
    m.put("a.csv", b"PAYEE,SUM\nBirch,1\nCedar,2\n")
    assert (sent(m), m.state("a.csv")) == ("", "failed")
    m.append("a.csv", b"End\n")
    assert sent(m) == "Birch,1\nCedar,2\n"
    m.append("a.csv", b"Alder,3\nEnd\n")
    assert sent(m) == "Birch,1\nCedar,2\nAlder,3\n"


def test_a_new_skip_last_sends_no_row_again(mount):
    m = mount(outbox(""))
    m.put("a.csv", b"PAYEE,SUM\nBirch,1\n")
    assert sent(m) == "Birch,1\n"
    m.job.write_text(outbox('skip-last="1"'))
    m.restart()
    m.append("a.csv", b"Cedar,2\nEnd\n")
    assert sent(m) == "Birch,1\nCedar,2\n"


@pytest.mark.parametrize("restarts", [False, True])
def test_a_row_appended_after_the_stop_fails(mount, restarts):
    m = mount(outbox('stop-at="^Total"'))
    m.put("a.csv", b"PAYEE,SUM\nBirch,1\nTotal\n")
    assert sent(m) == "Birch,1\n"
    if restarts:
        m.restart()
    with contextlib.suppress(OSError):  # close() may tell it too
        m.append("a.csv", b"Cedar,2\n")
    assert (sent(m), m.state("a.csv")) == ("Birch,1\n", "failed")
    assert "stop-at fits line 3" in m.rejects()[0]["reason"]


def test_live_rows_are_cut_where_the_reader_ends_them(mount):
    m = mount(job(r'live="20ms" skip-first="1" skip-lines="^Page" escape="\" separator="||"'))
    with open(m.input / "a.csv", "ab", buffering=0) as file:
        file.write(b'"Bank\nPAYEE||SUM\nPage||"1\n\\"Birch||1\nCe\\\n')
        eventually(lambda: sent(m) == '"""Birch",1\n')
        file.write(b"dar||2\n")
        eventually(lambda: sent(m) == '"""Birch",1\n"Ce\ndar",2\n')
