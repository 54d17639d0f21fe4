"""Finding the topic of a turn, when the dialog does not say."""

from kgdst.dialog import Ontology, Speaker
from kgdst.knowledge.dialog_graph import DialogGraph
from kgdst.trackers.cues import direction, is_negated, slot_direction
from kgdst.trackers.votes import closeness, votes

OPENING = 0.12  # the support that a first topic needs
SWITCH = {"user": 0.45, "system": 0.8}  # the lead that a new topic needs over the current one
_VALUE_WEIGHT = 0.7


def next_topic(graph: DialogGraph, ontology: Ontology, current: str | None, speaker: Speaker) -> str | None:
    """Stay with the current topic unless the last turn clearly points to another."""
    support = topic_support(graph, ontology)
    best = max(support, key=support.__getitem__)
    if current not in support:
        return best if support[best] >= OPENING else None
    return best if support[best] - support[current] >= SWITCH[speaker] else current


def topic_support(graph: DialogGraph, ontology: Ontology) -> dict[str, float]:
    """How strongly the last turn's mentions reach each topic's own node and its values."""
    base, reading = graph.linker.base, graph.readings[-1]
    affirmed = [not is_negated(reading.tokens, mention.start) for mention in reading.mentions]
    support = {}
    for topic, slots in ontology.topics.items():
        own = [base.graph.index[name.node] for name in base.lexicon.named(topic) if name.relation == "name"]
        support[topic] = float((closeness(graph, own).max(axis=0, initial=0) ** 2) @ affirmed)
        has_origin = any(slot_direction(slot) == "from" for slot in slots)
        for vote in votes(graph, ontology, topic):
            if vote.confidence >= 0.5 and affirmed[vote.mention]:
                start = reading.mentions[vote.mention].start
                from_here = has_origin and direction(reading.tokens, start) == "from"
                support[topic] += (_VALUE_WEIGHT + from_here) * vote.confidence**2
    return support
