"""jobs/accounts.xml by hand, with the standard library."""

import codecs
import csv
import struct
import sys

RECORD = struct.Struct(">60sH5s7s6s3s6si1s6x")
HEADER = "ACCOUNT-NO HOLDER CITY BRANCH OPENED-ON BALANCE CREDIT-LIMIT RATE LAST-AMOUNT POSTINGS"
decode = codecs.getdecoder("cp037")


def unpack(packed: bytes, scale: int) -> str:
    digits = packed.hex()
    sign = "-" if digits[-1] == "d" else ""
    return f"{sign}{int(digits[: -1 - scale])}.{digits[-1 - scale : -1]}"


def main() -> None:
    with open(sys.argv[1], "rb") as source, open(1, "w", encoding="utf-8", newline="") as target:
        out = csv.writer(target, lineterminator="\n")
        out.writerow([*HEADER.split(), "STATE"])
        while block := source.read(1000 * RECORD.size):
            for fields in RECORD.iter_unpack(block):
                start, branch, opened, balance, limit, rate, last, postings, state = fields
                text = decode(start)[0]
                out.writerow(
                    (
                        int(text[:10]),
                        text[10:40].rstrip(" \0"),
                        text[40:].rstrip(" \0"),
                        branch,
                        int(opened.hex()[:-1]),
                        unpack(balance, 2),
                        unpack(limit, 2),
                        unpack(rate, 4),
                        unpack(last, 2),
                        postings,
                        decode(state)[0].rstrip(" \0"),
                    )
                )


main()
