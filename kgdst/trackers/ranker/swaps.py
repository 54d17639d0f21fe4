"""Teaching what a corpus seldom shows: a value implied, not named. "Japanese food" is swapped for "sushi"."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kgdst.dialog import MAX_TURN_LENGTH
from kgdst.graph.graph import WORD, Edge
from kgdst.linking.linker import Linker
from kgdst.ontology import Ontology
from kgdst.trackers.ranker.examples import Episode, Transcript
from kgdst.trackers.ranker.hearing import is_tracked
from kgdst.trackers.ranker.paths import atlas
from kgdst.trackers.ranker.wording import SlotNames
from kgdst.wikidata.queries import QID

_IMPLIES = 0.2  # the weakest path from a neighbour
_CLEAR_LEAD = 1.2  # over the next value that it reaches
_SWAPS = 300
_EARLY = 5  # turns; a swap repeats all that came before it


def neighbours(linker: Linker, items_only: bool = False) -> dict[str, list[str]]:
    """Value key -> the names of the concepts that lead to it, and to no other value as strongly."""
    found = defaultdict(list)
    routes_of = atlas(linker.base, linker.graph).routes
    for node in linker.graph.nodes:
        if "ontology" not in node.origins and (QID.fullmatch(node.id) or not items_only):
            routes = routes_of(WORD, (Edge(WORD, "name", node.id, 1.0, "starter"),))
            if not routes:
                continue
            best, *others = routes
            if any(link.backward for link in best.links) or (items_only and best.is_direct):
                continue
            if best.strength > max([_IMPLIES, *(_CLEAR_LEAD * other.strength for other in others)]):
                found[best.key].append(node.label)
    return found


def by_wikidata(linker: Linker, ontology: Ontology, near: Mapping[str, Sequence[str]]) -> Linker:
    """A linker that lacks the starter graph's edges from some neighbours.

    They must then reach a value by Wikidata's statements, as a word from outside the starter graph does,
    and so training learns how far to trust each property.
    """
    names = {name for listed in near.values() for name in listed}
    edges = (edge for edge in linker.graph.edges if linker.graph[edge.source].label in names)
    cuts = frozenset(frozenset((edge.source, edge.target)) for edge in edges)
    return Linker(linker.knowledge, ontology, edits=replace(linker.edits, cuts=cuts))


def swapped(
    episodes: Sequence[Episode],
    transcript: Transcript,
    names: SlotNames,
    near: Mapping[str, Sequence[str]],
    chance: random.Random,
) -> list[Episode]:
    """Episodes that end on a turn where a new value's name has given way to a neighbour's."""
    places = [
        place for episode in episodes for place in _places(episode, transcript, names) if place[-1] in near
    ]
    if not places:
        return []
    weights = [len(near[key]) ** 0.5 for *_, key in places]  # with more neighbours there is more to teach
    made = []
    for episode, index, start, end, key in chance.choices(places, weights, k=min(_SWAPS, 2 * len(places))):
        turn = episode.turns[index]
        text = turn.text[:start] + chance.choice(near[key]) + turn.text[end:]
        turns = (*episode.turns[:index], replace(turn, text=text[:MAX_TURN_LENGTH], hypotheses=()))
        made.append(Episode(episode.topic, turns, (*[None] * index, episode.labels[index])))
    return made


def _places(
    episode: Episode, transcript: Transcript, names: SlotNames
) -> Iterator[tuple[Episode, int, int, int, str]]:
    """Where a gold value is first named: the turn, the characters (with any slot name after), the key."""
    inventory, seen = transcript.inventory, set[str]()
    for index, (turn, label) in enumerate(zip(episode.turns[:_EARLY], episode.labels, strict=False)):
        heard = transcript[turn][0]
        if label and is_tracked(turn, inventory.ontology):
            for pair in inventory.pairs(episode.topic, label.frame):
                key = inventory.keys[pair]
                hits = [hit for hit in heard.hits if hit.key == key and hit.route]
                if hits and key not in seen:
                    start, end = hits[0].start, max(hit.end for hit in hits if hit.start == hits[0].start)
                    if all(hit.end <= end for hit in hits):
                        head = inventory.slots[inventory.slot_of[pair]].head
                        end = max(
                            [
                                end,
                                *(until for since, until in names.find(heard).get(head, ()) if since == end),
                            ]
                        )
                        yield episode, index, heard.tokens[start].start, heard.tokens[end - 1].end, key
        seen |= {hit.key for hit in heard.hits}
