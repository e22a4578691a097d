"""The drawing of docs/mapping/orders.job.xml as a file of its own, for the README.

To draw it anew, run this in tests/: python3 -m page.picture
"""

import re

from harness import PROJECT, rowtree

FOLDER = PROJECT / "docs/mapping"
PICTURE = FOLDER / "orders.svg"
MARGIN = 10


def picture():
    words = "check", "orders.job.xml", "orders.csv", "--html", "/dev/stderr"
    page = rowtree(*words, cwd=FOLDER, text=True, check=True).stderr
    style = re.search(r"<style>.*</style>", page)[0]
    lines = re.search(r'<g id="lines">\n(.*?)</g></defs>', page, re.S)[1]
    bands = re.findall(r'viewBox="0 \d+ (\d+) (\d+)"><use href="#lines"/>\n(.*?)</svg>', page, re.S)
    width, height = int(bands[0][0]) + MARGIN, sum(int(band[1]) for band in bands) + 2 * MARGIN
    size = f'width="{width}" height="{height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 -{MARGIN} {width} {height}">\n'
        f'{style}\n<rect y="-{MARGIN}" {size} fill="#fff"/>\n'
        f"{lines}{''.join(band[2] for band in bands)}</svg>\n"
    )


if __name__ == "__main__":
    PICTURE.write_text(picture())
