"""Which slots a turn speaks of, and which slot a value belongs in when several have it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Mention
from kgdst.linking.text import name_key, stem
from kgdst.trackers import cues
from kgdst.trackers.votes import Vote, closeness

_NAMES_A_SLOT = 0.7  # the closeness at which "part of town" names the slot "area"


class Named(NamedTuple):
    slot: str
    position: int  # of the token that names it


class SlotChooser:
    """For one sub-dialog. A slot's name may have a qualifier, as "hotel" is in hotel-area."""

    def __init__(self, graph: DialogGraph) -> None:
        self._graph = graph
        self._last_heard: dict[str, int] = {}  # a qualifier -> the turn that last said it

    def hear(self, slots: Iterable[str], cast: Sequence[Vote], index: int) -> list[Named]:
        """The slots that the last turn names."""
        names = {slot: slot.rpartition("-") for slot in slots}
        parts = {part for qualifier, _, name in names.values() for part in (qualifier, name) if part}
        positions = {part: self._positions(part, cast) for part in parts}
        self._last_heard.update((part, index) for part in parts if positions[part])
        return [Named(slot, at) for slot, (_, _, name) in names.items() for at in positions.get(name, ())]

    def choose(
        self,
        options: Collection[str],
        values: Mapping[str, Sequence[str]],
        mention: Mention,
        named: Sequence[Named],
        asked: Collection[str],
    ) -> str | None:
        """By "from" and "to", by what is being spoken of, and at last the slot with the fewest values.

        A bare number could count anything, so without a hint it goes in no slot.
        """
        way = cues.direction(self._graph.reading().tokens, mention.start)
        beside = {n.slot for n in named if mention.start - 2 <= n.position <= mention.end + 1}

        def fit(slot: str) -> tuple[float, ...]:
            slot_way = cues.slot_direction(slot)
            agrees = way is not None and way == slot_way
            return (
                agrees,
                slot in beside,
                self._recency(slot),
                slot in asked,
                -len(values[slot]),
                slot_way == "to",
            )

        best = max(options, key=fit)
        hinted = best in beside or best in asked or len(options) == 1
        return best if hinted or not mention.text.isdigit() else None

    def current(self, slots: Iterable[str]) -> list[str]:
        """Of slots that differ only in their qualifier, the one last spoken of."""
        return list({slot.rpartition("-")[2]: slot for slot in sorted(slots, key=self._recency)}.values())

    def _recency(self, slot: str) -> int:
        return self._last_heard.get(slot.rpartition("-")[0], -1)

    def _positions(self, name: str, cast: Sequence[Vote]) -> list[int]:
        """Where a name is said: by one of its words ("price" for pricerange), or by a concept close to it."""
        base, reading, key = self._graph.linker.base, self._graph.reading(), name_key(name)
        words = [(i, stem(token.word)) for i, token in enumerate(reading.tokens) if not token.stop]
        literal = [i for i, word in words if word == key or (len(word) > 4 and word in key)]
        nodes = [base.graph.index[n.node] for n in base.lexicon.named(name) if n.relation != "short for"]
        near = closeness(self._graph, nodes).max(axis=0, initial=0)
        as_value = {vote.mention: vote.confidence for vote in cast}
        close = [
            m.start
            for i, m in enumerate(reading.mentions)
            if near[i] >= max(_NAMES_A_SLOT, as_value.get(i, 0))
        ]
        return literal + close
