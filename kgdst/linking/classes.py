"""Slots that take any item of a Wikidata class: which item a mention names, or implies by where it lies."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from kgdst.graph.graph import Cut, Edge, Node
from kgdst.linking.kinds import OTHER, head_of, kind_of
from kgdst.linking.senses import PREPOSITIONS, Context, RankedSense, is_proper
from kgdst.linking.text import name_words, root
from kgdst.linking.usage import is_mentioned_itself
from kgdst.ontology import Ontology
from kgdst.wikidata.knowledge import Lookup
from kgdst.wikidata.queries import ITEMS, MEMBERS, STEPS, Item, Question, Sense

INSTANCE_OF, SUBCLASS_OF = "P31", "P279"
WHERE_IT_LIES = ("P131", "P276", "P17", "P159", "P361")  # area, location, country, seat, part of
MAX_STEPS = 3  # from what was said to what it implies
MAX_CLASS_DEPTH = 5
_SENSES_TRIED = 4
_FEW = 2
_CLOSE = 3.0  # a sense that is in the class wins if it trails the likeliest by fewer points than this
_PLACING = PREPOSITIONS | {"", "about", "for", "see", "the", "visit"}

Path = tuple[tuple[str, str, str], ...]  # item, property, target


class ClassSlot(NamedTuple):
    name: str
    wikidata_class: str
    properties: tuple[str, ...]  # empty for WHERE_IT_LIES
    cues: frozenset[str]  # the roots of its name and description


class Member(NamedTuple):
    """An item of a slot's class, and the edges to it from the sense that was said. None if it was named."""

    slot: str
    sense: Sense
    item: Item
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()


class Said(NamedTuple):
    senses: tuple[RankedSense, ...]
    context: Context


def class_slots(ontology: Ontology | None) -> list[ClassSlot]:
    specs = ontology.specs.values() if ontology else ()
    found = (
        ClassSlot(
            slot, s.wikidata_class, s.properties, frozenset(map(root, name_words(f"{slot} {s.description}")))
        )
        for listed in specs
        for slot, s in listed.items()
        if s.type == "wikidata"
    )
    return list(dict.fromkeys(found))


class MemberFinder:
    """For one batch of mentions. It walks outward a step a request, and never along an open-ended path."""

    def __init__(
        self,
        slots: Sequence[ClassSlot],
        look_up: Callable[[Question[Any], Iterable[str]], Lookup[Any]],
        cuts: Collection[Cut] = (),
    ) -> None:
        self._slots, self._look_up, self._cuts = slots, look_up, cuts
        self._targets: dict[str, tuple[str, ...]] = {}
        self._classes: dict[str, tuple[str, set[str] | None]] = {}
        self.unsettled: set[str] = set()  # items about which the service could not be asked

    def find(self, mentions: Iterable[Said]) -> dict[Said, tuple[Member, ...]]:
        options = {
            said: [(s, sense) for s in self._slots for sense in _possible(said, s)] for said in mentions
        }
        walks = {
            (slot, sense.item.id): _may_imply(slot, sense)
            for pairs in options.values()
            for slot, sense in pairs
        }
        self._fetch(
            {(qid, slot.properties or WHERE_IT_LIES) for (slot, qid), far in walks.items() if far}, MAX_STEPS
        )
        paths = {
            key: self._walk(key[1], key[0].properties or WHERE_IT_LIES, MAX_STEPS * far)
            for key, far in walks.items()
        }
        reached = {qid for found in paths.values() for qid in found}
        self._fetch({(qid, (INSTANCE_OF, SUBCLASS_OF)) for qid in reached}, 1)
        classes = {c for qid in reached for name in (INSTANCE_OF, SUBCLASS_OF) for c in self._step(qid, name)}
        self._fetch({(qid, (SUBCLASS_OF,)) for qid in classes}, MAX_CLASS_DEPTH)
        chosen = {said: list(self._choose(said, pairs, paths)) for said, pairs in options.items()}
        names = {name for listed in chosen.values() for *_, path in listed for step in path for name in step}
        items = self._ask(ITEMS, names)
        return {said: tuple(_member(*choice, items) for choice in listed) for said, listed in chosen.items()}

    def _choose(
        self,
        said: Said,
        options: Sequence[tuple[ClassSlot, Sense]],
        paths: dict[tuple[ClassSlot, str], dict[str, Path]],
    ) -> Iterator[tuple[str, Sense, Path]]:
        """For each slot, a sense that is a member, or else the nearest member to the likeliest sense."""
        best = said.senses[0].sense
        for slot in self._slots:
            senses = [sense for other, sense in options if other is slot]
            if named := [s for s in senses if self._is_member(s.item.id, slot, s.item.description)]:
                yield slot.name, named[0], ()
            elif best in senses and (slot.properties or _is_a_place(said)):
                yield from (
                    (slot.name, best, path) for path in self._nearest(slot, best, paths[slot, best.item.id])
                )

    def _nearest(self, slot: ClassSlot, sense: Sense, paths: dict[str, Path]) -> list[Path]:
        """A festival or a river that lies in many countries implies none. A city's many are its history."""
        found = [path for qid, path in paths.items() if path and self._is_member(qid, slot)]
        nearest = [path for path in found if len(path) == len(found[0])]
        if len(nearest) > _FEW and kind_of(sense.item.description, sense.classes).name != "settlement":
            return []
        return sorted(
            nearest, key=lambda path: slot.wikidata_class not in self._step(path[-1][2], INSTANCE_OF)
        )[:1]

    def _is_member(self, qid: str, slot: ClassSlot, description: str = "") -> bool:
        """Paris is a city, and tennis a sport. But a capital is only a kind of city."""
        label, metaclasses = self._class(slot.wikidata_class)
        by = (INSTANCE_OF, SUBCLASS_OF) if metaclasses is not None else (INSTANCE_OF,)
        classes = [found for name in by for found in self._step(qid, name)]
        if not classes:  # many items say what they are only in their description
            return bool(label) and head_of(description).endswith(label)
        return qid != slot.wikidata_class and any(
            found in (metaclasses or ())
            or slot.wikidata_class in self._walk(found, (SUBCLASS_OF,), MAX_CLASS_DEPTH)
            for found in classes
        )

    def _class(self, qid: str) -> tuple[str, set[str] | None]:
        """A class's label and, if its members are common nouns, its metaclasses, such as "type of sport"."""
        if qid not in self._classes:
            label = next((item.label for item in self._ask(ITEMS, [qid]).get(qid, ())), "")
            members, metaclasses = self._ask(MEMBERS, [qid]).get(qid, ()), None
            if 2 * sum(item.label.islower() for item in members) > len(members):
                self._fetch({(item.id, (INSTANCE_OF,)) for item in members}, 1)
                kinds = self._ask(
                    ITEMS, {kind for item in members for kind in self._step(item.id, INSTANCE_OF)}
                )
                metaclasses = {
                    item.id
                    for found in kinds.values()
                    for item in found
                    if root(label) in map(root, item.label.split())
                }
            self._classes[qid] = label, metaclasses
        return self._classes[qid]

    def _walk(self, start: str, properties: Sequence[str], steps: int) -> dict[str, Path]:
        """The shortest path to each item in reach, nearest first."""
        paths: dict[str, Path] = {start: ()}
        for _ in range(steps):
            for qid, path in list(paths.items()):
                for name in properties:
                    for target in self._step(qid, name):
                        if frozenset((qid, target)) not in self._cuts:
                            paths.setdefault(target, (*path, (qid, name, target)))
        return paths

    def _step(self, qid: str, name: str) -> tuple[str, ...]:
        return self._targets.get(f"{qid} {name}", ())

    def _fetch(self, frontier: set[tuple[str, tuple[str, ...]]], steps: int) -> None:
        for _ in range(steps):
            wanted = {f"{qid} {name}" for qid, names in frontier for name in names} - self._targets.keys()
            self._targets |= self._ask(STEPS, wanted)
            frontier = {
                (far, names) for qid, names in frontier for name in names for far in self._step(qid, name)
            }

    def _ask(self, question: Question[Any], keys: Collection[str]) -> dict[str, tuple[Any, ...]]:
        lookup = self._look_up(question, keys)
        self.unsettled.update(key for key in keys if not lookup.settles([key]))
        return lookup.found


def _possible(said: Said, slot: ClassSlot) -> Iterator[Sense]:
    """The slot is itself a cue, so a sense may be less known than usual. "French" does not name France."""
    best = max(0.0, said.senses[0].score)
    ordinary = any(_is_demonym(sense) or not is_proper(sense) for sense, *_ in said.senses)
    for sense, score, reasons in said.senses[:_SENSES_TRIED]:
        kind = kind_of(sense.item.description, sense.classes)
        obscure = reasons[-1][0] == "too little known a name" and not ordinary
        likely = score > max(0.0, best - _CLOSE) or (obscure and said.context.before in _PLACING)
        cues = slot.cues | kind.cues
        if likely and not _is_demonym(sense) and is_mentioned_itself(sense, said.context, cues, ordinary):
            yield sense


def _is_demonym(sense: Sense) -> bool:
    """Not if it is the place's name too, as in "a New Zealand firm"."""
    return sense.via == "demonym" and sense.name != sense.item.label


def _may_imply(slot: ClassSlot, sense: Sense) -> bool:
    """A firm, a film and a language have a country too, but to name one is not to go there."""
    kind = kind_of(sense.item.description, sense.classes)
    return bool(slot.properties) or (is_proper(sense) and kind.placed)


def _is_a_place(said: Said) -> bool:
    """With no sign of its kind, "the louvre" is a place but "christmas" is not."""
    sense, context = said.senses[0].sense, said.context
    known = kind_of(sense.item.description, sense.classes) is not OTHER
    return known or context.capital or context.before == "the" or " " in sense.name


def _member(slot: str, sense: Sense, path: Path, items: dict[str, tuple[Item, ...]]) -> Member:
    def item(name: str) -> Item:
        return (items.get(name) or (Item(name, name),))[0]

    passed = [item(target) for *_, target in path]
    nodes = tuple(Node(found.id, found.label, ("wikidata",), found.description) for found in passed)
    edges = tuple(Edge(source, item(name).label, target, 1.0, "wikidata") for source, name, target in path)
    return Member(slot, sense, passed[-1] if passed else sense.item, nodes, edges)
