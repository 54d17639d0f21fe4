"""Numbers, times and truth values, spelled as a tracker gives them."""

import re
from collections.abc import Sequence
from decimal import Decimal

from kgdst.ontology import NO, YES, SlotType, truth_of
from kgdst.quantities import find_quantities, quantity_of

SPELLED_TYPES = ("number", "time", "boolean")  # the other types keep a value's own words

_TRUTH_SIGNS = {"y": True, "n": False, "1": True, "0": False}
_LEAD_IN = re.compile(r"^(?:at|for|around|about) ", re.IGNORECASE)
_UNIT = re.compile(r"^[$£€] ?| (?!dozen|k$)[^\W\d]+$", re.IGNORECASE)  # as in "$30" and "4 people"


def standard_value(kind: SlotType, text: str, listed: Sequence[str] = ()) -> str | None:
    """None if the text is not of that type. A truth value takes the `listed` spelling, if there is one.

    >>> [standard_value(*pair) for pair in [("number", "Two"), ("time", "5:30 PM"), ("boolean", "TRUE")]]
    ['2', '17:30', 'yes']
    """
    text = text.strip()
    if kind == "boolean":
        truth = _TRUTH_SIGNS.get(text.lower(), truth_of(text))
        spellings = (value for value in (*listed, YES, NO) if truth_of(value) == truth)
        return None if truth is None else next(spellings)
    if kind not in SPELLED_TYPES:
        return text
    text = _LEAD_IN.sub("", text)
    found = quantity_of(text)
    if kind == "number" and not found and len(find_quantities(text)) == 1:
        found = quantity_of(_UNIT.sub("", text))
    if kind == "time" and not (found and found.type == "time"):
        found = quantity_of(f"{text} o'clock")  # in a slot for times, "7" and "19.30" are times
    if found is None or found.type != kind or found.value is None:
        return None
    if re.fullmatch(r"-?\d+\.0+", found.value):  # a spreadsheet writes 2 as 2.0
        return f"{Decimal(found.value):.0f}"
    return found.value
