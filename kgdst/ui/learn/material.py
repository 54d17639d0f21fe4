"""What the steps work on. All of it is in the package, so the page is whole with no network and no cache."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from kgdst.api import open_tracker
from kgdst.corpora import load_corpus
from kgdst.dialog import Dialog, Report, Turn, silent
from kgdst.graph.graph import Graph
from kgdst.graph.user_graph import load_graph, plain_graph
from kgdst.linking.presets import Edits
from kgdst.settings import DATA, Settings
from kgdst.trackers.conversation import Conversation
from kgdst.wikidata.knowledge import Knowledge, Lookup
from kgdst.wikidata.queries import SENSES, STATEMENTS, Item, Question, Sense, Statement

EXAMPLE = "example:"  # the prefix of a model-written item's id
EXAMPLE_NOTICE = (
    "Example senses, model-written for this page. They are not from Wikidata, and their counts are made up."
)
SAMPLE_NOTICE = (
    "A demonstration, not evidence: one model wrote the sample's dialogs, its labels and the starter graph."
)

tracker = cache(open_tracker)


class Offline(Knowledge):
    """Never asks Wikidata. It answers from the cache, then from the example senses, if it is given them."""

    def __init__(self, *, cached: bool = True, examples: bool = False) -> None:
        super().__init__(replace(Settings.from_env(), offline=True))
        self._cached, self._examples = cached, _examples() if examples else {}

    def look_up(self, question: Question[Any], keys: Iterable[str], report: Report = silent) -> Lookup[Any]:
        keys = list(keys)
        result = super().look_up(question, keys, report) if self._cached else Lookup()
        for key in keys:
            if not result.found.get(key) and (question.kind, key) in self._examples:
                result.found[key] = tuple(self._examples[question.kind, key])
        return result


def hear(
    text: str, topic: str | None = None, knowledge: Knowledge | None = None, edits: Edits | None = None
) -> Conversation:
    """One turn, tracked as the Dialog page would with `zero-shot`."""
    conversation = Conversation(tracker(), knowledge or Offline(), edits=edits)
    conversation.say(Turn(text, topic=topic))
    return conversation


@cache
def figure_one() -> Graph:
    """Our reading of Figure 1 of Murase et al. Shared, so never changed."""
    return plain_graph(load_graph(DATA / "figure1.tsv"))


@cache
def sample_dialogs() -> tuple[Dialog, ...]:
    return load_corpus("sample").split("dev")


@cache
def _examples() -> dict[tuple[str, str], list[Any]]:
    """By kind of question and key, as the cache holds them."""
    answers: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for row in json.loads((DATA / "example_senses.json").read_text("utf-8"))["senses"]:
        item = Item(EXAMPLE + row["label"], row["label"], row["description"])
        answers[SENSES.kind, row["name"].lower()].append(
            Sense(item, row["name"], row["via"], row["sitelinks"], ())
        )
        answers[STATEMENTS.kind, item.id] = [
            Statement(claim, relation, Item(EXAMPLE + label, label))
            for claim, relation, label in row["statements"]
        ]
    return dict(answers)
