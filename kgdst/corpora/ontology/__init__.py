"""Ontologies as people give them: in our format, DSTC4's or WOZ's, or as a schema of services."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from kgdst.corpora.ontology.entry import Entry
from kgdst.corpora.ontology.services import read_services
from kgdst.corpora.ontology.stored import is_stored, ontology_document, read_stored
from kgdst.corpora.ontology.written import read_written
from kgdst.corpora.ontology.yaml_text import parse_yaml
from kgdst.errors import InputError
from kgdst.files import parse_json, read_bytes
from kgdst.ontology import Ontology
from kgdst.settings import DATA

__all__ = [
    "SUFFIXES",
    "OntologySource",
    "check_size",
    "decode_ontology",
    "default_ontology",
    "load_ontology",
    "ontology_document",
    "parse_ontology",
]

OntologySource: TypeAlias = Ontology | Path | str | Mapping[str, Any] | list[Any]

MAX_VALUES = 200_000
SUFFIXES = (".json", ".yaml", ".yml")


@cache
def default_ontology() -> Ontology:
    """The embedded, model-written Singapore ontology."""
    return load_ontology(DATA / "singapore.json")


def load_ontology(source: OntologySource) -> Ontology:
    """An ontology from the path of its file, or from what such a file holds.

    >>> ontology = load_ontology({"slots": {"cabin": ["economy", "business"], "seats": {"type": "number"}}})
    >>> ontology.slots, ontology.spec("seats").type
    (('cabin', 'seats'), 'number')
    """
    if isinstance(source, Ontology):
        return source
    if isinstance(source, Path | str):
        return decode_ontology(read_bytes(Path(source)), str(source))
    return parse_ontology(source, "The ontology")


def decode_ontology(data: bytes, name: str) -> Ontology:
    """From a file's bytes. Its name says whether they are JSON or YAML or, failing that, their first sign."""
    suffix = Path(name).suffix.lower()
    bracketed = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    is_json = suffix == ".json" if suffix in SUFFIXES else bracketed
    return parse_ontology((parse_json if is_json else parse_yaml)(data, name), name)


def parse_ontology(document: Any, name: str) -> Ontology:
    """From a document of any of the formats; `name` is the file to blame."""
    if is_stored(document):
        return check_size(read_stored(document, name), name)
    entry = Entry(document, name)
    return check_size(read_services(entry) if entry.is_list else read_written(entry), name)


def check_size(ontology: Ontology, name: str) -> Ontology:
    lists = {(topic, s): values for topic, slots in ontology.topics.items() for s, values in slots.items()}
    count = sum(map(len, lists.values()))
    if not count and all(ontology.spec(slot, topic).type == "choice" for topic, slot in lists):
        raise InputError(f"{name}: the ontology has no values. List at least one for a slot.")
    if count > MAX_VALUES:
        raise InputError(
            f"{name}: the ontology has {count:,} values and the limit is {MAX_VALUES:,}. Trim it."
        )
    return ontology
