"""The values that a mention implies by the user's own facts: a product's category, a restaurant's cuisine.

Propagation shares a score among all of a node's edges, so a catalogue with more columns would imply each
less. A stated fact is no less true for having neighbours, so each path is scored as if it stood alone.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from kgdst.corpora.typed_values import standard_value
from kgdst.graph.graph import SAME, Edge, Graph
from kgdst.graph.reading import number
from kgdst.linking.linker import Patch
from kgdst.linking.text import name_key
from kgdst.ontology import Ontology, truth_of


class Implied(NamedTuple):
    slot: str
    value: str
    score: float
    path: tuple[Edge, ...]


def implied_values(
    patch: Patch,
    graph: Graph,
    values: Mapping[int, Mapping[str, str]],
    ontology: Ontology,
    topic: str | None,
    step: float,
) -> list[Implied]:
    """Each slot's best. `values` are by node number and slot; `step` is what a score keeps at each fact.

    A slot of one value gets none where two are equally good.
    """
    by_slot: dict[str, list[Implied]] = defaultdict(list)
    for score, path in _paths(patch, step):
        node, relation = path[-1].target, path[-1].relation
        listed, named = (
            values.get(graph.index[node], {}),
            _slots_by_name(ontology, topic).get(name_key(relation)),
        )
        for slot, value in _slot_values(graph[node].label, listed, named, ontology, topic):
            by_slot[slot].append(Implied(slot, value, score, path))
    found: list[Implied] = []
    for slot, options in by_slot.items():
        top = max(option.score for option in options)
        best = {option.value: option for option in options if option.score > top - 1e-9}
        if len(best) == 1 or slot in ontology.several:
            found += best.values()
    return found


def is_stated(edges: Sequence[Edge]) -> bool:
    """Whether a path from a word is one of those that are scored here."""
    return len(edges) > 1 and edges[-1].direction == "strict" and all(map(_is_sure, edges[1:]))


def _is_sure(edge: Edge) -> bool:
    return edge.direction == "strict" or edge.weight >= SAME


def _paths(patch: Patch, step: float) -> Iterator[tuple[float, tuple[Edge, ...]]]:
    """The best way from the words to the end of each fact."""
    ways = defaultdict(list)
    for edge in patch.edges:
        if _is_sure(edge) or edge.source == patch.nodes[0].id:
            ways[edge.source].append(edge)
    waiting: dict[str, tuple[float, tuple[Edge, ...]]] = {patch.nodes[0].id: (1.0, ())}
    done = set()
    while waiting:
        node = max(waiting, key=lambda node: waiting[node][0])
        score, path = waiting.pop(node)
        done.add(node)
        for edge in ways[node]:
            is_fact = edge.direction == "strict"
            onward = score * (edge.weight * step if is_fact else min(edge.weight, 1.0) ** 0.25), (*path, edge)
            if is_fact:
                yield onward
            if edge.target not in done and onward[0] > waiting.get(edge.target, (0.0,))[0]:
                waiting[edge.target] = onward


def _slot_values(
    label: str, listed: Mapping[str, str], named: list[str] | None, ontology: Ontology, topic: str | None
) -> Iterator[tuple[str, str]]:
    """A relation that has a slot's name fills that slot and no other."""
    if not named and truth_of(label) is None and number(label) is None:  # "2" could answer anything
        yield from listed.items()
    for slot in named or ():
        if slot in listed:
            yield slot, listed[slot]
        elif (kind := ontology.spec(slot, topic).type) != "choice":
            spellings = next(slots[slot] for slots in ontology.topics.values() if slot in slots)
            if value := standard_value(kind, label, spellings):
                yield slot, value


@lru_cache(maxsize=128)
def _slots_by_name(ontology: Ontology, topic: str | None) -> dict[str, list[str]]:
    slots = defaultdict(list)
    for slot in ontology.topics[topic] if topic else ontology.slots:
        spec = ontology.spec(slot, topic)
        names = {slot, slot.removeprefix(f"{spec.domain}-"), *spec.names}
        for key in {name_key(prefix + name) for name in names for prefix in ("", "has ")}:
            slots[key].append(slot)
    return slots
