"""The benchmark's inputs: seeded order lines, in several guises."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

HEADER = "customer_id,customer,city,order_id,date,status,sku,description,quantity,price"
LATIN = (
    "Northern Traders,Müller & Söhne,Blue Harbour Foods,Atelier Côté,Pacific Hardware",
    "Boston,São Paulo,Rotterdam,Kraków,Melbourne,Toronto,Lyon,Osaka",
    "Steel bracket,Copper pipe 15 mm,Washer <M8>,Oak panel,Cable tie black,Hinge brass",
)
NON_ASCII = (
    "Северные торговцы,大阪金物株式会社,Εμπορική Πειραιώς,서울 식품 무역,Уральский метиз",
    "Новосибирск,東京都港区,Θεσσαλονίκη,부산광역시,Владивосток,กรุงเทพ,北京市,Київ",
    "Кронштейн стальной,銅管十五ミリ,Шайба <М8>,Δρύινο πλαίσιο,검정 케이블 타이,真鍮の蝶番",
)
WIDE_COLUMNS = 200


def order_lines(words: tuple[str, str, str] = LATIN) -> Iterator[str]:
    """Endless lines, sorted by customer and order."""
    firms, cities, goods = (text.split(",") for text in words)
    rng = random.Random(1)
    customer = order = 0
    while True:
        customer += 1
        who = f"C{customer:07},{rng.choice(firms)},{rng.choice(cities)}"
        for _ in range(rng.randint(1, 9)):
            order += 1
            date = f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            head = f"{who},{order:08},{date},{rng.choice(['open', 'shipped', 'paid'])}"
            for _ in range(rng.randint(1, 7)):
                bits = rng.getrandbits(48)
                price = f"{bits % 997}.{bits % 89:02}"
                yield f"{head},SKU-{bits % 99991:05},{goods[bits % 6]},{bits % 97 + 1},{price}"


def save(path: Path, header: str, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.write(header + "\n")
        out.writelines(line + "\n" for line in lines)
    return path


def orders(path: Path, rows: int, words: tuple[str, str, str] = LATIN) -> Path:
    return save(path, HEADER, islice(order_lines(words), rows))


def quoted(path: Path, rows: int) -> Path:
    lines = ('"' + line.replace(",", '","') + '"' for line in islice(order_lines(), rows))
    return save(path, HEADER, lines)


def shuffled(path: Path, rows: int) -> Path:
    lines = list(islice(order_lines(), rows))
    random.Random(2).shuffle(lines)
    return save(path, HEADER, lines)


def wide(path: Path, job: Path, rows: int) -> Path:
    """The cells of `rows` order lines, laid side by side, and a job that writes them all."""
    names = [f"c{number}" for number in range(WIDE_COLUMNS)]
    columns = "".join(f'<column name="{name}" path="/rows/row/{name}"/>' for name in names)
    job.write_text(f'<job version="1"><input>{columns}</input><output/></job>')
    per_row = WIDE_COLUMNS // len(HEADER.split(","))
    lines = order_lines()
    wide_lines = (",".join(islice(lines, per_row)) for _ in range(rows // per_row))
    return save(path, ",".join(names), wide_lines)
