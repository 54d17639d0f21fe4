"""Teaching what a corpus seldom shows: a value implied, not named. "Japanese food" is swapped for "sushi"."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgdst.dialog import MAX_TURN_LENGTH
from kgdst.knowledge.graph import WORD, Edge
from kgdst.knowledge.linker import Linker
from kgdst.trackers.ranker.examples import Episode, Transcript
from kgdst.trackers.ranker.features import SlotNames
from kgdst.trackers.ranker.hearing import is_tracked
from kgdst.trackers.ranker.paths import atlas

_IMPLIES = 0.2  # the weakest path from a neighbour
_CLEAR_LEAD = 1.2  # over the next value that it reaches
_CONTEXT = 2  # turns


def neighbours(linker: Linker) -> dict[str, list[str]]:
    """Value key -> the names of the concepts that lead to it, and to no other value as strongly."""
    found = defaultdict(list)
    routes_of = atlas(linker.base, linker.graph).routes
    for node in linker.graph.nodes:
        if "ontology" not in node.origins:
            routes = routes_of(WORD, (Edge(WORD, "name", node.id, 1.0, "starter"),))
            runner_up = routes[1].strength if routes[1:] else 0
            if routes and routes[0].strength > max(_IMPLIES, _CLEAR_LEAD * runner_up):
                found[routes[0].key].append(node.label)
    return found


def swapped(
    episodes: Sequence[Episode], transcript: Transcript, names: SlotNames, count: int, seed: int
) -> list[Episode]:
    """Up to `count` episodes, each ending on a turn where a new value's name has given way to a neighbour's."""
    near, chance = neighbours(transcript.linker), random.Random(seed)
    places = [
        place for episode in episodes for place in _places(episode, transcript, names) if place[-1] in near
    ]
    # A value with more neighbours has more to teach.
    weights = [len(near[key]) ** 0.5 for *_, key in places]
    made = []
    for episode, index, start, end, key in (
        chance.choices(places, weights, k=min(count, 2 * len(places))) if places else ()
    ):
        turn = episode.turns[index]
        text = turn.text[:start] + chance.choice(near[key]) + turn.text[end:]
        turns = (*episode.turns[:index], replace(turn, text=text[:MAX_TURN_LENGTH], hypotheses=()))
        made.append(Episode(episode.topic, turns, (*[None] * index, episode.labels[index])))
    return made


def _places(
    episode: Episode, transcript: Transcript, names: SlotNames
) -> Iterator[tuple[Episode, int, int, int, str]]:
    """Where a gold value is first named: the turn, the characters with any slot name after them, and the key."""
    inventory, seen = transcript.inventory, set[str]()
    for index, (turn, label) in enumerate(
        zip(episode.turns[: 2 * _CONTEXT + 1], episode.labels, strict=False)
    ):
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
