"""Ontology files, in DSTC4's style (`tagsets`) or WOZ's (`informable`)."""

import difflib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from kgdst.corpora.spelling import slot_key
from kgdst.errors import InputError
from kgdst.files import parse_json, read_bytes
from kgdst.ontology import ONLY_TOPIC, Ontology, Row
from kgdst.settings import DATA

MAX_VALUES = 200_000
FORMAT = 1

_KEYS = ("tagsets", "informable", "knowledge", "several_values", "both_speakers", "format")
_REMARKS = ("about", "name", "description", "comment", "version")
_UNTRACKED = ("pilot_tagsets", "requestable", "method")  # in DSTC4's, DSTC2's and WOZ's own files


@cache
def default_ontology() -> Ontology:
    """The embedded, model-written Singapore ontology."""
    return load_ontology(DATA / "singapore.json")


def load_ontology(path: Path | str) -> Ontology:
    return parse_ontology(parse_json(read_bytes(Path(path)), str(path)), str(path))


def parse_ontology(document: Any, name: str) -> Ontology:
    """Turn a JSON document into an ontology; `name` is the file to blame."""
    if not isinstance(document, dict) or not {"tagsets", "informable"} & document.keys():
        raise InputError(
            f"{name}: this is not an ontology. "
            'Give a JSON object with "tagsets" (DSTC4) or "informable" (WOZ).'
        )
    _check_keys(document, name)
    tables = {
        table: tuple(_row(row, f"{name}, knowledge table {table}") for row in _list(rows, f"{name}, {table}"))
        for table, rows in _object(document.get("knowledge", {}), f'{name}, "knowledge"').items()
    }
    dstc4 = "tagsets" in document
    if dstc4:
        tagsets = _object(document["tagsets"], f'{name}, "tagsets"')
    else:
        slots = _object(document["informable"], f'{name}, "informable"')
        # WOZ lists what can be asked for as a slot, but requests are not part of the goal.
        tagsets = {ONLY_TOPIC: {slot: values for slot, values in slots.items() if slot != "request"}}
    topics = {
        topic: {
            slot: tuple(dict.fromkeys(_values(entries, tables, f"{name}, slot {slot}")))
            for slot, entries in _object(slots, f"{name}, topic {topic}").items()
        }
        for topic, slots in tagsets.items()
    }
    count = sum(len(values) for slots in topics.values() for values in slots.values())
    if not count:
        raise InputError(f"{name}: the ontology has no values. List at least one for a slot.")
    if count > MAX_VALUES:
        raise InputError(
            f"{name}: the ontology has {count:,} values and the limit is {MAX_VALUES:,}. Trim it."
        )
    return Ontology(
        topics,
        tables,
        several=_several(document.get("several_values", dstc4), topics, name),
        both_speakers=_flag(document.get("both_speakers", dstc4), f'{name}, "both_speakers"'),
    )


def ontology_document(ontology: Ontology) -> dict[str, Any]:
    """The JSON document that `parse_ontology` reads back."""
    return {
        "tagsets": {
            topic: {slot: list(values) for slot, values in slots.items()}
            for topic, slots in ontology.topics.items()
        },
        "knowledge": {
            table: [{column: list(cells) for column, cells in row.items()} for row in rows]
            for table, rows in ontology.knowledge.items()
        },
        "several_values": sorted(ontology.several),
        "both_speakers": ontology.both_speakers,
    }


def _check_keys(document: Mapping[str, Any], name: str) -> None:
    """A misspelled key would otherwise leave its default in force."""
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f'{name}: its "format" is not {FORMAT}. Upgrade kgdst, or remove that key.')
    if {"tagsets", "informable"} <= document.keys():
        raise InputError(f'{name}: it has both "tagsets" and "informable". Keep one of the two.')
    for key in document:
        if key not in (*_KEYS, *_REMARKS, *_UNTRACKED) and not key.startswith(("_", "$")):
            close = difflib.get_close_matches(key.lower(), _KEYS, 1)
            mend = f'Write it as "{close[0]}"' if close else "Remove it, or start it with _ if it is a remark"
            raise InputError(f'{name}: an ontology has no key "{key[:80]}". {mend}.')


def _values(entries: Any, tables: Mapping[str, tuple[Row, ...]], place: str) -> Iterator[str]:
    for entry in _list(entries, place):
        if not isinstance(entry, dict):
            yield from _cells(entry, place)
        elif str(entry.get("source")) in tables:
            yield from _column(tables[str(entry["source"])], str(entry.get("slot")), place)
        else:
            raise InputError(
                f'{place}: "knowledge" has no table {entry.get("source")}. Add it or mend the name.'
            )


def _column(rows: tuple[Row, ...], wanted: str, place: str) -> Iterator[str]:
    columns = dict.fromkeys(column for row in rows for column in row)
    meant = [column for column in columns if slot_key(column) == slot_key(wanted)]
    if rows and not meant:
        raise InputError(
            f'{place}: its table has no column "{wanted[:80]}". Choose one of: {", ".join(columns)[:200]}.'
        )
    for row in rows:
        yield from row.get(wanted) or (cell for column in meant for cell in row.get(column, ()))


def _row(row: Any, place: str) -> Row:
    return {column: _cells(cell, place) for column, cell in _object(row, place).items()}


def _cells(cell: Any, place: str) -> tuple[str, ...]:
    cells = cell if isinstance(cell, list) else [cell]
    if any(isinstance(item, dict | list) for item in cells):
        raise InputError(f"{place}: a value holds a nested object. Write each value as text.")
    return tuple(str(item) for item in cells if item is not None and str(item).strip())


def _object(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f'{place}: expected an object. Write it as {{"name": ...}}.')
    return value


def _list(value: Any, place: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f'{place}: expected a list. Write it as ["one", "another"].')
    return value


def _flag(value: Any, place: str) -> bool:
    if value not in (True, False):
        raise InputError(f"{place}: expected true or false. Write it with no quotes.")
    return bool(value)


def _several(setting: Any, topics: Mapping[str, Mapping[str, Any]], name: str) -> frozenset[str]:
    """The slots that hold several values: all, none, or those listed."""
    slots = frozenset(slot for listed in topics.values() for slot in listed)
    if isinstance(setting, list):
        if unknown := [slot for slot in setting if not isinstance(slot, str) or slot not in slots]:
            raise InputError(f'{name}, "several_values": there is no slot "{unknown[0]}". List only slots.')
        return frozenset(setting)
    return slots if _flag(setting, f'{name}, "several_values"') else frozenset()
