"""Real data and official schemas, through a mount. xmllint is the judge."""

import errno
import gzip
import random
from collections import Counter
from decimal import Decimal
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from harness import EXAMPLES, SEPA_PARAMS, need_program, public_data, run, table

ORDERS = """<job version="1">
  <input>
    <column name="orderID" path="/orders/order/@id"/>
    <column name="productID" path="/orders/order/line/@product" key="true"/>
    <column name="quantity" path="/orders/order/line/quantity"/>
  </input>
  <output/>
</job>"""
CITIES = """<job version="1">
  <input group="GROUP">
    <column name="country" path="/world/country/@name"/>
    <column name="subcountry" path="/world/country/region/@name"/>
    <column name="geonameid" path="/world/country/region/city/@id" key="true"/>
    <column name="name" path="/world/country/region/city"/>
  </input>
  <output/>
</job>"""


def example(mount, name, **params):
    words = [f"--param={key}={value}" for key, value in params.items()]
    return mount(EXAMPLES / name / "job.xml", *words, *(SEPA_PARAMS if name == "sepa" else []))


def copy_in(m, *names):
    for name in names:
        path = public_data(name)
        m.put(path.name, path.read_bytes())


def lint(*paths, schema=None):
    options = ["--schema", schema] if schema else []
    done = run(need_program("xmllint"), "--noout", "--nonet", *options, *paths)
    assert done.returncode == 0, done.stderr


def parse(path):
    lint(path)
    return ElementTree.parse(path).getroot()


def texts(element, path):
    """`path` has no prefixes, and fits any namespace."""
    return [found.text for found in element.iterfind(".//{*}" + path.replace("/", "/{*}"))]


def test_northwind_orders(mount):
    m = mount(ORDERS)
    copy_in(m, "northwind/order_details.csv")
    orders = parse(m.output / "order_details.xml")
    quantities = [int(text) for text in texts(orders, "line/quantity")]
    assert (len(orders), len(quantities), sum(quantities)) == (830, 2155, 51_317)


def test_world_cities_as_they_come(mount):
    m = mount(CITIES.replace("GROUP", "adjacent"))
    copy_in(m, "world-cities/world-cities.csv")
    assert len(texts(parse(m.output / "world-cities.xml"), "city")) == 34_032
    assert 'group="anywhere"' in m.status()["world-cities.csv"]["message"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_world_cities_grouped(mount, shuffled):
    content = public_data("world-cities/world-cities.csv").read_bytes()
    header, *lines = content.splitlines(keepends=True)
    if shuffled:
        random.Random(4).shuffle(lines)
    m = mount(CITIES.replace("GROUP", "anywhere"))
    m.put("w.csv", header + b"".join(lines))

    world = parse(m.output / "w.xml")
    assert len(world) == len({country.get("name") for country in world}) == 244
    assert all(len(c) == len({region.get("name") for region in c}) for c in world)
    found = Counter((c.get("name"), r.get("name"), i.text) for c in world for r in c for i in r)
    columns = ("country", "subcountry", "name")
    assert found == Counter(tuple(row[c].strip(" ") for c in columns) for row in table(content))


def test_sepa(mount):
    schema = public_data("sepa/pain.001.001.09.xsd")
    m = example(mount, "sepa", schema=schema)
    export = (EXAMPLES / "sepa/zahlungen.csv").read_bytes()
    m.put("z.csv", export)
    lint(m.output / "z.xml", schema=schema)
    first = m.documents()["z.xml"]
    document = ElementTree.fromstring(first)
    assert texts(document, "ReqdExctnDt/Dt") == ["2026-12-24", "2026-12-28"]
    assert texts(document, "NbOfTxs") == ["3", "2", "1"]
    assert texts(document, "CtrlSum") == ["13324.40", "13234.50", "89.90"]
    assert texts(document, "Cdtr/Nm") == [
        "Baeckerei Sued GmbH",
        "Strassenbau Nord AG",
        "Holz + Soehne KG",
    ]

    m.put("z.csv", export)
    assert (m.state("z.csv"), m.documents()) == ("done", {"z.xml": first})
    m.put("z.csv", export.replace(b"RE-4471", b"RE-4502"))
    assert m.documents()["z.xml"] == first
    assert texts(parse(m.output / "z_1.xml"), "GrpHdr/CtrlSum") == ["89.90"]


def test_sepa_names_the_input_line(mount):
    m = example(mount, "sepa", schema=public_data("sepa/pain.001.001.09.xsd"))
    export = (EXAMPLES / "sepa/zahlungen.csv").read_bytes()
    try:
        m.put("z.csv", export.replace(b"KG;DE", b"KG;D-"))
    except OSError as error:
        assert error.errno == errno.EBADMSG
    status = m.status()["z.csv"]
    assert (status["state"], m.documents()) == ("failed", {})
    assert status["message"].startswith("z.csv:3: column IBAN: ")


UBL_SCHEMA = "ubl/maindoc/UBL-Invoice-2.2.xsd"
ITEMS = "INVOICE,KIND,TEXT,QUANTITY,UNIT,PRICE,CATEGORY,RATE\n"
INVOICES = "INVOICE,DATE,DUE,CUSTOMER,PREPAID,ROUNDING\n"


def test_ubl(mount):
    m = example(mount, "ubl", schema=public_data(UBL_SCHEMA))
    for name in ("invoices.csv", "items.csv"):
        m.put(name, (EXAMPLES / "ubl" / name).read_bytes())
    assert len(m.documents()) == 2, m.status()
    lint(*m.output.iterdir(), schema=public_data(UBL_SCHEMA))


def test_ubl_of_northwind(mount):
    m = example(mount, "ubl")
    orders = table(public_data("northwind/orders.csv").read_bytes())
    lines = table(public_data("northwind/order_details.csv").read_bytes())
    rows = (f"{o['orderID']},{o['orderDate'][:10]},2026-01-01,BIRCH,,\n" for o in orders)
    m.put("invoices.csv", INVOICES + "".join(rows))
    prices = (Decimal(line["unitPrice"]) * (1 - Decimal(line["discount"])) for line in lines)
    rows = (
        f"{line['orderID']},line,{line['productID']},{line['quantity']},,{price},S,19\n"
        for line, price in zip(lines, prices, strict=True)
    )
    m.put("items.csv", ITEMS + "".join(rows))
    invoices = [ElementTree.fromstring(content) for content in m.documents().values()]
    assert len(invoices) == 830, m.status()
    for path in ("TaxExclusiveAmount", "InvoiceLine/LineExtensionAmount"):
        total = sum(Decimal(text) for invoice in invoices for text in texts(invoice, path))
        assert total == Decimal("1265793.29")


def amounts(invoice):
    """Its VAT breakdown, and those of its totals that are not 0."""
    parts = ("TaxableAmount", "TaxAmount", "Percent")
    breakdown = {
        (texts(subtotal, "ID")[0], *(Decimal(texts(subtotal, part)[0]) for part in parts))
        for subtotal in invoice.iterfind("{*}TaxTotal/{*}TaxSubtotal")
    }
    totals = [*invoice.find("{*}LegalMonetaryTotal"), invoice.find("{*}TaxTotal/{*}TaxAmount")]
    return breakdown, {total.tag: Decimal(total.text) for total in totals if Decimal(total.text)}


def item_row(name, element):
    kind, amount = "line", element.findtext("{*}LineExtensionAmount")
    if not amount:
        is_charge = element.findtext("{*}ChargeIndicator") in ("true", "1")
        kind, amount = "charge" if is_charge else "allowance", element.findtext("{*}Amount")
    tax = next(part for part in element.iter() if part.tag.endswith("TaxCategory"))
    sign, price = Decimal(1).copy_sign(Decimal(amount)), abs(Decimal(amount))
    return f"{name},{kind},x,{sign},,{price},{texts(tax, 'ID')[0]},{texts(tax, 'Percent')[0]}\n"


def test_ubl_gives_the_totals_of_published_invoices(mount):
    published = {path.stem: parse(path) for path in public_data("en16931").iterdir()}
    invoices, items = INVOICES, ITEMS
    for name, invoice in published.items():
        paid = ("".join(texts(invoice, t)) for t in ("PrepaidAmount", "PayableRoundingAmount"))
        invoices += f"{name},2026-01-01,2026-02-01,HARBO,{','.join(paid)}\n"
        for tag in ("InvoiceLine", "AllowanceCharge"):
            items += "".join(item_row(name, element) for element in invoice.iterfind("{*}" + tag))
    m = example(mount, "ubl", schema=public_data(UBL_SCHEMA))
    m.put("invoices.csv", invoices)
    m.put("items.csv", items)
    assert len(m.documents()) == len(published) >= 5, m.status()
    for name, invoice in published.items():
        assert amounts(parse(m.output / f"invoice-{name}.xml")) == amounts(invoice), name


def test_sitemaps(mount):
    schema = public_data("sitemap/sitemap.xsd")
    m = example(mount, "sitemap", schema=schema)
    copy_in(m, "world-cities/world-cities.csv")
    listed = texts(parse(m.output / "world-cities-index.xml"), "loc")
    paths = [m.output / url.removeprefix("https://example.org/") for url in listed]
    lint(*paths, schema=schema)
    parts = [texts(ElementTree.fromstring(gzip.decompress(p.read_bytes())), "loc") for p in paths]
    assert [len(part) for part in parts] == [10_000, 10_000, 10_000, 4032]

    def url(row):
        country, name = (quote(row[c].strip(" "), safe="") for c in ("country", "name"))
        return f"https://example.org/{country}/{name}-{row['geonameid']}"

    rows = table(public_data("world-cities/world-cities.csv").read_bytes())
    assert sum(parts, []) == [url(row) for row in rows]


def test_iati(mount):
    m = example(mount, "iati")
    copy_in(m, "iati/transactions.csv", "iati/main.csv")
    lint(m.output / "main.xml")
    ours, theirs = (
        ElementTree.canonicalize(from_file=path, strip_text=True)
        for path in (m.output / "main.xml", public_data("iati/expected.xml"))
    )
    assert ours == theirs
