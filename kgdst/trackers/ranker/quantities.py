"""Numbers and times of day, however they are written."""

import re
from collections.abc import Iterator, Sequence

_NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
        "sixteen seventeen eighteen nineteen twenty".split()
    )
}
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_CLOCK = re.compile(r"(\d\d?)(?:[:.]?([0-5]\d))? ?(am|pm|a m|p m|o'clock)?")
_HALF_DAY = {"am": 0, "a m": 0, "pm": 12, "p m": 12}


def quantity_of(words: Sequence[str]) -> str | None:
    """The one spelling of a number or a time, or None if the words are neither.

    >>> [quantity_of(text.split()) for text in ("three", "5:30 pm", "9.15", "noon", "five pm", "5 stars")]
    ['3', '17:30', '09:15', '12:00', '17:00', None]
    """
    text = " ".join(_NUMBERS.get(word, word) for word in words)
    if text.isdecimal():
        return text
    clock = _CLOCK.fullmatch(text)
    if clock is None or int(clock[1]) > 24:
        return _NAMED_TIMES.get(text)
    hour = int(clock[1])
    if clock[3] in _HALF_DAY and hour <= 12:
        hour = hour % 12 + _HALF_DAY[clock[3]]
    return f"{hour:02}:{clock[2] or '00'}"


def quantities(words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each longest span that says a number or a time: "5 pm" is 17:00, and not 5."""
    for start, word in enumerate(words):
        if word[0].isdecimal() or word in _NUMBERS or word in _NAMED_TIMES:
            for end in range(min(start + 3, len(words)), start, -1):
                if key := quantity_of(words[start:end]):
                    yield start, end, key
                    break
