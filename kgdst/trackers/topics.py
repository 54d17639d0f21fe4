"""Finding the topic of a turn, when the dialog does not say."""

from collections import Counter

import numpy as np

from kgdst.dialog import Speaker
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.ontology import Ontology
from kgdst.trackers.cues import direction, is_landmark, is_negated, slot_direction
from kgdst.trackers.votes import SUBJECT_SLOT, closeness, votes

_SURE = 0.5
_FAR = 0.3
OPENING = 0.12  # the support that a first topic needs
SWITCH = {"user": 0.45, "system": 0.8}  # the lead that a new topic needs over the current one
_VALUE_WEIGHT = 0.7
_GUEST_WEIGHT = 0.15  # a museum is a place under every topic, but it belongs to one
_SUBJECT_WEIGHT = 0.35  # one asks about prices and places under every topic


def next_topic(graph: DialogGraph, ontology: Ontology, current: str | None, speaker: Speaker) -> str | None:
    """Stay with the current topic unless the last turn clearly points to another."""
    support = topic_support(graph, ontology, current)
    best = max(support, key=support.__getitem__)
    if current not in support:
        return best if support[best] >= OPENING else None
    return best if support[best] - support[current] >= SWITCH[speaker] else current


def topic_support(graph: DialogGraph, ontology: Ontology, current: str | None = None) -> dict[str, float]:
    """How strongly the last turn's mentions reach each topic's own node and its values."""
    base, reading = graph.linker.base, graph.reading()
    tokens, starts = reading.tokens, [mention.start for mention in reading.mentions]
    counted = [
        not is_negated(tokens, start) and not (current and is_landmark(tokens, start)) for start in starts
    ]
    near = {}
    for topic in ontology.topics:
        own = [base.graph.index[name.node] for name in base.lexicon.named(topic) if name.relation == "name"]
        near[topic] = closeness(graph, own).max(axis=0, initial=0)
    nearest = np.max(list(near.values()), axis=0)

    cast = {
        topic: [v for v in votes(graph, ontology, topic) if v.confidence >= _SURE and counted[v.mention]]
        for topic in ontology.topics
    }
    sharers = Counter((vote.mention, vote.node) for listed in cast.values() for vote in listed)

    support = {}
    for topic, slots in ontology.topics.items():
        support[topic] = float(near[topic] ** 2 @ counted)
        named = support[topic] >= 2 * OPENING
        subjects = {base.value_nodes.get(value) for value in slots.get(SUBJECT_SLOT, ())}
        ways = {slot_direction(slot) for slot in slots} - {None}
        for vote in cast[topic]:
            way = direction(tokens, starts[vote.mention])
            if way in ways and (way == "from" or topic == current or named):  # "to the zoo" alone is no trip
                weight = 2 * _VALUE_WEIGHT
            elif vote.node in subjects:
                weight = _SUBJECT_WEIGHT
            else:
                at_home = near[topic][vote.mention] >= nearest[vote.mention] - 0.2
                weight = _VALUE_WEIGHT if at_home else _GUEST_WEIGHT
                if nearest[vote.mention] < _FAR:  # "tonight" belongs to no topic, though two have it
                    weight /= sharers[vote.mention, vote.node]
            support[topic] += weight * vote.confidence**2
    return support
