"""A job that is wrong is refused with its line, what is wrong and what would be right."""

import pytest

from harness import rowtree, write

RT = 'xmlns:rt="urn:rowtree:template"'
ROW = '<column name="A" path="/r/e/@a"/>'
LINES = '<input name="lines" parent="orders" on="K"/>'


def job(columns=ROW, reading="", writing="", inside="", more=""):
    """The input is on line 2, its columns on 3, other inputs on 4, the output on 5 and 6."""
    return (
        f'<job version="1">\n<input {reading}>\n{columns}</input>\n{more}\n'
        f"<output {writing}>\n{inside}</output></job>"
    )


def column(attributes, inside=""):
    return job(f'<column name="A" path="/r/e" {attributes}>{inside}</column>')


def path(text):
    return job(f"<column name='A' path='{text}'/>")


def pattern(text):
    return job(writing=f'pattern="{text}"')


def template(body, columns="", writing="", after=""):
    inside = f"<template {RT}>{body}</template>{after}"
    return job(columns, 'name="orders"', writing, inside, LINES)


def flat(kind, writing="", inside='<field name="A" size="3"/>', **others):
    return job(
        others.pop("columns", ""), writing=f'format="{kind}" {writing}', inside=inside, **others
    )


def index(attributes, body):
    return job(inside=f"<index {attributes}>{body}</index>")


GRAMMAR = [
    ("", 1, "the job is empty"),
    ("A,B\n1,2\n", 1, "not well-formed"),
    ("<jobs/>", 1, '<job version="1">'),
    ("<job/>", 1, 'add version="1"'),
    ('<job version="2"/>', 1, 'version cannot be "2"; use 1'),
    ('<job version="1"><output/></job>', 1, "no <input>"),
    ('<job version="1"><input/></job>', 1, "no <output>"),
    ('<!DOCTYPE job [<!ENTITY a "b">]>\n<job version="1"/>', 1, "cannot have a DOCTYPE"),
    (job(more="<output/>"), 5, "another <output> on line 4"),
    (job(more="<unsettled/>"), 4, "imported with something left to settle"),
    (job(more="<inputs/>"), 4, "<inputs> cannot stand in <job>; use param, input or output"),
    (job("<colum/>"), 3, "use column, record, check or namespace"),
    (job("stray words"), 2, 'cannot hold the text "stray words"'),
    (job(inside="<comment><b/></comment>"), 6, "<b> cannot stand in <comment>; remove it"),
    (job(inside='<column name="A"><b/></column>'), 6, "<b> cannot stand in <column>"),
    (job(inside='<template xmlns="urn:x"><r/></template>'), 6, "is in a namespace"),
    (job('<column path="/r/e"/>'), 3, "<column> has no name"),
    (job('<column name=" "/>'), 3, "use some text"),
    (job('<column\nname="A"\nkee="true"/>'), 3, 'no attribute "kee"; use name, path, key,'),
    (job(reading='header="yes"'), 2, 'header cannot be "yes"; use false or true'),
    (job(reading='separator="semicolon"'), 2, "use up to 8 characters, tab, or hex:"),
    (job(reading='separator="hex:0A"'), 2, "names no text within a line"),
    (job(reading='max-row="lots"'), 2, "such as 4096, 64K"),
    (job(reading='max-row="2G"'), 2, "the limit is 1G"),
    (job(reading='max-row="99999999999999999999999"'), 2, "too large"),
    (job(reading='where="A < 1"'), 2, "write &lt; for <"),
    (job(writing='mode="rows"'), 5, "use aggregate or row"),
    (job(writing='indent="400"'), 5, "the limit is 16"),
    (job("\n" * 70000 + "<colum/>"), 70003, "<colum>"),
    (job(inside="<template><r><e rt:each=''/></r></template>"), 6, RT),
]

PARAMETERS = [
    (job(more='<param name="p"/>'), 4, "add --param p=VALUE"),
    (job(more='<param name="p" default=""/>' * 2), 4, "declared twice"),
    (job(writing='indent="{$p}"'), 5, 'no parameter "p"'),
    (job(writing='indent="{$p}"', more='<param name="p" default="wide"/>'), 5, 'be "wide"'),
    (pattern("{$p}.xml"), 5, 'no parameter "p"'),
    (template("<r>{$p}</r>"), 6, 'no parameter "p"'),
    (job(reading='where="A = {$p}"', more='<param name="p" default="1 or 1"/>'), 2, "write :p"),
]

INPUTS = [
    (job(reading='encoding="Klingon"'), 2, 'encoding "Klingon" is unknown'),
    (job(reading='separator="|" quote="|"'), 2, "separator and quote are both |"),
    (job(reading='format="xml" separator=";"'), 2, 'applies only to format="csv"'),
    (job(reading='format="xml" encoding="UTF-8"'), 2, "XML declares its own"),
    (job(reading='width="bytes"'), 2, 'applies only to format="fixed"'),
    (job(reading='qualified="true"'), 2, 'applies only to format="whole"'),
    (job('<namespace uri="urn:x"/>'), 3, '<namespace> applies only to format="xml"'),
    (job(reading='format="fixed"'), 3, "has no size"),
    (job(reading='format="whole"'), 3, "use FileName or Record"),
    (job('<column name="A"/>', 'format="xml"'), 3, "has no path"),
    (job(ROW + '<column name="B" path="/s/e"/>', 'format="xml"'), 3, "another root"),
    (job(reading='live="1s" ready=".done"'), 2, "without ready"),
    (job(reading='match="in/*.csv"'), 2, "cannot hold a /"),
    (job(reading='file="x.csv"'), 2, "to the inputs after the first"),
    (job(more="<input/>"), 4, "give it name, parent and on"),
    (job(more=LINES), 4, 'no earlier input is named "orders"'),
    (job(reading='name="lines"', more=LINES), 4, 'two inputs are named "lines"'),
    (job(reading='name="orders"', more=LINES.replace("K", "K,")), 4, "on lacks a name"),
    (job(reading='name="orders"', more=LINES.replace("/>", ' file="no.csv"/>')), 4, "no.csv"),
    (job(reading='name="orders"', more=LINES.replace("/>", ' on-error="reject"/>')), 4, "first"),
    (job(reading='name="orders" match="*"', more=LINES.replace("/>", ' match="*"/>')), 4, "own"),
    (job(reading='where="A ="'), 2, "A ="),
    (job(reading='header="false" where="B"'), 2, 'column "B" is not declared'),
    (job(f'<record tag="D">{ROW}</record>'), 2, 'give one row="true"'),
    (job(f'<record tag="D" row="true"/>{ROW}'), 3, "is in no <record>"),
    (job(f'<record tag="D" row="true">{ROW}</record>', 'header="true"'), 2, "without <record>"),
    (job(f'<record tag="D" row="true">{ROW}</record><record tag="D"/>'), 3, "two records"),
    *[
        (
            job(
                f'<record tag="D" row="true">{ROW}</record>'
                f'<record tag="T"><column name="N" equals="{total}"/></record>'
            ),
            3,
            words,
        )
        for total, words in [
            ("5", "use {count()}, {sum(COLUMN)}, or"),
            ("{sum(N)}", 'no row has a column "N"'),
        ]
    ],
]

COLUMNS = [
    (column('value="1" sql="2"'), 3, "to a column with no value"),
    (column('value="soon" type="date"'), 3, 'the value of column "A": "soon" is not a date'),
    (column('default="n/a" type="integer"'), 3, 'the default of column "A": "n/a"'),
    (column('scale="2"'), 3, 'with type="decimal"'),
    (column('type="integer" scale="2"'), 3, 'with type="decimal"'),
    (column('type="decimal" scale="39"'), 3, "the limit is 38"),
    (column('type="decimal" round="half-up"'), 3, "with a scale"),
    (column('type="decimal" thousands="."'), 3, 'say decimal=","'),
    (column('date-format="%d.%m.%Y"'), 3, 'with type="date"'),
    (column('type="date" date-format="DD.MM.YYYY"'), 3, "day, month and year"),
    (column('type="date" date-format="%m/%Y"'), 3, "day, month and year"),
    (column('type="datetime" date-format="%F %T %Z"'), 3, "%z for a zone"),
    (column('type="datetime" date-format="%F %I:%M"'), 3, "12-hour clock"),
    (column('type="datetime" date-format="%F %H:%M %p"'), 3, "use %I"),
    (column('type="datetime" date-format="%d.%m.%Y %H:%m"'), 3, "a code twice"),
    (column('type="date" write-format="YYYY"'), 3, "has no % codes"),
    (column('too-long="keep-left"'), 3, "with max-length"),
    (column('type="integer" max-length="3" too-long="keep-left"'), 3, "a cut number"),
    (column('unmapped="keep"'), 3, "with <map> entries"),
    (column("", '<map from="é" to="1"/><map from="e\u0301" to="2"/>'), 3, "mapped twice"),
    (column('size="3"'), 3, 'format="fixed"'),
    (column('equals="{count()}"'), 3, "in a <record>"),
    (job(ROW + '<column name="B" key="true"/>'), 3, "to a column with a path"),
    (job(ROW + '<column name="B" as="xml"/>'), 3, "that is written as XML"),
    (job('<column name="A" path="/r/e/@a" null="nil"/>'), 3, "not to an attribute"),
    (job('<column name="A" path="/r/e/@a" as="cdata"/>'), 3, "cannot hold CDATA"),
    (job(ROW + '<column name="B" sql="C"/><column name="C" sql="B"/>'), 3, "computed from itself"),
]

PATHS = [
    (path("/a//b"), 3, 'position 4: "/" cannot stand here'),
    (path("/é/*"), 3, 'position 4: "*" is not an XML name'),
    (path("/a/../b"), 3, 'position 4: ".." is not an XML name'),
    (path("/a/count(b)"), 3, 'position 4: "count" is a function'),
    (path("/a/b[1]"), 3, "position 6"),
    (path('/a/b[@x="1" or @y="2"]'), 3, "position 13"),
    (path('/a/b[@x="1" and @x="2"]'), 3, "fixed twice"),
    (path('/a/b[@x="1]'), 3, "never closes"),
    (path("/a/b/"), 3, "ends too soon"),
    (path("/a/@b/c"), 3, "position 6"),
    (path("/a/text()/c"), 3, "position 10"),
    (path("/a/order id"), 3, "position 10"),
    (path("/a/1st"), 3, "not an XML name"),
    (path("/a/child::b"), 3, "not an XML name"),
    (path("@a"), 3, "position 1"),
    (path(""), 3, "ends too soon"),
    (path("/"), 3, "names no node"),
    (path("/a/p:b"), 3, '"p" is not a declared prefix'),
    (path("/a/b/@xmlns"), 3, "use <namespace>"),
    (path("/a" * 129), 3, "the limit is 128 steps"),
    (path('/a/b[@x="1"]/@x'), 3, "both fixes and writes @x"),
    (path("/a"), 3, 'put key="true" on a column'),
    (job(ROW + '<column name="B" path="/r/f"/>'), 3, 'or say mode="row"'),
    (job(ROW + '\n<column name="B" path="r/e/@a"/>'), 4, '"A" (line 3) and "B" write the same'),
    (job('<column name="A" path="/r/e"/><column name="B" path="/r/e/text()"/>'), 3, "same node"),
    (job(ROW + '<column name="B" path="/s/e"/>'), 3, "give each root an output <column>"),
    (job("".join(f'<column name="{n}" path="/r/{n}" key="true"/>' for n in "AB")), 3, "has a key"),
    (job('<column name="A"/>'), 5, "nothing says what XML to write"),
    (
        job(
            '<column name="A" path="/r/e/@p:a"/><column name="B" path="/r/e/@q:a"/>',
            inside='<namespace prefix="p" uri="urn:x"/><namespace prefix="q" uri="urn:x"/>',
        ),
        3,
        "same node",
    ),
]

OUTPUTS = [
    *[
        (pattern(text), 5, "could leave the output")
        for text in ["/etc/x.xml", "../x.xml", "a/../../x", "{now(../%Y)}.xml", "%f/.."]
    ],
    (pattern("a//b.xml"), 5, "with no name"),
    (pattern("a/"), 5, "with no name"),
    (pattern("a" * 256), 5, "the limit is 255 bytes"),
    (pattern("%d.xml"), 5, "use %f, %% or %@"),
    (pattern("{A.xml"), 5, "has no closing }"),
    (
        pattern("{B}.xml"),
        5,
        'column "B" is not declared; add it to the <input> on line 2, or use A',
    ),
    (pattern("{count()}.xml"), 5, "cannot hold totals"),
    (pattern("{now(%Q)}.xml"), 5, "unknown % code"),
    (job(inside='<column name="B"/>'), 6, 'column "B" is not declared'),
    (job(inside='<column name="A"/>'), 5, "no output column holds the file"),
    (job(inside='<column name="X" path="/r/f"/>'), 6, '"X" receives nothing'),
    (job(inside='<column name="X" path="/"/>' * 2), 6, 'a column "X" already'),
    (job(inside='<column name="_input" path="/"/>'), 6, "already"),
    (job(writing='newline="nel"'), 5, "use lf or crlf"),
    (job(writing='header="true"'), 5, 'to format="fixed" or format="csv"'),
    (job(writing='encoding="ISO-8859-1" declaration="false"'), 5, "without an XML declaration"),
    (job(writing='fragment="true" declaration="true"'), 5, "without fragment"),
    (job(writing='mode="row" max-rows="5"'), 5, 'without mode="row"'),
    (job(writing='schema="no.xsd"'), 5, "no.xsd"),
    (job('<column name="A" path="/r/größe"/>', writing='encoding="US-ASCII"'), 3, 'has no "ö"'),
    (job(writing='encoding="US-ASCII"', inside="<comment>€</comment>"), 6, 'has no "€"'),
    (job(inside="<comment>a -- b</comment>"), 6, "cannot hold --"),
    (job(inside="<doctype>r [</doctype>"), 6, "not a well-formed declaration"),
    (job(inside="<doctype>r>&lt;!--x--</doctype>"), 6, "not a well-formed declaration"),
    (job(inside='<instruction target="XML"/>'), 6, "target cannot be"),
    (job(inside='<instruction target="t">?></instruction>'), 6, "cannot hold ?>"),
    (job(inside='<namespace prefix="xml" uri="urn:x"/>'), 6, "built into XML"),
    (job(inside='<namespace uri="urn:x"/><namespace uri="urn:y"/>'), 6, "two namespaces"),
    (job(inside='<chunk path="/r" file="no.xml"/>'), 6, "cannot be read"),
    (job(inside='<chunk path="/r" file="open.xml"/>'), 6, 'chunk "open.xml"'),
    (job(inside='<chunk path="/r" file="latin.xml"/>'), 6, "is not UTF-8"),
    (job(inside='<chunk path="/s" file="open.xml"/>'), 6, "a chunk cannot go there"),
    (flat("csv", 'indent="2"', ""), 5, "applies only to XML output"),
    (flat("csv"), 6, 'size="3" applies only to format="fixed"'),
    (flat("csv", 'newline="none"', ""), 5, "CSV rows need an end"),
    (flat("csv", inside="", columns=ROW), 3, "where XML is read, or written without a template"),
    (flat("fixed", inside=""), 5, "has no fields"),
    (flat("fixed", inside='<field name="A"/>'), 6, "has no size"),
    (flat("fixed", 'separator=";"'), 5, 'to format="csv"'),
    (flat("fixed", 'append="true" compress="zip"'), 5, "without compress"),
    (flat("fixed", 'width="bytes" encoding="UTF-16LE"'), 6, "a pad of 2 bytes cannot fill 3"),
    (flat("fixed", 'encoding="US-ASCII" newline="nel"'), 5, "cannot be written in"),
    (flat("csv", inside="<other-fields/>", reading='format="whole"'), 6, "CSV with a header"),
    (index('pattern="i.xml"', ""), 6, "has no <template>"),
    (index('pattern="{path}"', "<template><i/></template>"), 6, "an index is one file"),
    (index('pattern="i.xml"', "<template><i>{A}</i></template>"), 6, "use path or _input"),
]

TEMPLATES = [
    (template(""), 6, "the template is empty"),
    (template("<a/><b/>"), 6, "has 2 roots"),
    (template("<r/>", ROW), 3, "without a template"),
    (template("<r/>", after='<chunk path="/r" file="x"/>'), 6, "to a job with no template"),
    (template("<r/>", after='<column name="X" path="/r"/>'), 6, 'with path="/"'),
    (template('<r rt:each=""/>'), 6, "the root cannot repeat"),
    (template('<r rt:if="A"/>'), 6, "the root is always written"),
    (template('<r>\n<e rt:for=""/></r>'), 7, "rt:for is not a directive; use rt:each,"),
    (template("<r><rt:each/></r>"), 6, "directives are attributes"),
    (template('<r><e rt:from="lines"/></r>'), 6, 'add rt:each=""'),
    (template('<r><e rt:each="" rt:from="line"/></r>'), 6, 'no input is named "line"'),
    (template('<r><e rt:each="A,"/></r>'), 6, "lacks a column's name"),
    (template('<r><e rt:each="{A}"/></r>'), 6, "takes no braces"),
    (template('<r><e rt:split="A"/></r>'), 6, "go together"),
    (template('<r><e rt:split="A" rt:by=""/></r>'), 6, "go together"),
    (template('<r><e rt:split="A" rt:by=";"><f rt:each=""/></e></r>'), 6, "inside rt:split"),
    (
        template('<r><e rt:split="A" rt:by=";"/></r>', '<column name="A" as="xml"/>'),
        6,
        "plain text",
    ),
    (template('<r><e rt:is="1"/></r>'), 6, "nothing to compare"),
    (template('<r><e rt:if="A" rt:unless="B"/></r>'), 6, "cannot share an element"),
    *[
        (template(f'<r><l rt:each="" rt:from="lines">{inner}</l></r>'), 6, "the rows of orders")
        for inner in ["{sum(orders.A)}", '<o rt:each="" rt:from="orders"/>']
    ],
    (template("<r>{}</r>"), 6, "names nothing"),
    (template("<r>a}</r>"), 6, "write }} for a brace"),
    (template("<r>{avg()}</r>"), 6, "is not a function; use count, sum,"),
    (template("<r>{sum()}</r>"), 6, "names no column"),
    (template("<r>{id(A)}</r>"), 6, "takes no argument"),
    (template("<r>{count(line.*)}</r>"), 6, "names no input"),
    (template("<r>{position()}</r>"), 6, "nothing repeats here"),
    (template("<r>{sum(A)}</r>", '<column name="A" type="date"/>'), 6, "is not a number"),
    (template("<r><!--€--></r>", writing='encoding="ISO-8859-1"'), 6, 'has no "€"'),
    (template("<e>" * 129 + "</e>" * 129), 6, "the limit is 128"),
    (template("<e>" * 999 + "</e>" * 999), 6, "the limit is 128"),
    *[
        (template(body, writing='max-rows="5"'), 5, "exactly one outermost element")
        for body in [
            "<r/>",
            '<r><a rt:each=""/><b rt:each=""/></r>',
            '<r><a rt:each="" rt:from="lines"/></r>',
        ]
    ],
    (
        template(
            '<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="false">{A}</r>',
            writing='null="nil"',
        ),
        6,
        "writes xsi:nil",
    ),
]

LIMITS = [
    (job("".join(f'<column name="c{i}"/>' for i in range(16385))), 3, "the limit is 16,384"),
    (template("<r>" + "".join(f"{{c{i}}}" for i in range(16385)) + "</r>"), 6, "16,384"),
    (
        job(
            more='<param name="p0" default="0123456789"/>'
            + "".join(f'<param name="p{i + 1}" default="{f"{{$p{i}}}" * 10}"/>' for i in range(30))
        ),
        4,
        "the limit is 4 MiB",
    ),
]

PADDING = [
    (
        job('<column name="A" size="6" pad="0" implied-scale="2"/>', 'format="fixed"'),
        3,
        "zeros after a number",
    ),
    (
        flat(
            "fixed",
            inside='<field name="A" size="6" pad="0" align="center"/>',
            columns='<column name="A" type="integer"/>',
        ),
        6,
        'another one; add align="right"',
    ),
]

CASES = GRAMMAR + PADDING + PARAMETERS + INPUTS + COLUMNS + PATHS + OUTPUTS + TEMPLATES + LIMITS


def refusal(folder, text, *words):
    write(folder / "job.xml", text)
    done = rowtree("check", "job.xml", *words, cwd=folder)
    assert (done.returncode, done.stdout) == (2, b"")
    return done.stderr.decode()


@pytest.mark.parametrize(("text", "line", "words"), CASES, ids=[case[2] for case in CASES])
def test_refused(tmp_path, text, line, words):
    write(tmp_path / "open.xml", "<a>")
    write(tmp_path / "latin.xml", b"<a>\xe9</a>")
    message = refusal(tmp_path, text)
    assert message.startswith(f"job.xml:{line}: ")
    assert words in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["q=1"], '--param "q" is unknown; use p'),
        (["p"], "NAME=VALUE"),
        (["p=1", "p=2"], "given twice"),
        (["p=\x01"], "no control characters"),
        (["p=../x"], "could leave the output"),
    ],
)
def test_wrong_parameters(tmp_path, settings, words):
    text = job(writing='pattern="{$p}.xml"', more='<param name="p" default="x"/>')
    assert words in refusal(tmp_path, text, *[f"--param={setting}" for setting in settings])


def test_size_limit(tmp_path):
    largest = job().ljust(4 << 20)
    assert rowtree("check", write(tmp_path / "largest.xml", largest)).returncode == 0
    assert "the limit is 4 MiB" in refusal(tmp_path, largest + " ")


def test_missing_job(tmp_path):
    done = rowtree("check", "none.xml", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr == b"none.xml: the job cannot be read: No such file or directory\n"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (flat("fixed", inside='<field name="A" size="3" pad="0"/>'), "6: warning: pad="),
        (flat("fixed", inside='<field name="A" size="3" pad="0" align="left"/>'), None),
        (template("<r>{A}</r>"), "4: warning: nothing of this input is written"),
        (template("<r>{lines.A}</r>"), None),
        (template("<r>{count(lines.*)}</r>"), None),
        (template("<r>{A}</r>").replace('on="K"', 'on="K" required="true"'), None),
    ],
)
def test_what_is_likely_a_slip_loads_with_a_warning(tmp_path, text, warning):
    write(tmp_path / "job.xml", text)
    done = rowtree("check", "job.xml", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stderr.decode().startswith(f"job.xml:{warning}") if warning else not done.stderr
