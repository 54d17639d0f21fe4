"""The rules by which `zero-shot` takes a turn's values from its candidates, and puts each in a slot."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import Token, label_words, name_key
from kgdst.ontology import Ontology
from kgdst.trackers import cues
from kgdst.trackers.candidates import Candidate, find_candidates
from kgdst.trackers.open_values import (
    UNSURE,
    class_candidates,
    free_phrases,
    is_a_count,
    quantity_candidates,
    words_said,
)
from kgdst.trackers.slot_choice import ASKED, SlotChooser
from kgdst.trackers.slots import SLOT_WORDS

_TIE = 0.98  # with a runner-up this close, a mention has no opinion
_UNHINTED = 0.85  # so that of two times, the one beside the slot's name wins


def assign_values(
    graph: DialogGraph, ontology: Ontology, turn: Turn, chooser: SlotChooser, threshold: float
) -> list[Candidate]:
    """Each value of the turn in its slot. Free text gets the words that nothing else has taken."""
    tokens, topic = graph.reading().tokens, str(turn.topic)
    quantities = list(quantity_candidates(turn.text, tokens, ontology, topic, chooser.slots))
    counted = {i for options in quantities for i in options[0].mention.positions}
    listed = [
        _as_said(candidate) if ontology.spec(candidate.slot).type == "text" else candidate
        for candidate in find_candidates(graph, ontology, topic)
        if candidate.slot in chooser.slots and not counted.issuperset(candidate.mention.positions)
    ]
    things = [*votes(listed, threshold), *class_candidates(graph)]
    starts = {options[0].mention.start for options in things}
    said: list[Candidate] = []
    for found in sorted([*things, *quantities], key=lambda options: options[0].mention.start):
        if options := [option for option in found if option.slot in chooser.slots]:
            best, hinted = chooser.choose(options, {candidate.slot for candidate in said})
            if best.path:
                said += [best] * _is_meant(best, turn.text, tokens)
            elif hinted:
                said.append(best)
            else:
                said += _unhinted_quantity(options, best, turn.text, tokens, best.mention.end in starts)
    said = [candidate for candidate in said if not _goes_the_other_way(candidate, tokens, chooser)]
    return said + _free_text(turn.text, tokens, chooser, said)


def votes(candidates: Iterable[Candidate], threshold: float) -> Iterator[list[Candidate]]:
    """Each mention's best value, in every slot that has it, and each that the user's facts say it implies.

    So "National Museum" is also a Museum only if they say so.
    """
    for _, group in groupby(candidates, lambda candidate: candidate.mention):
        found = list(group)
        if guessed := [candidate for candidate in found if not candidate.stated]:
            yield from _best(guessed, threshold)
        stated = [candidate for candidate in found if candidate.stated and candidate.score >= threshold]
        for path in dict.fromkeys(candidate.path for candidate in stated):
            yield [candidate for candidate in stated if candidate.path == path]


def _best(candidates: Sequence[Candidate], threshold: float) -> Iterator[list[Candidate]]:
    best, *others = candidates
    rivals = [other for other in others if other.path != best.path and other.score > _TIE * best.score]
    if best.score >= threshold and not (rivals and len(rivals[0].path) == len(best.path) > 1):
        yield [best, *(other for other in others if other.path == best.path)]


def _as_said(candidate: Candidate) -> Candidate:
    named = len(candidate.path) == 1 and not candidate.stated
    return candidate._replace(value=candidate.mention.text) if named else candidate


def _is_meant(candidate: Candidate, text: str, tokens: Sequence[Token]) -> bool:
    """The "Pizza" of "Pizza Hut" implies nothing."""
    mention = candidate.mention
    guessed = len(candidate.path) > 2 and not (candidate.stated or mention.members)
    return not (guessed and cues.is_in_a_name(text, tokens, mention.start, mention.end))


def _goes_the_other_way(candidate: Candidate, tokens: Sequence[Token], chooser: SlotChooser) -> bool:
    if candidate.stated and name_key(candidate.path[-1].relation) in name_key(candidate.slot):
        return False  # a flight's origin is its origin, also in "switch to that flight"
    ways = {cues.direction(tokens, candidate.mention.start), chooser.direction(candidate.slot)}
    return ways == {"from", "to"}


def _unhinted_quantity(
    options: Sequence[Candidate], best: Candidate, text: str, tokens: Sequence[Token], counts_a_value: bool
) -> list[Candidate]:
    """A time or a date is plain by itself. A bare number could count anything, unless one slot takes it."""
    sure = [option for option in options if option.score > UNSURE]
    if sure and is_a_count(text, tokens, sure[0].mention):
        bare = (
            cues.ends_phrase(tokens, sure[0].mention.end) and sure[0].mention.text != "one"
        )  # "find me one"
        alone = len(sure) == 1 and (counts_a_value or bare)
        return [sure[0]._replace(score=sure[0].score * _UNHINTED)] * alone
    return [best._replace(score=best.score * _UNHINTED)] * (best in sure)


def _free_text(
    text: str, tokens: Sequence[Token], chooser: SlotChooser, said: Sequence[Candidate]
) -> list[Candidate]:
    """A phrase fills a text slot if the slot is named before it, or it is a name or the answer."""
    slots = [
        slot for slot in chooser.slots if chooser.shape(slot) == "text" and all(slot != c.slot for c in said)
    ]
    taken = {at for _, at in chooser.named if not (at and text[tokens[at].start].isupper())}
    taken.update(i for candidate in said if not candidate.stated for i in candidate.mention.positions)
    phrases, found = free_phrases(text, tokens, taken) if slots else [], list[Candidate]()
    for phrase in phrases:
        introduced = [
            s for s, at in chooser.named if s in slots and cues.introduces(tokens, at, phrase.start)
        ]
        options = [Candidate(slot, phrase.text, phrase, UNSURE, ()) for slot in introduced or slots]
        best, hinted = chooser.choose(options, {candidate.slot for candidate in found})
        fresh = all(best.slot != other.slot for other in found)  # "Phoenix, AZ"
        if introduced or (fresh and hinted and cues.is_a_name(text, tokens, phrase.start, phrase.end)):
            found.append(best)
    asked = [slot for slot in slots if chooser.asked.get(slot, 0) >= ASKED]
    evades = "?" in text or cues.Dontcare(tokens).clauses or cues.answer(tokens) is not None
    if asked and phrases and not (found or said or evades):
        start, end = phrases[0].start, phrases[-1].end
        whole = words_said(text[tokens[start].start : tokens[end - 1].end], start, end)
        found.append(Candidate(max(asked, key=chooser.asked.__getitem__), whole.text, whole, UNSURE, ()))
    return [part for candidate in found for part in _name_parts(candidate, slots)]


def _name_parts(candidate: Candidate, slots: Sequence[str]) -> list[Candidate]:
    """A full name fills a first name and a last name, if the ontology has the two apart."""
    first, last = (
        next((slot for slot in slots if any(name in " ".join(label_words(slot)) for name in names)), None)
        for names in (SLOT_WORDS["first_name"], SLOT_WORDS["last_name"])
    )
    given, _, family = candidate.value.partition(" ")
    if not (first and last and family and candidate.slot in (first, last)):
        return [candidate]
    return [candidate._replace(slot=first, value=given), candidate._replace(slot=last, value=family)]
