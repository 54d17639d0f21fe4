"""The day that a date's words name, given a day to count from."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from kgdst.quantities import MONTH, WEEKDAY, in_digits


def iso_date(words: str, today: date) -> str | None:
    """The day that some words name: the next such day, if they leave it open. None if they are ambiguous.

    >>> [iso_date(words, date(2027, 1, 4)) for words in ("Friday", "the 2nd", "in two days", "01/02/2027")]
    ['2027-01-08', '2027-02-02', '2027-01-06', None]
    """
    said = in_digits(words)[0]
    with suppress(ValueError, OverflowError):
        day = _relative_day(said, today) or _calendar_day(said, today)
        return day.isoformat() if day else None
    return None


def _relative_day(said: str, today: date) -> date | None:
    for word, days in (("after tomorrow", 2), ("tomorrow", 1), ("yesterday", -1)):
        if word in said:
            return today + timedelta(days)
    if ahead := re.search(r"\b(\d+|an?) (day|week|month)s?\b(?! of)", said):
        return today + relativedelta(**{f"{ahead[2]}s": int(ahead[1]) if ahead[1].isdigit() else 1})  # type: ignore[arg-type]
    if re.search(r"\d", said) or not (weekday := re.search(WEEKDAY, said)):
        return today if re.search("today|tonight|morning|afternoon|evening", said) else None
    number = parser.parserinfo().weekday(weekday[0]) or 0
    if "last" in said:
        return today + relativedelta(days=-7, weekday=number)
    weeks = 1 if "next" in said else 0 if "this week" in said else None  # "next Friday" is next week's
    if weeks is None:
        return today + relativedelta(weekday=number)
    return today + timedelta(7 * weeks + number - today.weekday())


def _calendar_day(said: str, today: date) -> date | None:
    if not re.search(r"\d", said):
        return None
    start = datetime(today.year, today.month, 1) + relativedelta(months="next month" in said)
    words = re.sub(r"\b(?:this|next|the|month|day)\b", "", said)
    day, swapped = (parser.parse(words, default=start, dayfirst=first).date() for first in (False, True))
    if day != swapped and re.search(r"(?<![\d/.-])\d\d?[/.-]\d\d?[/.-]", said):
        return None
    if day < today and not re.search(r"\d{4}|[/.-]\d|this month", said):
        return day + (relativedelta(years=1) if re.search(MONTH, said) else relativedelta(months=1))
    return day
