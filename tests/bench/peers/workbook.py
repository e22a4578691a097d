"""Writes the first sheet of a workbook as CSV, by openpyxl in read-only mode."""

import csv
import sys

import openpyxl

book = openpyxl.load_workbook(sys.argv[1], read_only=True)
rows = book.worksheets[0].iter_rows(values_only=True)
out = csv.writer(sys.stdout, lineterminator="\n")
out.writerow(next(rows))
out.writerows((*row[:4], row[4].date(), *row[5:]) for row in rows)
