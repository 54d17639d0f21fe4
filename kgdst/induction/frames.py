"""Frame identification: which FrameNet frame each word of a corpus evokes.

A word has one sense in a corpus about one task, so all its uses vote together. That also evens out
recognition and tagging errors. Three kinds of evidence are tried:

1. FrameNet lists the word: choose the sense whose annotated sentences are most like the word's uses.
2. It does not: borrow from the nearest synonym or broader word in WordNet ("guesthouse", "house").
3. Neither is firm, and the word stands where a frame's words stand ("halal food", "Indian food"): join them.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from kgdst.induction.embeddings import unit_rows
from kgdst.induction.framenet import WINDOW, FrameNet, Unit
from kgdst.induction.resources import wordnet
from kgdst.induction.usage import AKIN, ENOUGH_USES, Usage, kinship, members_of, place_vectors

OTHER_POS = -3.0  # log odds of a sense whose part of speech is not the tagger's
NOUN_FROM_VERB = -1.5  # but English freely names an act by its verb: "a call", "a stay"
SMOOTHING = 20  # sentences; keeps a sense with few examples from winning by luck
FIRM = 2  # annotated sentences that make a sense more than a dictionary entry
ALIKE = 0.4  # cosine above which a word stands where a frame's words stand
NEARLY = 0.6  # of the best cosine: among such frames the larger may win
ROUNDS = 2  # words that joined a frame by their company may draw in others

_CLOCK = re.compile(r"\d\d?:\d\d(?:[ap]m)?")


class Evocation(NamedTuple):
    frame: str
    source: Literal["FrameNet", "WordNet", "shape", "company"]
    firm: bool = True
    transparent: bool = False


def identify_frames(usages: Mapping[str, Usage], framenet: FrameNet) -> dict[str, Evocation]:
    """The sense of each lemma that has one."""
    lexicon = _UnitIndex(framenet)
    senses = {lemma: sense for lemma, usage in usages.items() if (sense := lexicon.sense(lemma, usage))}
    places = place_vectors(usages)
    for _ in range(ROUNDS):
        senses |= _by_company(usages, places, senses, lexicon)
    for lemma, usage in usages.items():  # "moderately" goes wherever "moderate" went
        if usage.pos == "adv" and not (lemma in senses and senses[lemma].firm):
            for adjective in sorted(senses.keys() & _adjectives(lemma))[:1]:
                senses[lemma] = Evocation(senses[adjective].frame, "WordNet")
    return senses


class _UnitIndex:
    def __init__(self, framenet: FrameNet) -> None:
        self._framenet = framenet
        self._units: dict[str, list[Unit]] = defaultdict(list)
        for unit in framenet.units:
            self._units[unit.lemma].append(unit)

    def frames(self, lemma: str) -> set[str]:
        """Every frame that the word could evoke."""
        broader = (word for entry in wordnet().lemmas(lemma, "n") for word in _broader(entry.synset()))
        words = [lemma] if lemma in self._units else broader
        return {unit.frame for word in words for unit in self._units.get(word, ())}

    def sense(self, lemma: str, usage: Usage) -> Evocation | None:
        if _CLOCK.fullmatch(lemma):
            return Evocation("Location_in_time", "shape")
        if usage.pos == "num":
            return Evocation("Cardinal_numbers", "shape")
        if usage.pos == "a" and _is_from_a_name(lemma):  # FrameNet lists only some of this open class
            return Evocation("Origin", "WordNet")
        if lemma in self._units:
            unit = self._best(self._units[lemma], usage)
            return Evocation(unit.frame, "FrameNet", unit.sentences >= FIRM, unit.transparent)
        return self._borrowed(lemma, usage)

    def _borrowed(self, lemma: str, usage: Usage) -> Evocation | None:
        if usage.pos != "n" or len(lemma) < 3:  # WordNet reads "id" as Idaho
            return None
        votes: Counter[Evocation] = Counter()
        for entry in wordnet().lemmas(lemma, "n"):
            for word in _broader(entry.synset()):
                if units := [unit for unit in self._units.get(word, ()) if unit.pos == "n"]:
                    named = bool(entry.synset().instance_hypernyms())  # "London is a city" is a fact
                    votes[Evocation(self._best(units, usage).frame, "WordNet", named)] += 1 + entry.count()
                    break
        return votes.most_common(1)[0][0] if votes else None

    def _best(self, units: list[Unit], usage: Usage) -> Unit:
        return max(units, key=lambda unit: self._fit(unit, usage))

    def _fit(self, unit: Unit, usage: Usage) -> float:
        """In the manner of naive Bayes: the log odds that an average use of the word has this sense."""
        prior = math.log(unit.in_running_text + (unit.sentences + 1) / 10)
        grammar = sum(
            count / usage.count * (NOUN_FROM_VERB if (pos, unit.pos) == ("n", "v") else OTHER_POS)
            for pos, count in usage.tags.items()
            if pos != unit.pos
        )
        size = unit.sentences + SMOOTHING
        following = self._lift(usage.following, unit.following, size)
        return prior + grammar + following + self._lift(usage.context, unit.context, 2 * WINDOW * size)

    def _lift(self, seen: Counter[str], annotated: Mapping[str, int], size: int) -> float:
        """How much likelier the words seen are beside this sense than anywhere in English."""
        total = sum(
            seen[word] * math.log1p(count / size / self._framenet.share(word))
            for word, count in annotated.items()
            if word in seen
        )
        return total / max(seen.total(), 1)


def _is_from_a_name(adjective: str) -> bool:
    entries = wordnet().lemmas(adjective, "a")
    return bool(entries) and entries[0].name()[0].isupper()


def _adjectives(adverb: str) -> list[str]:
    return [root.name() for entry in wordnet().lemmas(adverb, "r") for root in entry.pertainyms()]


def _broader(synset: Any) -> Iterator[str]:
    """Synonyms, then broader words, of which this meaning is the main one."""
    level = [synset]
    for _ in range(3):
        for meaning in level:
            for name in meaning.lemma_names():
                if wordnet().lemmas(name, "n")[0].synset() == meaning:
                    yield name.replace("_", " ").lower()
        level = [up for meaning in level for up in sorted(meaning.hypernyms() + meaning.instance_hypernyms())]


def _by_company(
    usages: Mapping[str, Usage],
    places: sparse.csr_array,
    senses: Mapping[str, Evocation],
    lexicon: _UnitIndex,
) -> dict[str, Evocation]:
    """Frames for words that have no firm one, but stand where a frame's firm words stand."""
    firm = {lemma: sense.frame for lemma, sense in senses.items() if sense.firm}
    members, frames = members_of(usages, firm)
    # Only words that can replace each other make a class, and a large class is likelier to have one more.
    members = sparse.csr_array(members.multiply(kinship(places, members)[:, np.newaxis] >= AKIN))
    counts = (members > 0).sum(axis=0)
    classes = np.flatnonzero(counts > 1)
    alike = (places @ unit_rows(sparse.csr_array(members[:, classes].T @ places)).T).toarray()
    sizes = np.log(counts[classes])
    moved = {}
    for (lemma, usage), row in zip(usages.items(), alike, strict=True):
        closest = row.max(initial=0)
        if usage.pos not in {"n", "a"} or closest < AKIN:
            continue
        frame = frames[classes[((row >= NEARLY * closest) * row * sizes).argmax()]]
        if lemma not in firm and usage.texts >= ENOUGH_USES and closest >= ALIKE:
            moved[lemma] = Evocation(frame, "company")
        elif lemma in senses and frame != senses[lemma].frame and frame in lexicon.frames(lemma):
            # Less is needed to pick among a word's own senses: "east" follows "north" and "west".
            moved[lemma] = Evocation(frame, senses[lemma].source)
    return moved
