"""Schemas, rows and components that several tests use."""

from xml.etree.ElementTree import canonicalize

from talend.items import java

ORDERS = "id:int, customer, amount:Double"
ROWS = "1;ann;10\n2;bob;2.50\n3;cy;\n4;ann;7\n"
CUSTOMERS = "ann;Oslo\nbob;Bern\nzed;Rome\n"


def xml(text):
    return canonicalize(text[text.index("?>") + 2 :], strip_text=True)


def rows_of(*names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


CATALOGUE = """<shop><shelf code="A"><item id="1"><name>Nut</name></item><item id="2"/></shelf>
<shelf code="B"/><shelf code="C"><item id="3"><name>Bolt</name></item></shelf></shop>"""


def reads_xml(item, schema, loop, **queries):
    mapping = [{"SCHEMA_COLUMN": name, "QUERY": java(path)} for name, path in queries.items()]
    options = {"FILENAME": '"in.xml"', "LOOP_QUERY": java(loop), "LIMIT": "-1"}
    return item.add("tFileInputXML", schema, MAPPING=mapping, **options)


def sorts(item, source, *keys):
    return item.add(
        "tSortRow", ORDERS, source, CRITERIA=rows_of("COLNAME", "SORT", "ORDER", rows=keys)
    )
