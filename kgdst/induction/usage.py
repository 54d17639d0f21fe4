"""How each word is used across the whole corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from kgdst.induction.embeddings import count_matrix, unit_rows
from kgdst.induction.parsing import Parse
from kgdst.induction.walk import Vector

ENOUGH_USES = 3  # to judge a word by its company
AKIN = 0.2  # kinship above which a word can replace the others of its frame


@dataclass
class Usage:
    count: int = 0
    texts: int = 0  # uses when each distinct text counts once
    forms: Counter[str] = field(default_factory=Counter)
    tags: Counter[str] = field(default_factory=Counter)
    following: Counter[str] = field(default_factory=Counter)  # the very next token
    context: Counter[str] = field(default_factory=Counter)  # the tokens nearby
    places: Counter[str] = field(default_factory=Counter)  # where it stands: "amod>food", "from _"

    @property
    def pos(self) -> str:
        return self.tags.most_common(1)[0][0]


def gather(parses: Sequence[Parse]) -> dict[str, Usage]:
    """Each lemma's usage, commonest first."""
    usages: dict[str, Usage] = defaultdict(Usage)
    for parse in parses:
        for word in parse.words:
            usage = usages[word.lemma]
            usage.count += parse.count
            usage.forms[word.form] += parse.count
            usage.tags[word.pos] += parse.count
            # What follows counts each distinct text once, so one stock phrase cannot drown the rest.
            before, after = parse.neighbour(word, -1), parse.neighbour(word, 1)
            usage.texts += 1
            usage.following[after] += 1
            usage.context.update(parse.context(word))
            usage.places[f"{before} _"] += bool(before)
            usage.places[f"_ {after}"] += bool(after)
        for head, dependent, relation in parse.links:
            kind = "amod" if relation == "compound" else relation  # for a rare word the parser only guesses
            usages[parse.words[dependent].lemma].places[f"{kind}>{parse.words[head].lemma}"] += 1
    return dict(sorted(usages.items(), key=lambda entry: (-entry[1].count, entry[0])))


def place_vectors(usages: Mapping[str, Usage]) -> sparse.csr_array:
    """(words, places): a tf-idf vector of where each word stands."""
    counts, _ = count_matrix([usage.places for usage in usages.values()])
    rarity = np.log((1 + len(usages)) / (counts > 0).sum(axis=0).clip(1))
    return unit_rows(sparse.csr_array(counts.sqrt().multiply(rarity)))


def members_of(usages: Mapping[str, Usage], frames: Mapping[str, str]) -> tuple[sparse.csr_array, list[str]]:
    """(words, frames): each word's weight in its frame; and the frames' names."""
    return count_matrix(
        [{frames[lemma]: math.log1p(use.texts)} if lemma in frames else {} for lemma, use in usages.items()]
    )


def kinship(places: sparse.csr_array, members: sparse.csr_array) -> Vector:
    """For each word, the cosine between its places and those of the other words of its frame."""
    centres = sparse.csr_array(members.T @ places)
    belongs, weight = (members > 0).astype(float), members.sum(axis=1)
    with_centre = np.zeros(places.shape[0])
    for frame, words in enumerate(members.T.tolil().rows):  # all words by all frames would fill the memory
        with_centre[words] = places[words] @ centres[[frame]].toarray()[0]
    with_itself = places.multiply(places).sum(axis=1)
    # The centre without the word, expanded so that it need not be built once for every word.
    others_squared = belongs @ centres.multiply(centres).sum(axis=1)
    others_squared += weight * (weight * with_itself - 2 * with_centre)
    return np.asarray((with_centre - weight * with_itself) / np.sqrt(others_squared.clip(1e-6)))
