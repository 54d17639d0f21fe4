"""Reading a JSON list that is too large to hold, an item at a time.

It stays with the standard parser, which bounds nesting. ijson's memory grows with the square of the depth.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any, TypeVar

import msgspec

from kgdst.errors import InputError

MAX_ITEM_LENGTH = 5_000_000

_OPENING, _COMMA = re.compile(r"\s*\[\s*+(?!\])"), re.compile(r"\s*,\s*")
_DECODER = json.JSONDecoder()

Shape = TypeVar("Shape")


def list_items(stream: IO[bytes], shape: type[Shape], name: str) -> Iterator[Shape]:
    number = 1
    try:
        for item in _items(io.TextIOWrapper(stream, encoding="utf-8-sig")):
            shaped = msgspec.convert(item, shape)
            msgspec.json.encode(shaped)  # refuses half a surrogate pair, which no file could be written with
            yield shaped
            number += 1
    except (ValueError, RecursionError) as error:
        cause = f"this is not valid JSON in UTF-8, or it is longer than {MAX_ITEM_LENGTH:,} characters"
        raise InputError(
            f"{name}, item {number:,}: {error if isinstance(error, msgspec.ValidationError) else cause}. "
            "Mend the file or get a fresh copy."
        ) from error


def _items(file: IO[str]) -> Iterator[Any]:
    text, place, before_item = "", 0, _OPENING
    while True:
        if len(text) - place < MAX_ITEM_LENGTH and (more := file.read(2 * MAX_ITEM_LENGTH)):
            text, place = text[place:] + more, 0
        if not (sign := before_item.match(text, place)):
            break
        item, place = _DECODER.raw_decode(text, sign.end())
        before_item = _COMMA
        yield item
    if "".join(text[place:].split()) != ("]" if before_item is _COMMA else "[]") or file.read(1):
        raise ValueError("not one whole list")
