"""Numbers, times and dates in a turn. We find their words; text2num and dateutil say what they are worth."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import lru_cache
from typing import Literal, NamedTuple

from dateutil import parser
from text_to_num import find_numbers

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
_SHORT_WEEKDAY = r"(?:mon|tues?|wed|thur?s?|fri|sat|sun)\b\.?"  # words of their own, so only before a date
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NTH = rf"{_DAY}(?:st|nd|rd|th)\b"
_YEAR = rf"(?:(?:, ?| | of )(?:19|20)\d\d\b)?(?:,? {WEEKDAY})?"
# "The 5th" is a date and "at 7" a time, but not in "the 5th floor" and "at 7 people".
_ENDS_PHRASE = r"(?! (?!(?:at|on|for|in|to|and|or|if|is|please|today|tomorrow|next|this|until|from)\b)[a-z])"
_CALENDAR = (
    rf"(?:the )?{_DAY}(?:st|nd|rd|th)? (?:day )?(?:of )?{MONTH}{_YEAR}"
    rf"|{MONTH}\.? +(?:the )?{_DAY}(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]\.?m\b){_YEAR}"
    r"|\d{4}[/-]\d\d?[/-]\d\d?\b|\d\d?[/.-]\d\d?[/.-](?:\d\d){1,2}\b"
    rf"|(?:the )?{_NTH} of (?:this|next|the) month|(?:the )?{_NTH}{_ENDS_PHRASE}"
)
_AMOUNT = r"(?:about |around )?(?:\d+|an?|a couple(?: of)?|a few|half an?)"
_WHICH = r"(?:this coming|this|next|coming|last)"
_DATE = re.compile(
    rf"\b(?:(?:(?:{WEEKDAY}|{_SHORT_WEEKDAY}),? +)?(?:{_CALENDAR})"
    rf"|(?:{_WHICH} (?:week )?)?{WEEKDAY}(?: (?:of )?(?:this|next) week)?"
    r"|(?:the )?day after tomorrow|(?:later )?today|tonight|tomorrow|yesterday"
    r"|this (?:morning|afternoon|evening)"
    rf"|{_WHICH} (?:weekend|week|month)\b"
    rf"|in {_AMOUNT} (?:day|week|month)s?\b|{_AMOUNT} (?:day|week|month)s? from (?:now|today))"
)
_PART_OF_DAY = r"(?:morning|afternoon|evening|night|tonight)"
_TODAY_PART = rf"(?:this )?{_PART_OF_DAY}"  # names the day, and may be part of a time too
_CLOCK = re.compile(
    rf"(?<![\w:.])(?:(?P<early>{_PART_OF_DAY}) (?=\d))?"
    r"(?:(?:a )?(?P<part>half|quarter|\d\d?(?= (?:minutes )?past| minutes to))"
    r" (?:minutes )?(?P<side>past|to|after|before) |(?P<brief>half) )?"
    r"(?P<hour>2[0-4]|[01]?\d)(?:(?P<mark>[:. ]?)(?P<minute>[0-5]\d)(?::\d\d)?)?(?![\d:]|[.,]\d)"
    r"(?P<sharp> ?(?:o['’\" ]?clock|-?ish|hrs?))?"
    rf"(?: ?(?P<half>[ap])(?:m\b|\. ?m\b\.?| m\b)"
    rf"|(?P<late> (?:in the|this|at) {_PART_OF_DAY}| tonight))?(?!\w)"
)
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_OTHER_TIME = re.compile(
    rf"\b(?:(?:12 )?(?P<named>{'|'.join(_NAMED_TIMES)})"
    rf"|in {_AMOUNT} (?:hour|minute|min)s?|{_AMOUNT} (?:hour|minute)s? from now)\b"
)
_BEFORE_A_TIME = re.compile(r"\b(?:at|by|around|about|after|before|until|till) $")
_NUMBER = re.compile(r"(?<![\w:.,/])(?:(?<!-)-)?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\w/]|[:.,]\d)")
# In "that one" and "the second one" nothing is counted.
_PRONOUN = re.compile(
    r"\b(?:that|this|which|the|no|any|other|another|first|second|third|\w+est) one\b(?! [ap]\.?m)|\bone of\b"
)


class Quantity(NamedTuple):
    start: int  # in the turn's text
    end: int
    type: Literal["number", "time", "date"]
    value: str | None  # digits, HH:MM, or a date's words. None for "in an hour", which needs a clock
    sure: bool = True  # "7" alone could be a time, but only if one was asked for


@lru_cache(maxsize=20_000)
def find_quantities(text: str) -> tuple[Quantity, ...]:
    """In the order said. A number inside a date or a sure time is no number.

    >>> [q[2:4] for q in find_quantities("Four at half past seven in the evening, on May 3rd") if q.sure]
    [('number', '4'), ('time', '19:30'), ('date', 'May 3rd')]
    """
    digits, starts, ends = in_digits(text)
    found: list[Quantity] = []
    for quantity in (*_dates(digits), *_times(digits), *_numbers(digits)):
        start, end = starts[quantity.start], ends[quantity.end - 1]
        taken = (q for q in found if q.sure and not re.fullmatch(_TODAY_PART, text[q.start : q.end].lower()))
        if not any(start < other.end and other.start < end for other in taken):
            value = text[start:end] if quantity.type == "date" else quantity.value
            found.append(quantity._replace(start=start, end=end, value=value))
    return tuple(sorted(found, key=lambda quantity: quantity[:3]))


def quantity_of(text: str) -> Quantity | None:
    """What a whole value is, if it is a number, a time or a date and nothing more.

    >>> quantity_of("5:30 pm").value, quantity_of("three").value, quantity_of("5 stars")
    ('17:30', '3', None)
    """
    whole = (0, len(text.rstrip(". ")))
    return next((q for q in find_quantities(text) if q.sure and q.start == 0 and q.end >= whole[1]), None)


class _NumberToken:
    """A token as text2num wants it."""

    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match[0]

    def nt_separated(self, previous: "_NumberToken") -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.match[0] == "o"  # as in o'clock


def in_digits(text: str) -> tuple[str, list[int], list[int]]:
    """The text in lower case, with its numbers in digits, and where each character began and ended."""
    lower = "".join(letter.lower()[0] for letter in text)
    counted = _PRONOUN.sub(lambda match: "_" * len(match[0]), lower)
    words = [
        _NumberToken(match) for match in re.finditer(r"\w+(?:(?<=ty)-\w+)?|[^\w\s\ud800-\udfff]", counted)
    ]
    letters, starts, ends = list(lower), list(range(len(text))), list(range(1, len(text) + 1))
    changes = [(*match.span(), " ") for match in re.finditer(r"\s{2,}", lower)]
    for number in find_numbers(words, "en", 0):
        changes.append((words[number.start].match.start(), words[number.end - 1].match.end(), number.text))
    done = len(text)
    for start, end, new in sorted(changes, key=lambda change: -change[1]):
        if end <= done:
            letters[start:end], starts[start:end], ends[start:end] = new, [start] * len(new), [end] * len(new)
            done = start
    return "".join(letters), starts, ends


def _dates(digits: str) -> Iterator[Quantity]:
    return (Quantity(*match.span(), "date", None) for match in _DATE.finditer(digits))


def _times(digits: str) -> Iterator[Quantity]:
    for match in _OTHER_TIME.finditer(digits):
        yield Quantity(*match.span(), "time", _NAMED_TIMES.get(match["named"]))
    for match in _CLOCK.finditer(digits):
        marked = match["mark"] == ":" or any(
            match[part] for part in ("part", "brief", "sharp", "half", "late", "early")
        )
        counts = not re.compile(_ENDS_PHRASE).match(digits, match.end())
        introduced = bool(_BEFORE_A_TIME.search(digits, 0, match.start())) and not counts
        if marked or not counts:
            yield Quantity(*match.span(), "time", _clock_time(match, digits), marked or introduced)


def _clock_time(match: re.Match[str], turn: str) -> str:
    """On a 24-hour clock. "7:30" is 07:30, unless the turn speaks of an afternoon or an evening."""
    hour = int(match["hour"])
    half = match["half"]
    if not half and not match["hour"].startswith("0"):
        part = re.search(rf"(?<!good )\b{_PART_OF_DAY}\b", match[0]) or re.search(
            r"(?<!good )\b(?:morning|afternoon|evening|tonight)\b", turn
        )
        after_midnight = part and "night" in part[0] and hour % 12 < 5
        half = part and ("a" if part[0] == "morning" or after_midnight else "p")
    clock = parser.parse(f"{hour % 24}:{match['minute'] or '00'} {f'{half}m' if half and hour <= 12 else ''}")
    offset = {"half": 30, "quarter": 15}.get(match["part"] or match["brief"]) or int(match["part"] or 0)
    return f"{clock + timedelta(minutes=-offset if match['side'] in ('to', 'before') else offset):%H:%M}"


def _numbers(digits: str) -> Iterator[Quantity]:
    for match in _NUMBER.finditer(digits):
        yield Quantity(*match.span(), "number", match[0].replace(",", ""))
