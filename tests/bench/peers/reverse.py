"""The orders job backwards, with iterparse. Usage: reverse.py FILE"""

import csv
import sys
from xml.etree.ElementTree import iterparse

HEADER = "customer_id,customer,city,order_id,date,status,sku,description,quantity,price"

with open(1, "w", encoding="utf-8", buffering=1 << 18) as out:
    write = csv.writer(out, lineterminator="\n").writerow
    write(HEADER.split(","))
    for _, element in iterparse(sys.argv[1]):
        if element.tag != "customer":
            continue
        who = [element.get("id"), element.findtext("name"), element.findtext("city")]
        for order in element.iterfind("order"):
            head = [*who, order.get("id"), order.findtext("date"), order.findtext("status")]
            for line in order.iterfind("line"):
                write([*head, line.get("sku"), *(cell.text for cell in line)])
        element.clear()
