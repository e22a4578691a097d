"""symbols, months and years-from."""

import datetime
import random

import pytest

from reading import assert_fails, read, rows

MONEY = 'type="decimal" thousands="," symbols="€ EUR $ US$ Rs Fr."'
FRENCH = "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."


def values(folder, attributes, cells):
    data = "".join(f'"{cell}"\n' for cell in cells)
    done = read(
        folder, 'header="false" on-error="reject"', f'<column name="V" {attributes}/>', data
    )
    bad = {int(reject["line"]) for reject in done.rejects}
    good = iter(rows(done))
    return [None if line in bad else next(good)[0] for line in range(1, len(cells) + 1)]


def test_symbols(tmp_path):
    cases = {
        "US$ 1,200.50": "1200.50",
        "$.50": "0.50",
        "Fr.5": "5",
        "5\u202f€": "5",
        "5\u2009EUR -": "-5",
        "- €\t5": "-5",
        "\u2212€5": "-5",
        "(€5)": "-5",
        "€ (5)": "-5",
        "(5) €": "-5",
        "5e-1EUR": "0.5",
        "€": None,
        "-€": None,
        "€5€": None,
        "€$5": None,
        "-€-5": None,
        "-5€-": None,
        "5€5": None,
        "€ 1 5": None,
        "5 USD": None,
        "5 eur": None,
        "(€5": None,
        "Rs.500": None,
        "€" + "0" * 300: None,
    }
    assert values(tmp_path, MONEY, list(cases)) == list(cases.values())


def test_months(tmp_path):
    cases = {
        "1 FÉVR. 2024": "2024-02-01",
        "1 aou\u0302t 2024": "2024-08-01",
        "1 mai2024": "2024-05-01",
        "2024-05-01": "2024-05-01",
        "1 May 2024": None,
        "1 maix 2024": None,
        "30 févr. 2024": None,
    }
    attributes = f'type="date" date-format="%d %b %Y" months="{FRENCH}"'
    assert values(tmp_path, attributes, list(cases)) == list(cases.values())


def test_the_longest_month_wins_and_a_fraction_stays(tmp_path):
    czech = "leden únor březen duben květen červen červenec srpen září říjen listopad prosinec"
    attributes = f'type="datetime" date-format="%B %d %y %T.%f" months="{czech}" years-from="1900"'
    assert values(tmp_path, attributes, ["červenec 4 24 10:00:00.25"]) == ["1924-07-04T10:00:00.25"]


@pytest.mark.parametrize("form", ["%d%m%y", "%y-%j", "%a %d/%m/%y"])
@pytest.mark.parametrize("first", [1900, 1950, 2001])
def test_each_of_the_hundred_years(tmp_path, form, first):
    chance = random.Random(first)
    days = [
        datetime.date(year, 1, 1) + datetime.timedelta(chance.randrange(365))
        for year in range(first, first + 100)
    ]
    attributes = f'type="date" date-format="{form}" years-from="{first}"'
    assert values(tmp_path, attributes, [day.strftime(form) for day in days]) == list(
        map(str, days)
    )


def test_a_year_has_two_digits_and_its_own_leap_day(tmp_path):
    attributes = 'type="date" date-format="%d/%m/%y" years-from="1900"'
    assert values(tmp_path, attributes, ["29/02/00", "01/01/1950", "01/01/5"]) == [None] * 3


@pytest.mark.parametrize(
    ("attributes", "cell", "cure"),
    [
        ('type="decimal"', "12.50 €", "symbols"),
        ('type="integer"', '="007"', 'unwrap="true"'),
        ('type="date"', '="2024-03-01"', 'unwrap="true"'),
        ('type="date" date-format="%d %b %Y"', "1 Mär 2024", "months"),
        ('required="true"', "", 'fill="down"'),
    ],
)
def test_errors_name_their_cure(tmp_path, attributes, cell, cure):
    assert_fails(read(tmp_path, "", f'<column name="V" {attributes}/>', f"N,V\n1,{cell}\n"), cure)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('symbols="€"', 'with type="decimal"'),
        ('type="decimal" symbols="-"', "could be part of a number"),
        ('type="decimal" symbols="m2"', "could be part of a number"),
        ('type="decimal" decimal="," symbols=",--"', "could be part of a number"),
        (f'type="date" months="{FRENCH}"', "has %b or %B"),
        ('type="date" date-format="%d%b%Y" months="a b"', "twelve different names"),
        ('type="date" date-format="%d%b%Y" months="a b c d e f g h i j k A"', "twelve different"),
        ('type="date" date-format="%d%m%Y" years-from="1950"', "has %y"),
        ('type="date" date-format="%d%m%y" years-from="50"', "a year such as 1950"),
    ],
)
def test_refusals(tmp_path, attributes, message):
    done = read(tmp_path, "", f'<column name="V" {attributes}/>', "V\n")
    assert (done.status, message in done.messages) == (2, True), done.messages
