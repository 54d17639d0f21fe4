"""A frame as the text of one cell: `food=thai|lao; area=north`."""

import re
from functools import lru_cache

from kgdst.corpora.spelling import slot_key
from kgdst.dialog import Frame, make_frame
from kgdst.errors import InputError
from kgdst.ontology import value_key

_SPECIAL = r"[\\;|=]"
_ESCAPED = re.compile(rf"\\({_SPECIAL})")


def format_state(frame: Frame) -> str:
    r"""A backslash keeps `;`, `|`, `=` or a backslash as part of a name.

    >>> print(format_state({"food": ("thai", "fish|chips"), "area": ("north",)}))
    food=thai|fish\|chips; area=north
    """
    return "; ".join(
        f"{_escape(slot)}={'|'.join(map(_escape, values))}" for slot, values in frame.items() if values
    )


def parse_state(text: str) -> Frame:
    """
    >>> parse_state("food = thai | lao; area=north;")
    {'food': ('thai', 'lao'), 'area': ('north',)}
    """
    entries = [pairs for entry in _split(text.replace("\n", ";"), ";") if (pairs := _parse_entry(entry))]
    given: dict[str, set[str]] = {}
    for pairs in entries:
        slot, values = pairs[0][0], {value_key(value) for _, value in pairs}
        if given.setdefault(slot_key(slot), values) != values:
            raise InputError(
                f'the slot "{slot[:80]}" is listed twice. Keep one, or put | between its several values.'
            )
    return make_frame(pair for pairs in entries for pair in pairs)


@lru_cache(maxsize=4096)  # a state mostly repeats the one before
def _parse_entry(entry: str) -> tuple[tuple[str, str], ...]:
    if not entry.strip():
        return ()
    slot, *rest = _split(entry, "=")
    shown = " ".join(entry.split())[:80]
    if len(rest) > 1:
        raise InputError(f'"{shown}" has more than one "=". Put ; between slots, or write \\= in a value.')
    if not rest or not slot.strip():
        words = shown.replace(":", " ").split(maxsplit=1)
        example = "=".join(words) if len(words) == 2 and not rest else "food=thai"
        raise InputError(f'"{shown}" is not slot=value. Write it as {example}.')
    return tuple((_unescape(slot), _unescape(value)) for value in _split(rest[0], "|") if value.strip())


def _split(text: str, separator: str) -> list[str]:
    """Split at each separator that is not escaped."""
    masked = _ESCAPED.sub("__", text)
    parts, start = [], 0
    for part in masked.split(separator):
        parts.append(text[start : start + len(part)])
        start += len(part) + 1
    return parts


def _escape(name: str) -> str:
    return re.sub(_SPECIAL, r"\\\g<0>", " ".join(name.split()))


def _unescape(name: str) -> str:
    return _ESCAPED.sub(r"\1", " ".join(name.split()))
