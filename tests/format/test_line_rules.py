"""skip-first, skip-last, skip-lines and stop-at; position and fill."""

import random

import pytest

from harness import convert
from reading import NULL, assert_fails, read, rows

PAYMENTS = '<column name="PAYEE"/><column name="SUM" type="decimal"/>'
FIXED = '<column name="PAYEE" size="6"/><column name="SUM" size="5" type="decimal" align="right"/>'
BIRCH, CEDAR = ["Birch", "1.00"], ["Cedar", "3.00"]
BODY = "PAYEE,SUM\nBirch,1.00\nCedar,3.00\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("attributes", "data"),
    [
        ('skip-first="3"', 'Bank "of\n\nPAYEE,SUM,old\n' + BODY),
        ('skip-first="2"', "sep=;\ntitle\n" + BODY.replace(",", ";")),
        ('skip-last="1"', BODY + '\n"Closing,1,2,3\n,\n\n"",""\n\x1a'),
        ('skip-last="2"', BODY + 'Sum,see "below\n\n"a"b,"c'),
        ('skip-lines="^(-+$|Page )"', 'Page 1,"\nPAYEE,SUM\n--\nBirch,1.00\n\fPage 2\nCedar,3.00'),
        ('stop-at="^Total"', BODY + 'Total,x\n"open\nPAYEE,SUM\nSUM,PAYEE\n"a"b\nend,x'),
        ('stop-at="^Total" skip-lines="^VAT"', BODY + "Total,x\nVAT,0.76\n"),
        ('skip-last="1" where="PAYEE != \'Sum\'"', BODY + "Sum,4.00\n"),
    ],
)
def test_lines_of_any_shape_are_left_out(tmp_path, attributes, data, end):
    done = read(tmp_path, attributes, PAYMENTS, data.replace("\n", end))
    assert (rows(done), done.messages) == ([BIRCH, CEDAR], "")


def test_what_was_left_out_is_counted(tmp_path):
    attributes = 'skip-first="2" skip-lines="^-" skip-last="1" on-error="reject"'
    data = "Bank\n\nPAYEE,SUM\n--\nBirch,x\nCedar,3.00\n\nEnd\n"
    done = read(tmp_path, attributes, PAYMENTS, data, "--status", "status.csv")
    assert [reject["line"] for reject in done.rejects] == ["5"]
    assert "skipped 4 lines" in (tmp_path / "status.csv").read_text()


@pytest.mark.parametrize("attributes", ['skip-lines="^Page"', 'stop-at="^Page"'])
def test_patterns_do_not_look_inside_quotes(tmp_path, attributes):
    data = '"A\nPage",PAYEE,SUM\n,"see\nPage 9\n\n\n",1\n'
    assert rows(read(tmp_path, attributes, PAYMENTS, data)) == [["see\nPage 9\n\n\n", "1", ""]]


@pytest.mark.parametrize(
    ("attributes", "data", "message"),
    [
        ('skip-last="1"', BODY, "in.csv:3: skip-last would leave out"),
        ('skip-last="2"', BODY + "End\n", "in.csv:3: skip-last would leave out"),
        ('skip-last="1"', BODY + '"two\nlines",2\n', "in.csv:5: skip-last would leave out"),
        ('skip-last="2"', BODY + '"two\nlines",2\n', "in.csv:4: skip-last would leave out"),
        ('stop-at="^Birch"', BODY, "in.csv:3: stop-at fits line 2"),
        ('stop-at="^Total"', "Total sales\n" + BODY, "in.csv:3: stop-at fits line 1"),
        ('stop-at="^Total"', BODY + 'Total,"\nAlder,2\n', "in.csv:5: stop-at fits line 4"),
        ('stop-at="^Total"', BODY + 'Total\n"A\nB",2\n', "in.csv:5: stop-at fits line 4"),
    ],
)
def test_a_footer_hides_no_good_row(tmp_path, attributes, data, message):
    assert_fails(read(tmp_path, attributes + ' on-error="reject"', PAYMENTS, data), message)


def test_a_stop_line_that_reads_as_a_row_is_a_warning(tmp_path):
    done = read(tmp_path, 'stop-at="^Total"', PAYMENTS, BODY + "Total,4.00\n")
    assert rows(done) == [BIRCH, CEDAR]
    assert "in.csv:4: warning: stop-at leaves out" in done.messages


@pytest.mark.parametrize(
    ("days", "status"), [(["1", "2"], 0), (["1", "x"], 1), (["1", ""], 1), ([], 1)]
)
def test_a_word_under_unread_digits_tells_a_footer_from_a_row(tmp_path, days, status):
    job = (
        '<job version="1"><input stop-at="^Total"><column name="SUM" type="decimal"/></input>'
        '<output format="csv"><field name="SUM"/></output></job>'
    )
    data = "DAY,SUM\n" + "".join(f"{day},1\n" for day in days) + "Total\nBalance,2\n"
    done = convert(tmp_path, job, data)
    assert done.status == status
    assert ("in.csv:5: warning: left out this line" in done.messages) == (status == 0)
    assert_fails(convert(tmp_path, job, data + "3,2\n"))


def test_a_check_tells_a_footer_from_a_row(tmp_path):
    columns = PAYMENTS + "<check sql=\"PAYEE != 'Sum'\"/>"
    assert rows(read(tmp_path, 'skip-last="1"', columns, BODY + "Sum,4\n")) == [BIRCH, CEDAR]


def test_fixed_width(tmp_path):
    attributes = 'format="fixed" skip-first="1" skip-lines="^=" skip-last="1"'
    data = "A title that is far too long\nBirch  1.00\n\f=====\nCedar  3.00\n"
    assert rows(read(tmp_path, attributes, FIXED, data + "END OF REPORT\n\n")) == [BIRCH, CEDAR]
    assert_fails(read(tmp_path, attributes, FIXED, data), "in.csv:4: skip-last")
    padded = read(tmp_path, attributes, FIXED, data + "END OF REPORT\n" + "\0" * 11)
    assert rows(padded) == [BIRCH, CEDAR]
    assert "in.csv:6: warning: dropped the NUL bytes" in padded.messages


def test_noise_changes_no_row(tmp_path):
    chance = random.Random(15)
    for _ in range(20):
        first, last = chance.randrange(4), chance.randrange(1, 4)
        wanted = [[chance.choice(["a", "#\n#", "\n\n", 'q"']) + "z", str(i)] for i in range(30)]

        def noise():
            return "#" + "".join(chance.choices('",;x ', k=chance.randrange(6))) + "!\n"

        data = "".join(noise()[1:] for _ in range(first)) + "PAYEE,SUM\n"
        for payee, amount in wanted:
            data += '"' + payee.replace('"', '""') + f'",{amount}\n'
            data += chance.choice(["", "", noise(), "\n\n", ",\n"])
        data += "".join(noise()[1:] + "\n" * chance.randrange(3) for _ in range(last))
        attributes = f'skip-first="{first}" skip-last="{last}" skip-lines="^#"'
        assert rows(read(tmp_path, attributes, PAYMENTS, data)) == wanted


@pytest.mark.parametrize(
    ("attributes", "children", "message"),
    [
        ('skip-lines="("', PAYMENTS, "skip-lines: "),
        ('stop-at="^Total|"', PAYMENTS, "fits every line"),
        ('skip-last="1" live="1s"', PAYMENTS, "without live"),
        ('stop-at="x" live="1s"', PAYMENTS, "without live"),
        ('stop-at="x"', f'<record tag="D">{PAYMENTS}</record>', "without <record>"),
        ('format="xml" skip-first="1"', '<column name="A" path="/a"/>', "applies only"),
        ('format="fixed"', '<column name="A" size="1" position="1"/>', "applies only"),
        ("", '<column name="A" value="1" fill="down"/>', "to a column that is read"),
    ],
)
def test_refusals(tmp_path, attributes, children, message):
    done = read(tmp_path, attributes, children, BODY)
    assert (done.status, message in done.messages) == (2, True), done.messages


def test_a_pattern_that_runs_away_fails_the_run(tmp_path):
    done = read(tmp_path, 'skip-lines="^(a+)+$"', PAYMENTS, BODY + "a" * 60 + ",1\n")
    assert_fails(done, "in.csv:4: the search")


def test_a_footer_s_error_names_the_cure(tmp_path):
    assert_fails(read(tmp_path, "", PAYMENTS, BODY + "(2 rows affected)\n"), "skip-lines")


def test_position_under_a_header(tmp_path):
    columns = '<column name="B" position="3" sql="upper(B)"/><column name="N"/>'
    assert rows(read(tmp_path, "", columns, "Title\nN;A;A\n1;x;y\n")) == [["Y", "1", "x"]]
    assert_fails(
        read(tmp_path, "", columns, "N,A\n1,x\n"), 'has 2 cells, and a column has position="3"'
    )
    assert_fails(read(tmp_path, "", '<column name="A"/>', "A,A\n1,2\n"), 'position="1"')


def test_positions_alone_take_no_payment_for_the_header(tmp_path):
    columns = '<column name="SUM" position="2" type="decimal"/>'
    assert rows(read(tmp_path, "", columns, BODY)) == [BIRCH[::-1], CEDAR[::-1]]
    assert_fails(read(tmp_path, "", columns, "Birch,1.00\nCedar,3.00\n"), 'header="false"')


def test_position_with_no_header(tmp_path):
    columns = '<column name="C" position="3"/><column name="D"/><column name="A" position="1"/>'
    done = read(tmp_path, 'header="false"', columns, "a,b,c,d,e\nf,g,h,i\n")
    assert rows(done) == [["c", "d", "a"], ["h", "i", "f"]]
    assert "in.csv:2: warning: this row has 4 cells, and the first has 5" in done.messages
    assert_fails(read(tmp_path, 'header="false"', columns, "a,b,c\n"), "has 3 cells")


FILLED = '<column name="DAY" fill="down" type="integer"/><column name="N"/>'


def test_fill_stays_within_its_file(tmp_path):
    (tmp_path / "more.csv").write_text("DAY,N\n-,4\n")
    data = "DAY,N\n07,1\n,2\n-,\n"
    done = read(tmp_path, 'null-text="-"', FILLED, data, "more.csv", "--merge")
    assert rows(done) == [["7", "1"], ["7", "2"], ["7", ""], [NULL, "4"]]


def test_fill_does_not_reach_over_a_row_that_could_not_be_read(tmp_path):
    done = read(tmp_path, 'on-error="reject"', FILLED, "DAY,N\n1,a\n2,b,c\n,d\n3,e\n,f\n")
    assert rows(done) == [["1", "a"], ["3", "e"], ["3", "f"]]
    assert "may stand on line 3" in done.rejects[1]["reason"]


def test_a_filled_row_is_a_good_one_to_skip_last(tmp_path):
    columns = FILLED.replace("fill=", 'required="true" fill=')
    assert_fails(
        read(tmp_path, 'skip-last="1"', columns, "DAY,N\n1,a\n,b\n"), "in.csv:3: skip-last"
    )
