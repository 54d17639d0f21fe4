"""A frame as the text of one cell: `food=thai|lao; area=north`."""

import re

from kgdst.dialog import Frame, make_frame
from kgdst.errors import InputError

_SPECIAL = r"[\\;|=]"
_TOKEN = re.compile(rf"\\{_SPECIAL}|.", re.DOTALL)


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
    pairs: list[tuple[str, str]] = []
    for entry in _split(text, ";\n"):
        if not entry.strip():
            continue
        slot, *rest = _split(entry, "=")
        shown = " ".join(entry.split())[:80]
        if len(rest) > 1:
            raise InputError(
                f'"{shown}" has more than one "=". Put ; between slots, or write \\= in a value.'
            )
        if not rest or not slot.strip():
            words = shown.replace(":", " ").split(maxsplit=1)
            example = "=".join(words) if len(words) == 2 and not rest else "food=thai"
            raise InputError(f'"{shown}" is not slot=value. Write it as {example}.')
        pairs += [(_unescape(slot), _unescape(value)) for value in _split(rest[0], "|") if value.strip()]
    return make_frame(pairs)


def _split(text: str, separators: str) -> list[str]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(text):
        if token in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return ["".join(part) for part in parts]


def _escape(name: str) -> str:
    return re.sub(_SPECIAL, r"\\\g<0>", " ".join(name.split()))


def _unescape(name: str) -> str:
    return re.sub(rf"\\({_SPECIAL})", r"\1", " ".join(name.split()))
