"""What is known at a turn: of the turn, of each slot, and of each proposal with its links to slots."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import Token, tokenize
from kgdst.ontology import DONTCARE, Ontology, truth_of
from kgdst.trackers import cues
from kgdst.trackers.base import Belief, Evidence, is_tracked
from kgdst.trackers.candidates import Candidate, find_candidates
from kgdst.trackers.open_values import class_candidates
from kgdst.trackers.slot_choice import SlotChooser
from kgdst.trackers.spans.profiles import SlotProfile, domain_words, slot_profile
from kgdst.trackers.spans.proposals import Span, key_of, span_finder
from kgdst.trackers.spans.wording import Bearing, Link, Wording

KEEP, CLEAR = 0, 1  # the first two proposals
_REMEMBERED = 40  # of the system's offers


class SpanProposal(NamedTuple):
    span: Span
    evidence: Evidence | None
    features: Sequence[str]
    links: Sequence[Link] = ()


class Described(NamedTuple):
    turn: list[str]
    slots: dict[str, list[str]]
    proposals: list[SpanProposal]


class Describer:
    """For one sub-dialog. It takes the `unlisted` (slot, key) pairs as new, whatever the ontology lists."""

    def __init__(
        self, ontology: Ontology, topic: str, graph: DialogGraph, unlisted: Collection[tuple[str, str]] = ()
    ) -> None:
        self._ontology, self._topic, self._graph, self._unlisted = ontology, topic, graph, unlisted
        self.finder, self._chooser = span_finder(ontology, topic), SlotChooser(ontology, graph.linker.base)
        self._offers: dict[str, tuple[int, SpanProposal]] = {}  # by key, with its turn; the latest last
        self._question: list[str] = []  # the features of the turn before, if it was the system's
        self._asked: dict[str, float] = {}  # how much that turn spoke of each slot
        self._spoken_of: dict[str, int] = {}  # a domain -> the last turn with a word of its description

    def hear(self, turn: Turn, index: int, held: Sequence[Belief]) -> Described | None:
        """`held` is the state so far, the latest last. A turn that cannot change it is only remembered."""
        ontology, chooser, tokens = self._ontology, self._chooser, tokenize(turn.text)
        chooser.hear(turn, tokens, index)
        self._index, self._slots = index, {slot: self._profile(slot) for slot in chooser.slots}
        self._wording = wording = Wording(turn, tokens, chooser, self._slots, self._asked)
        for domain, words in domain_words(ontology, chooser.slots).items():
            self._spoken_of |= {domain: index} if words.intersection(wording.words) else {}
        spans, described = self.finder.find(turn.text, tokens), None
        if is_tracked(turn, ontology) and self._slots:
            described = self._describe(turn, tokens, spans, held)
        self._question, self._asked = [], {}
        if turn.speaker == "system":
            chooser.note_question(())
            self._question = [f"question={'?' in turn.text}", *(f"system:{gram}" for gram in wording.grams)]
            self._asked = {slot: sum(hints.values()) for slot, hints in chooser.hints.items()} | chooser.asked
            for span in (span for span in spans if span.is_name or self._listed(span)):
                self._offers.pop(key_of(span.words), None)
                self._offers[key_of(span.words)] = index, self._said(span)
        return described

    def _describe(
        self, turn: Turn, tokens: Sequence[Token], spans: list[Span], held: Sequence[Belief]
    ) -> Described:
        indifferent, whole = cues.Dontcare(tokens), Evidence(self._index, turn.text)
        dontcare = Span(DONTCARE, {}, dict.fromkeys(self._slots, DONTCARE))
        proposals = [SpanProposal(Span("", {}, {}), None, [move]) for move in ("keep", "clear")]
        proposals.append(
            SpanProposal(dontcare, Evidence(self._index, indifferent.words(turn.text)), [DONTCARE])
        )
        proposals += [*self._implied(), *map(self._said, spans), *self._offered(held), *self._carried(held)]
        for slot in self._slots:
            for value in self.finder.options[slot]:
                features = [f"option={truth_of(value)}", f"option:{value}", f"slot:{slot}={value}"]
                proposals.append(SpanProposal(Span(value, {}, {slot: value}), whole, features))
        features = [turn.speaker, f"answer={cues.answer(tokens)}", f"correction={cues.is_correction(tokens)}"]
        features += [f"indifferent={bool(indifferent.clauses)}", f"asks={'?' in turn.text}"]
        features += [f"length={min(len(tokens), 4)}", *(f"user:{gram}" for gram in self._wording.grams)]
        slots = {slot: list(self._about(slot, tokens, indifferent, held)) for slot in self._slots}
        return Described([*features, *self._question], slots, proposals)

    def _about(
        self, slot: str, tokens: Sequence[Token], indifferent: cues.Dontcare, held: Sequence[Belief]
    ) -> Iterator[str]:
        domain, asked, hints = (
            self._slots[slot].domain,
            self._asked.get(slot, 0),
            self._chooser.hints.get(slot, {}),
        )
        yield from self._slots[slot].features
        yield f"slot way={self._chooser.direction(slot)}"
        yield f"filled={any(belief.slot == slot for belief in held)}"
        yield f"asked={_level(asked)},{asked == max(self._asked.values(), default=0)}"
        yield f"named={_level(sum(hints.values()))}"
        if hints:
            at = max(hints, key=hints.__getitem__)
            yield f"named as={cues.is_negated(tokens, at)},{indifferent.distance(at)}"
        written = [self._profile(belief.slot).domain for belief in held]
        yield f"domain written={domain in written},{written[-1:] in ([], [domain])}"
        last, latest = self._spoken_of.get(domain, -1), max(self._spoken_of.values(), default=-1)
        yield f"domain said={min(self._index - last, 3) if last >= 0 else None},{last == latest}"

    def _said(self, span: Span) -> SpanProposal:
        listed = self._listed(span)
        kinds = sorted({f"listed:{self._profile(slot).head}" for slot in listed})[:4]
        links = [*self._wording.links(span, bool(listed)), *((slot, Bearing.LISTED, 1) for slot in listed)]
        features = [*self._wording.features(span, bool(listed)), *kinds]
        return SpanProposal(span, Evidence(self._index, span.words), features, links)

    def _offered(self, held: Sequence[Belief]) -> Iterator[SpanProposal]:
        """What the system has named. Of several names or times, the latest is likeliest meant."""
        taken, later = {key_of(belief.value) for belief in held}, Counter[str]()
        for key, (turn, offer) in list(self._offers.items())[: -_REMEMBERED - 1 : -1]:
            kind, age = offer.features[0], min((self._index - turn) // 2, 5)
            features = [f"age={age}", f"later={min(later[kind], 4)}", f"taken={key in taken}"]
            stale = [(b.slot, Bearing.STALE, 1) for b in held if b.evidence and b.evidence.turn >= turn]
            later[kind] += 1
            yield offer._replace(features=[*features, *offer.features], links=[*offer.links, *stale])

    def _carried(self, held: Sequence[Belief]) -> Iterator[SpanProposal]:
        """The values of other slots, for "a taxi to there" and "on the same day"."""
        for belief in (belief for belief in held if belief.value != DONTCARE):
            span, holder = self.finder.held(belief.value), self._profile(belief.slot)
            features = [f"held {span.shapes}", f"held way={self._chooser.direction(belief.slot)}"]
            features += [f"held in {feature}" for feature in holder.features]
            links: list[Link] = [(slot, Bearing.LISTED, 1) for slot in self._listed(span)]
            for slot, own in self._slots.items():
                links.append((slot, Bearing.SAME_DOMAIN, own.domain == holder.domain))
                links.append((slot, Bearing.SAME_SHAPE, own.shape == holder.shape))
                links.append(
                    (slot, Bearing.ALIKE, len(own.words & holder.words) / len(own.words | holder.words))
                )
            yield SpanProposal(span, belief.evidence, features, links)

    def _implied(self) -> Iterator[SpanProposal]:
        """Items of a Wikidata class, and what the user's own graph states."""
        found: list[list[Candidate]] = []
        if "wikidata" in self.finder.types.values():
            found += class_candidates(self._graph)
        if self.finder.stated:
            found += [[c] for c in find_candidates(self._graph, self._ontology, self._topic) if c.stated]
        for options in found:
            _, value, mention, _, path, _ = options[0]
            span = Span(mention.text, {}, {c.slot: value for c in options}, mention.start, mention.end, True)
            _, _, features, links = self._said(span)
            links = [*links, *((c.slot, Bearing.IMPLIED, c.score) for c in options)]
            yield SpanProposal(span, Evidence(self._index, mention.text, path), [*features, "implied"], links)

    def _listed(self, span: Span) -> list[str]:
        return [slot for slot, value in span.by_slot.items() if (slot, key_of(value)) not in self._unlisted]

    def _profile(self, slot: str) -> SlotProfile:
        return slot_profile(self._ontology, self._topic, slot)


def _level(weight: float) -> int:
    return sum(weight > step for step in (0, 0.3, 0.9, 1.9))
