"""once="…" and {sequence()}: each row goes out one time, whatever file brings it."""

import os
import re

import pytest

from harness import convert, rowtree, table, tree, write
from store.payments import AMOUNT, HEADER, all_sent, command, csv, history, ids_in, job, rows, sent

REJECT = 'on-error="reject"'
FIRST = csv(1, 2, 3)
LINES = "ID,LINE,NAME,AMOUNT\n"
LONG = f'{REJECT} unique="ID, LINE"'


def lines(*pairs):
    return "".join(f"{key},{line},x,{line}.00\n" for key, line in pairs)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("copy of a.csv", FIRST),
        ("a.csv", FIRST),
        ("sub/a.csv", FIRST),
        ("a.csv", FIRST.replace("\n", "\r\n")),
        ("b.csv", "\ufeffamount,name,id\n3.5,Payee 3,3\n01.50,Payee 1,1\n"),
    ],
)
def test_rows_that_have_gone_out_are_left_out(mount, name, content):
    m = mount(job())
    m.put("a.csv", FIRST)
    (m.output / "a.xml").unlink()
    (m.input / "a.csv").unlink()
    m.put(name, content)
    count = content.count("\n") - 1
    assert (m.state(name), sent(m)) == ("done", {})
    assert m.status()[name]["message"] == f"{count} repeated rows have gone out before"
    assert [(r["input"], r["repeated"]) for r in history(m)] == [("a.csv", "0"), (name, str(count))]


def test_an_export_that_overlaps_sends_its_new_rows_in_their_order(mount):
    m = mount(job())
    m.put("a.csv", FIRST)
    m.restart()
    m.put("b.csv", csv(9, 2, 10, 3, 4))
    assert sent(m) == {"a.xml": [1, 2, 3], "b.xml": [9, 10, 4]}


def test_a_row_that_is_mended_in_place_goes_out_alone(mount):
    m = mount(job(REJECT))
    m.put("a.csv", FIRST.replace("2.50", "2.5O"))
    assert [row["line"] for row in m.rejects()] == ["3"]
    m.put("a.csv", FIRST)
    assert (sent(m), m.rejects()) == ({"a.xml": [1, 3], "a_1.xml": [2]}, [])


def test_other_values_under_a_key_name_where_it_went(mount):
    m = mount(job(REJECT))
    m.put("a.csv", FIRST)
    m.put("b.csv", csv(4, 2).replace("2.50", "25.00"))
    (reject,) = m.rejects()
    assert (all_sent(m), reject["line"]) == ([1, 2, 3, 4], "3")
    assert re.match(
        r'the key "2" has gone out already, from a.csv:3 at 2\S+Z in a.xml, '
        "with other values in AMOUNT;",
        reject["reason"],
    )


def test_under_fail_such_a_row_holds_back_its_whole_file(mount):
    m = mount(job())
    m.put("a.csv", FIRST)
    m.put("b.csv", csv(4, 2).replace("Payee 2", "Another"))
    assert (m.state("b.csv"), all_sent(m)) == ("failed", [1, 2, 3])
    m.put("b.csv", csv(4))
    assert b'n="2"' in m.documents()["b.xml"]


def test_twins_and_rows_with_no_key_are_bad(mount):
    m = mount(job(REJECT))
    m.put("a.csv", csv(1, 2, 1) + ",Nobody,1.00\n")
    assert (all_sent(m), sorted(row["line"] for row in m.rejects())) == ([2], ["2", "4", "5"])


@pytest.mark.parametrize(
    ("declared", "first", "again", "typed"),
    [
        ('type="integer"', "007", "7", "+07"),
        ('type="decimal"', "1.50", "1.5", "1.500"),
        ("", "e\u0301", "\u00e9", "e\u0301"),
        ('type="datetime"', "2026-01-01T01:00:00+01:00", "2026-01-01T00:00:00Z", None),
    ],
)
def test_keys_compare_by_their_type(mount, declared, first, again, typed):
    m = mount(job(columns=f'<column name="ID" {declared}/>'))
    m.put("a.csv", f"{HEADER}{first},x,1\n")
    m.put("b.csv", f"{HEADER}{again},x,1\n")
    assert list(m.documents()) == ["a.xml"]
    assert "repeated in run" in command("outbox", "trace", m.path, typed or first)


@pytest.mark.parametrize(
    ("saved_as", "says"),
    [
        ('"123456789012 "', "a space at its start or end"),
        ("\t123456789012", "a space at its start or end"),
        ("123456789012\u00a0", "a space at its start or end"),
        ('" "', "a space at its start or end"),
        ("1.23457E+11", "a spreadsheet has rounded"),
        ('"1,23457E+11"', "a spreadsheet has rounded"),
        ("1E+11", "a spreadsheet has rounded"),
    ],
)
def test_a_key_that_was_spoilt_on_its_way_is_no_new_key(mount, saved_as, says):
    m = mount(job(REJECT))
    m.put("a.csv", HEADER + "123456789012,x,1\n")
    m.put("a.csv", f"{HEADER}{saved_as},x,1\n")
    assert list(m.documents()) == ["a.xml"] and says in m.rejects()[0]["reason"]


def test_the_parts_of_a_key_do_not_run_together(mount):
    m = mount(job(writing='once="ID, NAME"'))
    m.put("a.csv", HEADER + '"1,2",3,1\n1,"2,3",1\n')
    assert m.documents()["a.xml"].count(b"<p ") == 2
    assert "a.csv:3" in command("outbox", "trace", m.path, '1,"2,3"')


def test_only_the_columns_that_both_jobs_read_are_compared(mount):
    m = mount(job(REJECT))
    m.put("a.csv", FIRST)
    write(m.job, job(REJECT).replace("{NAME}", "{TOWN}"))
    command("reload", m.path)
    m.put("b.csv", "ID,TOWN,AMOUNT\n1,Bonn,1.50\n2,Ulm,9.00\n")
    assert (all_sent(m), [row["line"] for row in m.rejects()]) == ([1, 2, 3], ["3"])


def test_appends_and_live_rows_are_known_too(mount):
    m = mount(job('live="10ms"'))
    for more in FIRST, rows(2, 4), rows(4), rows(5):
        m.append("a.csv", more)
        assert m.state("a.csv") == "done"
    assert sent(m) == {"a.xml": [1, 2, 3], "a_1.xml": [4], "a_2.xml": [5]}
    counts = [(r["rows"], r["repeated"], r["documents"]) for r in history(m)]
    assert counts == [("3", "0", "1"), ("2", "1", "1"), ("1", "1", "0"), ("1", "0", "1")]


def test_files_that_close_at_one_moment_take_turns(mount):
    m = mount(job())
    files = [os.open(m.input / f"{n}.csv", os.O_WRONLY | os.O_CREAT) for n in range(12)]
    for n, file in enumerate(files):
        os.write(file, csv(*range(n * 100, n * 100 + 300)).encode())
    for file in files:
        os.close(file)
    assert all_sent(m) == list(range(1400))
    numbers = [int(re.search(rb' n="(\d+)"', text)[1]) for text in m.documents().values()]
    assert sorted(numbers) == list(range(1, len(numbers) + 1))


def test_a_unit_goes_out_whole_and_totals_leave_out_the_others(mount):
    m = mount(job(LONG, top='sum="{sum(AMOUNT)}"'))
    good = LINES + lines((1, 1), (2, 3), (1, 2), (2, 4))
    m.put("a.csv", good.replace("4.00", "four"))
    assert (sent(m), sorted(row["line"] for row in m.rejects())) == ({"a.xml": [1, 1]}, ["3", "5"])
    assert b'sum="3.00"' in m.documents()["a.xml"]
    m.put("a.csv", LINES + lines((2, 4), (1, 2), (2, 3), (1, 1)))
    assert (sent(m)["a_1.xml"], m.rejects()) == ([2, 2], [])


def test_values_that_change_places_within_a_unit_are_other_values(mount):
    m = mount(job(LONG))
    m.put("a.csv", LINES + "1,1,x,1.00\n1,2,x,2.00\n")
    m.put("b.csv", LINES + "1,1,x,2.00\n1,2,x,1.00\n")
    assert len(m.rejects()) == 2


def test_a_long_unit_cannot_be_added_to_or_sent_in_part(mount):
    m = mount(job(LONG))
    m.put("a.csv", LINES + lines((1, 1)) + "2,1,x,bad\n")
    m.append("a.csv", lines((2, 2), (3, 1)))
    assert all_sent(m) == [1, 3]
    m.append("a.csv", lines((4, 1), (1, 2)))
    assert (m.state("a.csv"), all_sent(m)) == ("failed", [1, 3])
    with pytest.raises(OSError, match="Bad message"):
        m.put("b.csv", LINES + lines((5, 1), ("", 2)))
    assert "does not show its key" in m.status()["b.csv"]["message"]


def test_an_append_leaves_the_earlier_units_as_they_are(mount):
    m = mount(job(LONG))
    m.put("a.csv", LINES + lines((1, 1)))
    m.put("b.csv", LINES + lines((1, 2), (2, 1)))
    m.status()
    command("outbox", "recall", m.path, "b.xml")
    m.append("b.csv", lines((3, 1)))
    assert (all_sent(m), [row["line"] for row in m.rejects()]) == ([1, 3], ["2", "3"])


def test_max_rows_cuts_between_units(mount):
    m = mount(job(LONG, 'once="ID" max-rows="3" pattern="{sequence()}.xml" sequence-from="9"'))
    m.put("a.csv", LINES + lines((1, 1), (1, 2), (2, 1), (2, 2), (3, 1)))
    assert sent(m) == {"9.xml": [1, 1], "10.xml": [2, 2, 3]}
    m.put("b.csv", LINES + lines((4, 1), (5, 1), (5, 2), (4, 2)))
    assert "would go into two documents" in m.status()["b.csv"]["message"]


JOINED = """<job version="1" xmlns:rt="urn:rowtree:template">
  <input name="heads" on-error="reject"/>
  <input name="items" parent="heads" on="ID"><column name="N" type="integer"/></input>
  <input name="rates" parent="heads" on="LAND" file="rates.csv"/>
  <output previous="keep" once="ID"><template><all>
    <one rt:each="" id="{ID}" rate="{rates.RATE}"><n rt:each="" rt:from="items">{N}</n></one>
  </all></template></output></job>"""


def test_joined_rows_belong_to_the_unit_and_tables_do_not(mount, tmp_path):
    m = mount(JOINED, start=False)
    write(m.folder / "rates.csv", "LAND,RATE\nDE,19\n")
    m.start().put("heads1.csv", "ID,LAND\n1,DE\n2,DE\n3,DE\n")
    m.put("items1.csv", "ID,N\n1,5\n2,6\n2,bad\n3,7\n")
    assert all_sent(m) == [1, 3]
    write(m.folder / "rates.csv", "LAND,RATE\nDE,16.0\n")
    m.put("heads2.csv", "ID,LAND\n1,DE\n2,DE\n3,DE\n")
    m.put("items2.csv", "ID,N\n3,7\n3,7\n2,8\n2,6\n1,5\n")
    assert sent(m)["heads2.xml"] == [2]
    bad = {(r["input"], r["line"]) for r in m.rejects() if "2.csv" in r["input"]}
    assert bad == {("heads2.csv", "4"), ("items2.csv", "2"), ("items2.csv", "3")}


def test_a_rejected_document_uses_up_no_key_and_no_number(mount):
    text = job(REJECT, 'once="ID" pattern="{NAME}.xml"').replace(
        "<template>", '<check sql="sum(AMOUNT) &lt; 10"/><template>'
    )
    m = mount(text)
    m.put("a.csv", HEADER + "1,a,6\n2,a,6\n3,b,1\n")
    m.put("b.csv", HEADER + "1,a,6\n")
    assert sent(m) == {"b.xml": [3], "a.xml": [1]}
    assert b'n="1"' in m.documents()["b.xml"] and b'n="2"' in m.documents()["a.xml"]


def test_an_id_differs_after_a_recall(mount):
    m = mount(job(top='message="{id()}"'))
    m.put("a.csv", FIRST)
    first = m.documents()["a.xml"]
    command("outbox", "recall", m.path, "a.xml")
    m.put("a.csv", FIRST)
    (second,) = m.documents().values()
    assert ids_in(first) == ids_in(second) and first != second


def test_a_sequence_needs_no_key_and_a_duplicate_leaves_no_gap(mount):
    m = mount(job(writing='pattern="{sequence()}.xml"'))
    for content in FIRST, csv(4), FIRST, csv(5):
        m.put("a.csv", content)
        m.status()
    assert sent(m) == {"1.xml": [1, 2, 3], "2.xml": [4], "3.xml": [5]}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (job().replace('previous="keep"', ""), 'applies only with previous="keep"'),
        (job(writing="").replace('previous="keep"', ""), "never replaced"),
        (job(columns='<column name="ID" default="0"/>'), "no default, fill or too-long"),
        (job(columns='<column name="ID" fill="down"/>'), "no default, fill or too-long"),
        (job('unique="ID, LINE" live="1s"'), "remove live"),
        (job(writing='sequence-from="5"', top=""), "only with {sequence()}"),
        (job(), "once needs a store"),
        (job(writing=""), "{sequence()} needs a store"),
    ],
)
def test_jobs_that_could_send_twice_are_refused(tmp_path, text, says):
    done = convert(tmp_path, text, FIRST)
    assert (done.status, done.documents) == (2, {}) and says in done.messages


def test_check_runs_such_a_job_and_warns_of_an_outbox_with_no_key(tmp_path):
    sample = write(tmp_path / "a.csv", FIRST)
    said = command("check", write(tmp_path / "job.xml", job()), sample)
    assert "once for each ID" in said and '<ps n="1">' in said
    assert "knows files, not rows" in command("check", write(tmp_path / "job.xml", job(writing="")))


def test_convert_with_a_store_remembers(tmp_path):
    write(tmp_path / "job.xml", job(REJECT, columns=AMOUNT))

    def call(name, content):
        write(tmp_path / name, content)
        return rowtree("convert", "job.xml", name, "--store", "s", "-o", "out", cwd=tmp_path)

    assert table(call("a.csv", FIRST).stdout) == [{"path": "out/a.xml", "_input": "a.csv"}]
    write(tmp_path / "out/b.xml", "someone else's")
    blocked = call("b.csv", csv(3, 4))
    assert blocked.returncode == 1 and b"stays in the store" in blocked.stderr
    (tmp_path / "out/b.xml").unlink()
    assert call("c.csv", csv(4, 5) + "6,x,bad\n").returncode == 3
    documents = {name: ids_in(text) for name, text in tree(tmp_path / "out").items()}
    assert documents == {"a.xml": [1, 2, 3], "b.xml": [4], "c.xml": [5]}
    assert "taken by" in command("outbox", "trace", tmp_path / "s", "4")


def test_spilling_changes_nothing(tmp_path):
    write(tmp_path / "job.xml", job(REJECT))
    write(tmp_path / "a.csv", csv(*range(0, 60000, 2)))
    write(tmp_path / "b.csv", csv(*(n * 7919 % 60000 for n in range(60000))))
    for memory in "1M", "128M":
        words = ["--store", f"store{memory}", "-o", memory, "--memory", memory]
        assert rowtree("convert", "job.xml", "a.csv", "b.csv", *words, cwd=tmp_path).returncode == 0
    assert tree(tmp_path / "1M") == tree(tmp_path / "128M")
    assert sorted(ids_in(tree(tmp_path / "1M")["b.xml"])) == list(range(1, 60000, 2))


def test_the_log_does_not_grow_with_each_kill(mount):
    m = mount(job())
    sizes = []
    for turn in range(6):
        m.put(f"{turn}.csv", csv(turn))
        assert m.state(f"{turn}.csv") == "done"
        m.kill()
        sizes.append((m.store / "catalogue.db-wal").stat().st_size)
        m.start()
    assert all_sent(m) == list(range(6))
    assert 0 < sizes[-1] <= sizes[0]
