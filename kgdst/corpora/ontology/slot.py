"""One slot of an ontology file: its values and its spec."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from kgdst.corpora.ontology.entry import Entry, closest
from kgdst.corpora.ontology.tables import Tables, listed_values
from kgdst.corpora.typed_values import SPELLED_TYPES, standard_value
from kgdst.ontology import DONTCARE, NO, YES, SlotSpec, SlotType, truth_of, value_key

_KEYS = ("description", "type", "values", "aliases", "several", "names", "domain", "asked_about")
_WIKIDATA_KEYS = ("class", "properties")
_TYPES: tuple[SlotType, ...] = get_args(SlotType)
_TYPES_ELSEWHERE = {  # what programming languages and other schemas call them
    **dict.fromkeys(("string", "str"), "text"),
    **dict.fromkeys(("integer", "int", "float"), "number"),
    **dict.fromkeys(("enum", "categorical"), "choice"),
    "bool": "boolean",
}
_EXAMPLES = {"number": "12", "time": "17:30", "boolean": "yes or no"}


class DeclaredSlot(NamedTuple):
    values: tuple[str, ...]
    spec: SlotSpec
    several: bool | None  # None if the slot does not say


def read_slot(entry: Entry, tables: Tables, usual: SlotSpec | None = None) -> DeclaredSlot:
    """`usual` is what the file's style makes of a slot that gives only a list."""
    entry = _in_full(entry)
    entry.allow((*_KEYS, *_WIKIDATA_KEYS), "a slot", ignored=("name",))
    listed = list(listed_values(entry.within(entry.value.get("values")), tables))
    kind = _type(entry, "choice" if listed or (usual and entry["values"].given) else "text")
    values = _standard_values(kind, listed)
    aliases = _aliases(entry["aliases"], kind, values)
    values = tuple(dict.fromkeys((*values, *aliases)))
    if kind == "choice" and not values and not usual:
        raise entry.error('a choice has no values. List them under "values", or make its type text.')
    spec = SlotSpec(
        kind,
        " ".join(entry["description"].text().split()),
        aliases,
        _names(entry["names"]),
        entry["domain"].text().strip(),
        entry["asked_about"].flag(default=bool(usual and usual.asked_about)),
        *_wikidata(entry, kind),
    )
    return DeclaredSlot(values, spec, entry["several"].flag(False) if entry["several"].given else None)


def _in_full(entry: Entry) -> Entry:
    """A slot may give just its values, its type or its description, or nothing."""
    if entry.is_mapping:
        return entry.within({"values": [entry.value]}) if entry["source"].given else entry
    if entry.is_list:
        return entry.within({"values": entry.value})
    word = entry.text().strip().lower()
    return entry.within({"type" if word in (*_TYPES, *_TYPES_ELSEWHERE) else "description": entry.value})


def _type(entry: Entry, default: SlotType) -> SlotType:
    written = entry["type"].text().strip()
    kind = _TYPES_ELSEWHERE.get(written.lower(), written.lower())
    kind = kind or ("wikidata" if entry["class"].given else default)
    if kind not in _TYPES:
        close = closest(kind, _TYPES)
        mend = f'Write it as "{close}"' if close else f"Choose one of: {', '.join(_TYPES)}"
        raise entry["type"].error(f'there is no type "{written[:80]}". {mend}.')
    return kind


def _standard_values(kind: SlotType, listed: list[tuple[str, Entry]]) -> tuple[str, ...]:
    texts = [text for text, _ in listed]
    values = [_standard(kind, text, texts, entry) for text, entry in listed]
    if kind == "boolean":
        values += [word for word in (YES, NO) if truth_of(word) not in map(truth_of, values)]
    return tuple(dict.fromkeys(values))


def _standard(kind: SlotType, text: str, listed: Sequence[str], entry: Entry) -> str:
    if kind not in SPELLED_TYPES or text == DONTCARE:
        return text
    if (value := standard_value(kind, text, listed)) is None:
        raise entry.error(
            f'"{text[:80]}" is not a {kind}. Write it like {_EXAMPLES[kind]}, or make the type choice.'
        )
    return value


def _aliases(entry: Entry, kind: SlotType, values: tuple[str, ...]) -> Mapping[str, tuple[str, ...]]:
    """An open slot's aliases may bring new values. In a choice, such a value is more likely a slip."""
    if not entry.given:
        return {}
    if not entry.is_mapping:
        raise entry.error(
            'it must say whose they are, as in {"economy": ["coach"]}. The slot\'s own go under "names".'
        )
    listed = {value_key(value): value for value in reversed(values)}
    meanings, aliases = dict(listed), dict[str, tuple[str, ...]]()
    for written, others in entry.named("value").items():
        value = _standard(kind, written, values, others)
        if kind == "choice" and value_key(value) not in listed and value != DONTCARE:
            close = closest(value, values)
            mend = (
                f'Write it as "{close}"' if close else 'Add it to "values", or write the listed value first'
            )
            raise others.error(f"the slot has no such value. {mend}.")
        value = listed.get(value_key(value), value)
        for alias in _names(others):
            if (meant := meanings.setdefault(value_key(alias), value)) != value:
                raise others.error(f'"{alias[:80]}" already means "{meant[:80]}". Give it to one value only.')
        aliases[value] = tuple(dict.fromkeys((*aliases.get(value, ()), *_names(others))))
    return aliases


def _names(entry: Entry) -> tuple[str, ...]:
    if isinstance(entry.value, str) and "," in entry.value:
        raise entry.error(f"several names need brackets. Write them as [{entry.value[:80]}].")
    return tuple(name.strip() for name in entry.texts())


def _wikidata(entry: Entry, kind: SlotType) -> tuple[str, tuple[str, ...]]:
    if kind != "wikidata":
        if stray := [key for key in _WIKIDATA_KEYS if entry[key].given]:
            raise entry[stray[0]].error(f"a {kind} slot has none. Remove it, or make the type wikidata.")
        return "", ()
    classes = _identifiers(entry["class"], "Q", "Q515 for a city")
    if len(classes) != 1:
        raise entry["class"].error("a wikidata slot takes one class. Give its id, such as Q515 for a city.")
    return classes[0], _identifiers(entry["properties"], "P", "P17 for the country")


def _identifiers(entry: Entry, letter: str, example: str) -> tuple[str, ...]:
    """An id may come with its prefix, or as the address of its page."""
    found = []
    for text in _names(entry):
        if not (match := re.fullmatch(rf"(?:\S*[:/])?({letter}[1-9][0-9]{{0,11}})", text.upper())):
            raise entry.error(f'"{text[:80]}" is not an id. Look it up on wikidata.org; it is {example}.')
        found.append(match[1])
    return tuple(dict.fromkeys(found))
