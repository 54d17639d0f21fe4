"""Known questions for the configured endpoint, one for each kind of query that we send."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from kgdst.errors import InputError
from kgdst.settings import Settings
from kgdst.wikidata.client import SparqlError
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import ITEMS, MEMBERS, PARENTS, SENSES, STATEMENTS, STEPS, Question


class Check(NamedTuple):
    claim: str
    question: Question[Any]
    keys: tuple[str, ...]  # the claim is about the first; all are compared between endpoints
    holds: Callable[[Any], bool]


CHECKS = (
    Check(
        '"singapore" names Q334',
        SENSES,
        ("singapore", "malaysia", "japanese", "lille osc", "shanghai", "no such name at all"),
        lambda sense: sense.item.id == "Q334",
    ),
    Check('"asia" names Q48, by an en or mul label', SENSES, ("asia",), lambda sense: sense.item.id == "Q48"),
    Check(
        "Japan's demonym is Japanese",
        ITEMS,
        ("Q17", "Q48", "P31"),
        lambda item: item.label == "Japan" and "Japanese" in item.demonyms,
    ),
    Check(
        "Singapore is in Asia",
        STATEMENTS,
        ("Q334", "Q833", "Q17"),
        lambda statement: (statement.property, statement.target.id) == ("P30", "Q48"),
    ),
    Check(
        "sushi comes from Japan", PARENTS, ("Q46383", "Q334"), lambda statement: statement.target.id == "Q17"
    ),
    Check("Singapore's continent is Q48", STEPS, ("Q334 P30", "Q243 P276", "Q515 P279"), "Q48".__eq__),
    Check("Asia is among the continents", MEMBERS, ("Q5107",), lambda item: item.id == "Q48"),
)


class Finding(NamedTuple):
    passed: bool
    seconds: float
    text: str


def check_service(settings: Settings, against: str | None = None) -> Iterator[Finding]:
    """Stops at the first request that fails. Nothing is read from or written to the cached answers.

    `against` is a second endpoint with the same data, whose every answer must be the same.
    """
    if settings.offline:
        raise InputError("KGDST_OFFLINE is set, so no request may be made. Unset it to check the endpoint.")
    service = Knowledge(settings).service
    other = Knowledge(replace(settings, endpoint=against)).service if against else None
    for claim, question, keys, holds in CHECKS:
        started, asked = time.monotonic(), service
        try:
            endpoint, answers = service.ask(question, keys, patient=False)
            seconds, asked = time.monotonic() - started, other or service
            theirs = other.ask(question, keys, patient=False)[1] if other else answers
        except SparqlError as error:
            yield Finding(
                False, time.monotonic() - started, f"{claim} ({' or '.join(asked.sources)}: {error})"
            )
            return
        if different := [key for key in keys if answers[key] != theirs[key]]:
            yield Finding(
                False, seconds, f"{endpoint} and {against} differ on the {question.kind} of {different}"
            )
        else:
            yield Finding(any(map(holds, answers[keys[0]])), seconds, f"{claim} ({endpoint})")
