"""Candidates that no list holds: numbers, times, dates, items of a Wikidata class, and free text."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Mention, Patch
from kgdst.linking.text import Token, overlapping
from kgdst.ontology import Ontology, truth_of
from kgdst.quantities import find_quantities, quantity_of
from kgdst.trackers.base import Hop
from kgdst.trackers.candidates import Candidate, closeness
from kgdst.trackers.slots import slot_shape

SAID = 0.9  # the score of a value that is read off the words, with no graph behind it
UNSURE = 0.6  # that of "7" as a time, or of words that may be no name at all
_WITHIN_A_NAME = frozenset("and de of the".split())


def class_candidates(graph: DialogGraph) -> Iterator[list[Candidate]]:
    """For each mention and class, the item that it names or implies, in every slot of that class."""
    for number, mention in enumerate(graph.reading().mentions):
        options = []
        for slot, sense, item, _, edges in mention.members:
            nodes = graph.scores.graph
            score = float(closeness(graph.scores, [nodes.index[item.id]])[0, number])
            steps = [(mention.node, "name", sense.item.id), *(edge[:3] for edge in edges)]
            path = tuple(Hop(*step, nodes[step[2]].label) for step in steps)
            options.append(Candidate(slot, item.label, mention, score, path))
        for _, same in groupby(sorted(options, key=lambda option: option.value), lambda option: option.value):
            yield list(same)


def quantity_candidates(
    text: str, tokens: Sequence[Token], ontology: Ontology, topic: str, slots: Collection[str]
) -> Iterator[list[Candidate]]:
    """For each number, time and date, its value in every slot that can take it, as that slot spells it."""
    for _, same_words in groupby(find_quantities(text), lambda quantity: quantity.start):
        options = []
        for start, end, kind, value, sure in same_words:
            inside = overlapping(tokens, start, end)
            for slot in slots if inside else ():
                spelling = listed_quantities(ontology, topic, slot).get((kind, value))
                if slot_shape(ontology, slot) == kind:
                    spelling = text[start:end] if ontology.spec(slot).type == "text" else value
                if spelling:
                    mention = words_said(text[start:end], inside[0], inside[-1] + 1)
                    options.append(Candidate(slot, spelling, mention, SAID if sure else UNSURE, ()))
        if options:
            yield options


def is_a_count(text: str, tokens: Sequence[Token], mention: Mention) -> bool:
    """Whether a mention is a number here. The same "7" is a time in "at 7"."""
    first = tokens[mention.start]
    return any(q.type == "number" and first.start <= q.start < first.end for q in find_quantities(text))


@lru_cache(maxsize=4096)
def listed_quantities(ontology: Ontology, topic: str, slot: str) -> dict[tuple[str, str | None], str]:
    """A choice's values that are numbers or times, so that "5:30 pm" finds the listed 17:30."""
    values = ontology.topics[topic][slot] if ontology.spec(slot).type == "choice" else ()
    short = (value for value in values if len(value) <= 12)
    return {(q.type, q.value): value for value in short if (q := quantity_of(value)) and q.type != "date"}


def yes_and_no(ontology: Ontology, topic: str, slot: str) -> tuple[str, str] | None:
    """How a slot spells the two answers, if it is one that a yes or a no fills."""
    listed = ontology.topics[topic][slot]
    spelled = {truth_of(value): value for value in listed} if len(listed) <= 5 else {}
    return (spelled[True], spelled[False]) if True in spelled and False in spelled else None


def free_phrases(text: str, tokens: Sequence[Token], taken: Collection[int]) -> list[Mention]:
    """The runs of content words that nothing else has taken. A quotation or a capitalised name is one run."""
    quoted = [match.span(1) for match in re.finditer(r'["“]([^"”]+)["”]', text)]

    def capital(i: int) -> bool:
        return 0 <= i < len(tokens) and text[tokens[i].start].isupper() and not tokens[i].stop

    def kind(i: int) -> object:
        token = tokens[i]
        if quotation := next((span for span in quoted if span[0] <= token.start < span[1]), None):
            return quotation
        if token.private and i not in taken:
            return "private"
        joins = token.word in _WITHIN_A_NAME and capital(i - 1) and (capital(i + 1) or capital(i + 2))
        if i in taken or (token.stop and not (joins and tokens[i + 1].word != "i")):
            return None
        return token.clause, capital(i) or joins or (token.word.isdigit() and capital(i + 1))

    runs = (list(run) for key, run in groupby(range(len(tokens)), kind) if key is not None)
    return [words_said(text[tokens[run[0]].start : tokens[run[-1]].end], run[0], run[-1] + 1) for run in runs]


def words_said(words: str, start: int, end: int) -> Mention:
    """Words that bring no graph."""
    return Mention(words, start, end, (), (), Patch((), ()))
