"""Finding a turn's topic when the dialog does not say: by the graph, and by the words met in training."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from kgdst.dialog import Dialog, Speaker, sub_dialogs
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.text import Token, label_words, root, stem, tokenize
from kgdst.ontology import Ontology
from kgdst.trackers.assignment import votes
from kgdst.trackers.candidates import closeness, find_candidates
from kgdst.trackers.cues import direction, is_landmark, is_negated, slot_direction

TopicWords: TypeAlias = Mapping[str, Sequence[float]]
"""A stem -> the support that it gives each of the ontology's topics."""

_SURE = 0.5
_FAR = 0.3
_WORD_WEIGHT = 0.15  # chosen on the sample's dev split, where more makes the topic jump about


def learn_topics(dialogs: Iterable[Dialog], ontology: Ontology) -> TopicWords:
    """Naive Bayes: the log of how much commoner each word is under each topic, centred on 0."""
    numbers = {topic: number for number, topic in enumerate(ontology.topics)}
    counts = defaultdict[str, np.ndarray](lambda: np.zeros(len(numbers)))
    for dialog in dialogs if len(numbers) > 1 else ():
        for topic, positions in sub_dialogs(dialog.turns):
            if topic in numbers:
                for word in (word for i in positions for word in _stems(tokenize(dialog.turns[i].text))):
                    counts[word][numbers[topic]] += 1
    totals = sum(counts.values(), np.ones(len(numbers)))
    logs = {word: np.log(1 + count * totals.sum() / totals) for word, count in counts.items()}
    return {word: (_WORD_WEIGHT * (log - log.mean())).round(3).tolist() for word, log in logs.items()}


def next_topic(
    graph: DialogGraph, ontology: Ontology, words: TopicWords, current: str | None, speaker: Speaker
) -> str | None:
    """Stay with the current topic unless the last turn clearly points to another."""
    support, weights = topic_support(graph, ontology, current), ontology.topic_weights
    for word in {root(token.word) for token in graph.reading().tokens if not token.stop}:
        for topic, share in _described(ontology).get(word, {}).items():
            support[topic] += weights.described * share
    for word in filter(words.__contains__, _stems(graph.reading().tokens)):
        for topic, share in zip(ontology.topics, words[word], strict=True):
            support[topic] += share if current else 2 * share  # one word, met once, can open a topic
    best = max(support, key=support.__getitem__)
    if current not in support:
        return best if support[best] >= weights.opening else None
    lead = weights.user_switch if speaker == "user" else weights.system_switch
    return best if support[best] - support[current] >= lead else current


def topic_support(graph: DialogGraph, ontology: Ontology, current: str | None = None) -> dict[str, float]:
    """How strongly the last turn's mentions reach each topic's own node and its values."""
    base, tokens, mentions = graph.linker.base, graph.reading().tokens, graph.reading().mentions
    counted = [
        not (is_negated(tokens, m.start) or (current and is_landmark(tokens, m.start))) for m in mentions
    ]
    near, cast = {}, {}
    for topic in ontology.topics:
        own = [base.graph.index[name.node] for name in base.lexicon.named(topic) if name.relation == "name"]
        near[topic] = closeness(graph.scores, own).max(axis=0, initial=0)
        cast[topic] = list(votes(find_candidates(graph, ontology, topic), _SURE))
    nearest = np.max(list(near.values()), axis=0)
    sharers = Counter((best.mention.start, best.path) for listed in cast.values() for best, *_ in listed)

    support, weights = {}, ontology.topic_weights
    for topic, slots in ontology.topics.items():
        support[topic] = float(near[topic] ** 2 @ counted)
        named = support[topic] >= 2 * weights.opening
        ways = {slot_direction(slot) for slot in slots} - {None}
        for vote, *others in cast[topic]:
            way, place = direction(tokens, vote.mention.start), mentions.index(vote.mention)
            if way in ways and (way == "from" or topic == current or named):  # "to the zoo" alone is no trip
                weight = 2 * weights.value
            elif any(ontology.spec(option.slot).asked_about for option in (vote, *others)):
                weight = weights.asked_about
            else:
                weight = (
                    weights.value if near[topic][place] >= nearest[place] - 0.2 else weights.borrowed_value
                )
                if nearest[place] < _FAR:  # "tonight" belongs to no topic, though two have it
                    weight /= sharers[vote.mention.start, vote.path]
            support[topic] += counted[place] * weight * vote.score**2
    return support


@lru_cache(maxsize=16)
def _described(ontology: Ontology) -> dict[str, dict[str, float]]:
    """A root -> its share for each topic that the ontology describes with it."""
    shares: dict[str, dict[str, float]] = defaultdict(dict)
    # With the starter graph, a topic has a node of its own that such words lead to.
    for topic, slots in () if ontology.starter else ontology.topics.items():
        about = [
            ontology.descriptions.get(topic, ""),
            *slots,
            *(n for s in slots for n in ontology.spec(s).names),
        ]
        for text, share in ((" ".join(about), 0.5), (topic, 1.0)):
            for word in label_words(text):
                shares[root(word)][topic] = share
    return {word: {t: share / len(found) for t, share in found.items()} for word, found in shares.items()}


def _stems(tokens: Iterable[Token]) -> list[str]:
    return sorted({stem(token.word) for token in tokens if not (token.stop or token.private)})
