"""An ontology as models, runs and saved dialogs carry it: every field, so nothing is assumed again."""

from collections.abc import Mapping
from typing import Any

import msgspec

from kgdst.errors import InputError
from kgdst.ontology import MAX_WEIGHT, Ontology
from kgdst.settings import alias_lists

FORMAT = 2  # format 1 is a file that a person could have written


def ontology_document(ontology: Ontology) -> dict[str, Any]:
    """The JSON document that `parse_ontology` reads back."""
    fields = msgspec.json.decode(msgspec.json.encode(ontology))
    return {"format": FORMAT, **fields, "several": sorted(ontology.several)}


def is_stored(document: Any) -> bool:
    return isinstance(document, Mapping) and document.get("format") == FORMAT and "specs" in document


def read_stored(document: Mapping[str, Any], name: str) -> Ontology:
    try:
        ontology = msgspec.convert(document, Ontology)
        if not all(0 <= fact.weight <= MAX_WEIGHT for fact in ontology.facts):
            raise ValueError("an edge has a bad weight")
        if not alias_lists().keys() >= set(ontology.aliases_from):
            raise ValueError("it names a list of aliases that is not here")
    except (msgspec.ValidationError, ValueError) as error:
        raise InputError(
            f"{name}: its ontology is damaged ({str(error)[:200]}). Get a fresh copy."
        ) from error
    return ontology
