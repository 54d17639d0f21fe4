import math
import random
from datetime import date

import pytest

from kgdst.linking.dates import iso_date
from kgdst.quantities import find_quantities


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A table for four at 7:30 on Friday", "number 4, time 07:30, date Friday"),
        ("at 05:30 pm or 5:30 p.m. or 530pm", "time 17:30, time 17:30, time 17:30"),
        ("seven thirty tonight", "time 19:30, date tonight"),
        ("tomorrow evening, at 8", "date tomorrow, time 20:00"),
        ("Good evening, is there a train at 8?", "time 08:00"),
        ("quarter to 6, half nine, 12 am, noon", "time 05:45, time 09:30, time 00:00, time 12:00"),
        ("twenty-five people, or about 7 people", "number 25, number 7"),
        ("1,200 dollars, -5 degrees, 2.5 kg", "number 1200, number -5, number 2.5"),
        ("that one, or the second one, on the 5th floor", ""),
        ("3 nights from the twenty first", "number 3, date the twenty first"),
        ("Sat,  Aug 18, 2018 for one", "date Sat,  Aug 18, 2018, number 1"),
        ("I sat in the sun. May I march?", ""),
    ],
)
def test_what_is_found(text, expected):
    assert ", ".join(f"{q.type} {q.value}" for q in find_quantities(text) if q.sure) == expected


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("Wednesday", "2027-03-10"),
        ("Monday", "2027-03-15"),
        ("next Friday", "2027-03-19"),
        ("Monday this week", "2027-03-08"),
        ("the day after tomorrow", "2027-03-12"),
        ("two weeks from now", "2027-03-24"),
        ("the 31st", "2027-03-31"),
        ("the third", "2027-04-03"),
        ("5th of next month", "2027-04-05"),
        ("January 2", "2028-01-02"),
        ("25/12/2027", "2027-12-25"),
        ("2027-01-02", "2027-01-02"),
        ("01/02/2027", None),
        ("February 30", None),
        ("next week", None),
    ],
)
def test_the_day_meant_on_wednesday_the_tenth_of_march(words, day):
    assert iso_date(words, date(2027, 3, 10)) == day


def test_any_text_gives_spans_that_lie_in_it_and_valid_values():
    pieces = "0 7 12 24 31 99 2027 twenty one first hundred half to past at".split()
    pieces += "pm a.m. : . / - , may friday in days İ".split()
    for seed in range(1500):
        draw = random.Random(seed)
        text = "".join(piece + draw.choice(["", " ", " ", "  "]) for piece in draw.choices(pieces, k=7))
        for found in find_quantities(text):
            assert 0 <= found.start < found.end <= len(text)
            if found.type == "number":
                assert math.isfinite(float(found.value))
            elif found.type == "time":
                assert found.value is None or "00:00" <= found.value <= "23:59"
            else:
                assert found.value == text[found.start : found.end]
                day = iso_date(found.value, date(2027, 3, 10))
                assert day is None or date.fromisoformat(day)
