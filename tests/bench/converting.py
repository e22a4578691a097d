"""What `rowtree convert` is measured on."""

import inputs
from timing import JOBS, Bench, convert

ORDERS = "$JOBS/orders.xml"
MAWK = 'mawk -f "$PEERS/orders.awk" in.csv'
SAXON = "java -Xmx4g -cp /usr/share/java/Saxon-HE.jar net.sf.saxon.Transform -it"


def peers(bench: Bench) -> None:
    inputs.orders(bench.work / "in.csv", bench.rows)
    limit = "cat in.csv > /dev/null; dd if=mawk.out bs=1M status=none"
    best = bench.race({"mawk": MAWK, "convert": convert(ORDERS, "in.csv"), "limit": limit})
    slow = {
        "python": '"$PYTHON" "$PEERS/orders.py" adjacent in.csv',
        "saxon": f'{SAXON} "-xsl:$PEERS/orders.xsl" "input=file://$PWD/in.csv"',
    }
    best |= bench.race(slow, rounds=2)
    bench.require_same("mawk.out", "convert.out", "python.out", "saxon.out")
    names = {
        "limit": "Reading the input and copying the output",
        "convert": "rowtree convert",
        "mawk": "A mawk script",
        "python": "A Python script",
        "saxon": "Saxon-HE",
    }
    for name, label in names.items():
        bench.note(f"{label}: speed over mawk's", best["mawk"] / best[name], charted=True)
    bench.note("rowtree convert: peak memory", bench.peak_mib("convert"), "MiB")


def guises(bench: Bench) -> None:
    sources = {
        "plain": inputs.orders(bench.work / "plain.csv", bench.rows),
        "quoted": inputs.quoted(bench.work / "quoted.csv", bench.rows),
        "foreign": inputs.orders(bench.work / "foreign.csv", bench.rows, inputs.NON_ASCII),
        "wide": inputs.wide(bench.work / "wide.csv", bench.work / "wide.xml", bench.rows),
        "totals": bench.work / "plain.csv",
    }
    jobs = {"wide": "wide.xml", "totals": "$JOBS/totals.xml"}
    best = bench.race({n: convert(jobs.get(n, ORDERS), p.name) for n, p in sources.items()})
    bench.require_same("plain.out", "quoted.out")
    bench.shell('mawk -f "$PEERS/orders.awk" foreign.csv | cmp - foreign.out')
    rate = {name: path.stat().st_size / best[name] for name, path in sources.items()}
    names = {
        "quoted": "Every cell quoted",
        "foreign": "Mostly non-ASCII text",
        "wide": "200 columns",
        "totals": "A template with totals at three levels",
    }
    for name, label in names.items():
        bench.note(
            f"{label}: input bytes a second over the plain job's", rate[name] / rate["plain"]
        )


def shuffled(bench: Bench) -> None:
    inputs.shuffled(bench.work / "in.csv", bench.rows)
    python = '"$PYTHON" "$PEERS/orders.py" anywhere in.csv'
    best = bench.race({"convert": convert("$JOBS/shuffled.xml", "in.csv"), "python": python}, 2)
    bench.require_same("python.out", "convert.out")
    bench.note("Shuffled rows: speed over the Python script's", best["python"] / best["convert"])


def schema(bench: Bench) -> None:
    inputs.orders(bench.work / "in.csv", bench.rows)
    xmllint = 'xmllint --noout --stream --schema "$JOBS/orders.xsd" apart.out 2> /dev/null'
    contenders = {
        "together": convert("$JOBS/schema.xml", "in.csv"),
        "xmllint": xmllint,
    }
    bench.shell(f"{convert(ORDERS, 'in.csv')} > apart.out")
    best = bench.race(contenders)
    bench.require_same("apart.out", "together.out")
    bench.note("With a schema: time over xmllint's alone", best["together"] / best["xmllint"])


def formats(bench: Bench) -> None:
    inputs.orders(bench.work / "in.csv", bench.rows)
    mawk = 'mawk -f "$PEERS/fixed.awk" in.csv'
    best = bench.race({"fixed": convert("$JOBS/fixed.xml", "in.csv"), "mawk": mawk})
    bench.require_same("mawk.out", "fixed.out")
    bench.note("Fixed-width output: speed over mawk's printf", best["mawk"] / best["fixed"])

    bench.shell(f"{MAWK} > in.xml")
    python = '"$PYTHON" "$PEERS/reverse.py" in.xml'
    best = bench.race({"reverse": convert(ORDERS, "--reverse in.xml"), "python": python}, 2)
    bench.require_same("in.csv", "python.out", "reverse.out")
    bench.note("XML to CSV: speed over Python's iterparse", best["python"] / best["reverse"])


def note_growth(bench: Bench, label: str, job: str, rounds: int) -> None:
    """The small input runs ten times on end: alone, it could slip between two spells of noise."""
    small, large = (convert(job, f"{name}.csv", peak=name) for name in ("small", "large"))
    best = bench.race({"small": "; ".join([small] * 10), "large": large}, rounds)
    bench.note(f"{label}: time for ten times the rows", best["large"] / (best["small"] / 10))
    bench.note(f"{label}: peak memory", bench.peak_mib("small"), "MiB")
    bench.note(f"{label}: peak memory for ten times the rows", bench.peak_mib("large"), "MiB")


def growth(bench: Bench) -> None:
    inputs.orders(bench.work / "small.csv", bench.rows // 2)
    inputs.orders(bench.work / "large.csv", bench.rows * 5)
    note_growth(bench, "The plain job", ORDERS, bench.rounds)


def shuffled_growth(bench: Bench) -> None:
    inputs.shuffled(bench.work / "small.csv", bench.rows // 2)
    inputs.shuffled(bench.work / "large.csv", bench.rows * 5)
    job = (JOBS / "totals.xml").read_text().replace('group="adjacent"', 'group="anywhere"')
    job = job.replace("<output>", f'<output schema="{JOBS}/orders.xsd">')
    (bench.work / "job.xml").write_text(job)
    note_growth(bench, "Shuffled, with totals and a schema", "job.xml", 2)
