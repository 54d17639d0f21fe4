"""Which of a frame's words are values: choices that a speaker makes, such as "north" but not "side"."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from kgdst.induction.frames import Evocation
from kgdst.induction.usage import AKIN, Usage, kinship, members_of, place_vectors

WELL_KNOWN = 10  # uses after which a word that never stands where the others do is no value
FIXED = 0.8  # share of a word's uses that makes it part of a longer name
DOMINANT = 0.7  # share above which one word is the frame's name, and not one of its values
LONGEST_NAME = 4  # words
LONGEST_ENDING = 3  # letters, as in "-ly" and "-ern"


def find_values(usages: Mapping[str, Usage], senses: Mapping[str, Evocation]) -> dict[str, Counter[str]]:
    """Each frame's values, and how often each was said."""
    frames = {lemma: sense.frame for lemma, sense in senses.items()}
    akin = kinship(place_vectors(usages), members_of(usages, frames)[0])
    after_a_mate: Counter[str] = Counter()  # "side" follows "north", so it cannot replace it
    for lemma, frame in frames.items():
        after_a_mate.update({w: n for w, n in usages[lemma].following.items() if frames.get(w) == frame})

    values: dict[str, Counter[str]] = defaultdict(Counter)
    for (lemma, usage), likeness in zip(usages.items(), akin, strict=True):
        if lemma not in senses or usage.pos == "v" or senses[lemma].transparent:
            continue
        root = lemma if usage.pos == "num" else _root(lemma, frames, usages)
        replaces = likeness >= AKIN or usage.texts < WELL_KNOWN or root != lemma
        if replaces and 2 * after_a_mate[lemma] <= usage.texts:
            values[frames[lemma]][_whole_name(root, usages)] += usage.count
    return dict(values)


def offers_a_choice(values: Counter[str], uses: int) -> bool:
    """Whether a frame is mostly said as one of several values, so that there is something to track.

    >>> offers_a_choice(Counter(north=5, south=4), 10), offers_a_choice(Counter(restaurant=9, cafe=1), 10)
    (True, False)
    """
    said = values.total()
    return 3 * said >= uses and max(values.values(), default=0) <= DOMINANT * said


def _root(lemma: str, frames: Mapping[str, str], usages: Mapping[str, Usage]) -> str:
    """One value for "east" and "eastern", though a stray "Turk" does not replace "Turkish"."""
    for stem in (lemma[:-cut] for cut in range(LONGEST_ENDING, 0, -1)):
        is_a_mate = len(stem) > LONGEST_ENDING and frames.get(stem) == frames[lemma]
        if is_a_mate and 5 * usages[stem].count >= usages[lemma].count:
            return stem
    return lemma


def _whole_name(lemma: str, usages: Mapping[str, Usage]) -> str:
    """Add the words that hardly occur apart from this one, as in "Birmingham New Street"."""
    name = [lemma]
    while len(name) < LONGEST_NAME:
        usage = usages[name[-1]]
        after, together = usage.following.most_common(1)[0]
        if after not in usages or together < max(3, FIXED * usage.texts):
            break
        # "Thai" may always come before "food", but other words do too.
        if len(name) == 1 and together < FIXED * usages[after].texts:
            break
        name.append(after)
    return lemma if len(name) == 1 else " ".join([usages[lemma].forms.most_common(1)[0][0], *name[1:]])
