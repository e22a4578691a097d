"""Puts a run's figures into docs/speed.md, and draws its chart."""

import os
import re
from html import escape
from pathlib import Path

from timing import Figure

BAR_PITCH = 30
LABEL_WIDTH = 290
LONGEST_BAR = 370


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{os.cpu_count()} cores of {model[1] if model else 'a processor'}, {memory:.0f} GiB"


def chart(figures: list[Figure]) -> str:
    bars = sorted((f for f in figures if f.charted), key=lambda f: -f.value)
    height = BAR_PITCH * (len(bars) + 2)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" width="720" '
        'font-family="sans-serif" font-size="13">',
        f'<rect width="720" height="{height}" fill="white"/>',
        '<text x="10" y="24" font-weight="bold">CSV to XML: speed as a multiple of mawk\'s</text>',
    ]
    for number, bar in enumerate(bars):
        top = BAR_PITCH * number + 42
        name = bar.label.split(":")[0]
        width = round(LONGEST_BAR * bar.value / bars[0].value)
        colour = "#1f6f54" if name.startswith("rowtree") else "#b5b9bd"
        lines += [
            f'<text x="{LABEL_WIDTH - 10}" y="{top + 15}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width}" height="20" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + width + 6}" y="{top + 15}">{bar.value:.2f}×</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])


def publish(figures: list[Figure], docs: Path) -> None:
    rows = "".join(
        f"| {f.label} | {f.value:.0f} MiB |\n"
        if f.unit == "MiB"
        else f"| {f.label} | {f.value:.2f}× |\n"
        for f in figures
    )
    table = f"Measured on {hardware()}.\n\n| what | figure |\n|---|--:|\n{rows}"
    page = docs / "speed.md"
    before, _, rest = page.read_text().partition("<!-- figures -->\n")
    _, end, after = rest.partition("<!-- end of figures -->")
    page.write_text(f"{before}<!-- figures -->\n{table}{end}{after}")
    (docs / "speed.svg").write_text(chart(figures))
