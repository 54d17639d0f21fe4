"""Known questions for the configured endpoint, one for each kind of query that we send."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kgdst.errors import InputError
from kgdst.wikidata.client import SparqlError
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import MEMBERS, PARENTS, SENSES, STATEMENTS, Question

_CHECKS: tuple[tuple[str, Question[Any], str, Callable[[Any], bool]], ...] = (
    ('"singapore" names Q334', SENSES, "singapore", lambda sense: sense.item.id == "Q334"),
    ('"asia" names Q48, by an en or mul label', SENSES, "asia", lambda sense: sense.item.id == "Q48"),
    (
        "Singapore is in Asia",
        STATEMENTS,
        "Q334",
        lambda s: (s.relation, s.target.label) == ("continent", "Asia"),
    ),
    (
        "sushi comes from Japan, whose demonym is Japanese",
        PARENTS,
        "Q46383",
        lambda s: "Japanese" in s.target.demonyms,
    ),
    ("Asia is among the continents", MEMBERS, "Q5107", lambda item: item.id == "Q48"),
)


class Finding(NamedTuple):
    passed: bool
    seconds: float
    text: str


def check_service(knowledge: Knowledge) -> Iterator[Finding]:
    """Stops at the first request that fails. Nothing is read from or written to the cached answers."""
    if knowledge.settings.offline:
        raise InputError("KGDST_OFFLINE is set, so no request may be made. Unset it to check the endpoint.")
    service = knowledge.service
    for claim, question, key, expected in _CHECKS:
        started = time.monotonic()
        try:
            with service.turn:
                endpoint, answers = service.ask(question, [key], patient=False)
        except SparqlError as error:
            yield Finding(
                False, time.monotonic() - started, f"{claim} ({' or '.join(service.endpoints)}: {error})"
            )
            return
        yield Finding(any(map(expected, answers[key])), time.monotonic() - started, f"{claim} ({endpoint})")
