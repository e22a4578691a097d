"""The orders job as a script. Usage: orders.py adjacent|anywhere FILE"""

import csv
import sys
from itertools import groupby
from operator import itemgetter


def text(value):
    return value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def anywhere(rows, key):
    groups = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups.items()


def convert(rows, group, write):
    write('<?xml version="1.0" encoding="UTF-8"?>\n<customers>\n')
    for (customer, name, city), orders in group(rows, itemgetter(0, 1, 2)):
        write(f'  <customer id="{customer}">\n    <name>{text(name)}</name>\n')
        write(f"    <city>{text(city)}</city>\n")
        for (order, date, status), lines in group(orders, itemgetter(3, 4, 5)):
            write(f'    <order id="{order}">\n      <date>{date}</date>\n')
            write(f"      <status>{status}</status>\n")
            for line in lines:
                write(
                    f'      <line sku="{line[6]}">\n'
                    f"        <description>{text(line[7])}</description>\n"
                    f"        <quantity>{line[8]}</quantity>\n"
                    f"        <price>{line[9]}</price>\n      </line>\n"
                )
            write("    </order>\n")
        write("  </customer>\n")
    write("</customers>\n")


with (
    open(sys.argv[2], encoding="utf-8", newline="") as source,
    open(1, "w", encoding="utf-8", buffering=1 << 18) as out,
):
    reader = csv.reader(source)
    next(reader)
    convert(reader, groupby if sys.argv[1] == "adjacent" else anywhere, out.write)
