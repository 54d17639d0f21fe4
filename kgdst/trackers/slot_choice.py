"""Which slot a value belongs in, when several could take it: by the words beside it and by what was asked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from kgdst.dialog import Turn
from kgdst.linking.base_graph import BaseGraph
from kgdst.linking.text import STOP_WORDS, Token, name_words, root, stem
from kgdst.ontology import Ontology
from kgdst.trackers import cues
from kgdst.trackers.candidates import Candidate
from kgdst.trackers.slots import SLOT_WORDS, head_words, name_slots, slot_shape, split_slot

_DESCRIBED = 0.5  # a word of a slot's description, beside one of its name
ASKED = 0.5  # at least a word of its description that no other slot has
_TELLING = 0.15  # less is a word that most slots share, or one far off


class SlotChooser:
    """For one sub-dialog."""

    def __init__(self, ontology: Ontology, base: BaseGraph) -> None:
        self._ontology, self._base = ontology, base
        self._last_named: dict[str, int] = {}  # a domain -> the turn that last said it
        self.slots: tuple[str, ...] = ()  # those that this turn may fill
        self.named: list[tuple[str, int]] = []  # the slots that this turn names, each with its token
        self.asked: dict[str, float] = {}  # the slots that the system has just spoken of, and how clearly

    def hear(self, turn: Turn, tokens: Sequence[Token], index: int) -> None:
        ontology, self._tokens, self._topic = self._ontology, tokens, str(turn.topic)
        self._text = turn.text
        names = name_slots(turn.text, tokens, self._base, ontology)
        self._last_named.update(dict.fromkeys(names, index))
        self.slots, self._words = _slot_words(ontology, self._topic, turn.domains)
        heads = ((slot, split_slot(ontology, slot)[1]) for slot in self.slots)
        self.named = [(slot, start) for slot, head in heads for start, _ in names.get(head, ())]
        self.hints: dict[str, dict[int, float]] = defaultdict(dict)  # slot -> token -> how much it tells
        for position, token in enumerate(tokens):
            for slot, weight in self._words.get(root(token.word), {}).items():
                # The "in" of check-in tells only after "check".
                if not token.stop or position - 1 in self.hints[slot]:
                    self.hints[slot][position] = weight
        for slot, position in self.named:
            self.hints[slot][position] = 1.0

    def note_question(self, offered: Collection[Candidate]) -> None:
        """After a system turn. "Thai or Indian?" asks about the food, and "Where from?" about the origin."""
        tokens, counts = self._tokens, Counter(candidate.slot for candidate in offered)
        asking = cues.question(self._text, tokens)
        told = {slot: sum(w for at, w in hints.items() if at in asking) for slot, hints in self.hints.items()}
        tokens = [tokens[position] for position in asking]
        way, shape = cues.asked_direction(tokens), cues.asked_shape(tokens)
        for slot in self.slots:
            fits = (way is not None and way == self.direction(slot)) + (shape == self.shape(slot))
            told[slot] = told.get(slot, 0) + 2 * fits + (counts[slot] > 1)
        clear = {slot for slot, at in self.named if at in asking} | {
            slot for slot in counts if counts[slot] > 1
        }
        best = max(told.values(), default=0)
        self.asked = {slot: score for slot, score in told.items() if slot in clear or score == best > 0}

    def choose(self, options: Sequence[Candidate], filled: Collection[str]) -> tuple[Candidate, bool]:
        """The best option, and whether anything but its value speaks for it."""
        way = cues.direction(self._tokens, options[0].mention.start)

        def hints(option: Candidate) -> tuple[float, ...]:
            agrees = way is not None and way == self.direction(option.slot)
            measures = (
                self._counts(option) and stem(self._tokens[option.mention.end].word) in SLOT_WORDS["units"]
            )
            return agrees, self.nearness(option), 0 if measures else self.asked.get(option.slot, 0)

        def fit(option: Candidate) -> tuple[float, ...]:
            slot, (agrees, near, asked) = option.slot, hints(option)
            breadth = len(self._ontology.topics[self._topic][slot])
            unfilled = slot not in filled or slot in self._ontology.several
            # A place named alone is where one goes, and a day named alone is when one starts.
            usual = self.direction(slot) == ("from" if self.shape(slot) in {"date", "time"} else "to")
            return agrees, near, self.recency(slot), asked, unfilled, -breadth, usual

        best = max(options, key=fit)
        return best, max(hints(best)) >= _TELLING

    def nearness(self, option: Candidate) -> float:
        """How much the words beside a value, in its clause, speak of a slot."""
        tokens, start, end = self._tokens, option.mention.start, option.mention.end
        shape, counts = self.shape(option.slot), self._counts(option)
        # "Two business seats" counts what follows it, whatever came before.
        first, last = (end, end + 2) if counts else (start - 3, end + 1)
        score = sum(
            weight / (1 + max(start - 1 - position, position - end, 0))
            for position, weight in self.hints.get(option.slot, {}).items()
            if first <= position <= last and tokens[position].clause == tokens[start].clause
        )
        before = [token.word for token in tokens[max(start - 2, 0) : start]]
        openers = SLOT_WORDS["before"].get(shape, {})
        hinted = "" if counts else openers.get(" ".join(before)) or openers.get("".join(before[-1:]), "")
        return score + _DESCRIBED * any(
            option.slot in self._words.get(root(word), ()) for word in hinted.split()
        )

    def _counts(self, option: Candidate) -> bool:
        """Whether it is a number with its noun after it."""
        return not (option.path or cues.ends_phrase(self._tokens, option.mention.end)) and self.shape(
            option.slot
        ) in {"number", "choice"}

    def recency(self, slot: str) -> int:
        return self._last_named.get(self._ontology.spec(slot).domain, -1)

    def shape(self, slot: str) -> str:
        return slot_shape(self._ontology, slot)

    def direction(self, slot: str) -> str | None:
        described = self._ontology.spec(slot, self._topic).description
        return cues.slot_direction(split_slot(self._ontology, slot)[1]) or cues.described_direction(described)


@lru_cache(maxsize=256)
def _slot_words(
    ontology: Ontology, topic: str, domains: tuple[str, ...]
) -> tuple[tuple[str, ...], dict[str, dict[str, float]]]:
    """The slots in play, and how much each root tells of each. A word that many share tells less."""
    slots = tuple(slot for slot in ontology.topics[topic] if ontology.in_play(slot, domains))
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    for slot in slots:
        described = [
            word for word in name_words(ontology.spec(slot, topic).description) if word not in STOP_WORDS
        ]
        for words, weight in ((described, _DESCRIBED), (head_words(ontology, slot), 1.0)):
            for word in _with_synonyms(words):
                weights[word][slot] = weight
    for shared in weights.values():
        heads = len({split_slot(ontology, slot)[1] for slot in shared})
        shared.update({slot: weight / heads for slot, weight in shared.items()})
    return slots, weights


def _with_synonyms(words: Sequence[str]) -> set[str]:
    roots = set(map(root, words))
    groups = (set(map(root, group.split())) for group in SLOT_WORDS["synonyms"])
    return roots.union(*(group for group in groups if group & roots))
