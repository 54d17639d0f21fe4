"""DSTC4's official baseline: a value is in the frame once a turn nearly spells it.

On any other kind of ontology the official rules would be a straw man, so there it ignores letter case,
matches whole words with their signs, and lets the turn's best match replace a one-value slot's value.
"""

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import Indel, Levenshtein

from kgdst.dialog import Turn
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import name_words
from kgdst.ontology import Ontology, value_key
from kgdst.trackers.base import Belief, Evidence, is_tracked


def partial_ratio(value: str, text: str) -> tuple[int, str]:
    """fuzzywuzzy's ratio, which the official script calls, and the stretch of the text that matched.

    It tries only the stretches that an alignment suggests, so it can fall below rapidfuzz's.

    >>> partial_ratio("Chinatown", "we like China town")
    (89, 'China tow')
    """
    short, long = (value, text) if len(value) <= len(text) else (text, value)
    starts = (max(0, block.b - block.a) for block in Levenshtein.editops(short, long).as_matching_blocks())
    stretches = [long[start : start + len(short)] for start in starts]
    best = max(stretches, key=lambda stretch: Indel.normalized_similarity(short, stretch))
    ratio = round(100 * Indel.normalized_similarity(short, best)) if short else 0
    return ratio, best if long is text else text


def _plain(text: str) -> str:
    """Lower-case words, with a space at each end so that a word's edges count in the match."""
    return f" {' '.join(utils.default_process(value_key(text)).split())} "


def _signs_agree(value: str, text: str) -> bool:
    """Whether each word of the value that the text has is there with the value's own signs."""
    said = name_words(text)
    unsigned = {word.strip("+#-") for word in said}
    return all(word in said or word.strip("+#-") not in unsigned for word in name_words(value))


class FuzzyTracker:
    name, preset = "fuzzy", None

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.official = ontology.both_speakers and ontology.several.issuperset(ontology.slots)
        self.threshold = 0.8 if self.official else 0.85  # best on WOZ's dev; at 0.8, "west" passes for "east"
        self._forms = {
            (topic, slot): {value: value if self.official else _plain(value) for value in sorted(values)}
            for topic, slots in ontology.topics.items()
            for slot, values in slots.items()
        }

    def start(self, graph: DialogGraph, threshold: float) -> "_FuzzySession":
        return _FuzzySession(self, round(100 * threshold))

    def match(self, turn: Turn, index: int, slot: str, above: int) -> list[Belief]:
        """In the order of the values' names, which the official scorer minds."""
        text = turn.text.replace("Singapore", "") if self.official else _plain(turn.text)
        forms, found = self._forms[str(turn.topic), slot], []
        # rapidfuzz's ratio is never lower and much quicker, so it goes first.
        close = process.extract_iter(text, forms, scorer=fuzz.partial_ratio, score_cutoff=above)
        for form, _, value in close:
            ratio, words = partial_ratio(form, text)
            # Officially, a turn may also be a piece of a value, so "No" matches "Novena".
            whole = len(text) > len(form) or fuzz.ratio(form, text) > above
            allowed = self.official or (whole and _signs_agree(value, turn.text))
            if ratio > above and allowed and form.strip():
                found.append(Belief(slot, value, ratio / 100, Evidence(index, words.strip())))
        return found


class _FuzzySession:
    def __init__(self, tracker: FuzzyTracker, above: int) -> None:
        self._tracker, self._ontology, self._above = tracker, tracker.ontology, above
        self._frame: dict[str, dict[str, Belief]] = {}

    def step(self, turn: Turn, index: int) -> tuple[Belief, ...]:
        frame = self._frame
        for slot in self._ontology.topics[str(turn.topic)] if is_tracked(turn, self._ontology) else ():
            if not (found := self._tracker.match(turn, index, slot, self._above)):
                continue
            if slot not in self._ontology.several:
                found = [max(found, key=lambda belief: (belief.confidence, len(belief.value)))]
                frame[slot] = {}
            for belief in found:
                frame.setdefault(slot, {}).setdefault(belief.value, belief)
            if turn.topic == "ATTRACTION" and [*frame.get("PLACE", ())] == [*frame.get("NEIGHBOURHOOD", ())]:
                frame.pop("PLACE", None)
        return tuple(belief for beliefs in frame.values() for belief in beliefs.values())


build = FuzzyTracker
