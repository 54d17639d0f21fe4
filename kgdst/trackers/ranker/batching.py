"""From named features to the network's input: a turn of each of some dialogs, joined with their states."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from kgdst.trackers.ranker.features import Proposal, Reason, proposal_bag
from kgdst.trackers.ranker.inventory import Inventory, NumberedSlot
from kgdst.trackers.ranker.state import BeliefState, Floats, Ints
from kgdst.trackers.ranker.utterance import Bag

Numbering: TypeAlias = Callable[[str], int]  # of features

_USES = ("turn gate", "context gate", "is")
_LEVELS = np.array([0.03, 0.2, 0.5, 0.85], np.float32)  # a probability is told by how many of these it passes
_BANDS = len(_LEVELS) + 1
_HELD = 0.3
_TURN_BAG, _EMPTY_BAG = 0, 1  # the first two of every turn


class Bags(NamedTuple):
    features: Ints  # of all the bags, end to end; 0 is any unknown feature
    weights: Floats
    sizes: Ints


class EncodedTurn(NamedTuple):
    bags: Bags
    proposals: list[tuple[int, int, int, int]]  # the pair, the reason, the context's bag, and its own
    gold: list[int] | None = None  # its label's pairs
    size: int = 0  # of its label, with any values outside the ontology


class Batch(NamedTuple):
    bags: Bags
    picks: Ints  # (8, proposals) bags: turn, context, own; the layout's two gates, role, standing and carry
    state: Floats  # (rows, 2 * slots)
    row: Ints  # by proposal
    pair: Ints
    carried_from: Ints  # the held pair behind each of the last proposals
    turns: Sequence[EncodedTurn]  # by row


def _bags(bags: Sequence[Bag], number: Numbering) -> Bags:
    features = np.array([number(name) for bag in bags for name in bag], np.intp)
    weights = np.array([weight for bag in bags for weight in bag.values()], np.float32)
    return Bags(features, weights, np.array([len(bag) for bag in bags]))


def encode(turn: Bag, proposals: Sequence[Proposal], number: Numbering) -> EncodedTurn:
    bags, contexts, rows = [turn, {}], {}, list[tuple[int, int, int, int]]()
    for proposal in proposals:
        pair, reason, spoken, mention, _ = proposal
        if mention and (spoken, mention[:2]) not in contexts:
            contexts[spoken, mention[:2]] = len(bags)
            bags.append(spoken.text.context(mention.start, mention.end, spoken.who))
        rows.append((pair, reason, contexts[spoken, mention[:2]] if mention else _EMPTY_BAG, len(bags)))
        bags.append(proposal_bag(proposal))
    return EncodedTurn(_bags(bags, number), rows)


class Layout:
    """The bags that no words make: those of each slot and reason, and of what the state can say."""

    def __init__(self, inventory: Inventory, carries: Sequence[Sequence[int]], number: Numbering):
        """`carries` lists the (from, to) slots between which training saw a value carried over."""
        self.inventory, slots, bands = inventory, inventory.slots, range(_BANDS)
        roles = [_role(slot, reason.name) for slot, reason in product(slots, Reason)]
        blocks = [[[f"{use} {name}" for name in role] for role in roles] for use in _USES]
        blocks.append([_standing(*standing) for standing in product(Reason.__members__, bands, bands, bands)])
        blocks += [[[], *([f"carry {a} {b}", f"carry {slots[a].head} {slots[b].head}"] for a, b in carries)]]
        self._bags = [_bags([dict.fromkeys(names, 0.5)], number) for block in blocks for names in block]
        self._offsets = np.cumsum([0, *map(len, blocks[:-1])])[:, None]
        self._twins: list[list[tuple[int, int]]] = [[] for _ in inventory.values]  # with the carry's number
        for carry, (source, target) in enumerate(carries, 1):
            for pair in slots[source].pairs:
                key, spelling = inventory.keys[pair], inventory.values[pair].lower()
                if target in (takers := inventory.takers(slots[source].topic, key, spelling)):
                    self._twins[pair].append((takers[target], carry))

    def batch(self, turns: Sequence[EncodedTurn], state: BeliefState) -> Batch:
        """Add the proposals that the state makes, and tell each proposal how it stands."""
        said = [(row, *listed, 0, 0) for row, turn in enumerate(turns) for listed in turn.proposals]
        carried = [
            (row, twin, Reason.CARRIED, _EMPTY_BAG, _EMPTY_BAG, carry, held)
            for row, held in np.argwhere(state.belief > _HELD).tolist()
            for twin, carry in self._twins[held]
        ]
        row, pair, reason, context, own, carry, held = np.array(said + carried, np.intp).reshape(-1, 7).T
        slot, filled, belief = state.inventory.slot_of[pair], state.filled(), state.belief[row, pair]
        bands = _LEVELS.searchsorted([belief, filled[row, slot] - belief, state.recency[row, slot]])
        standing = np.ravel_multi_index((reason, *bands), (len(Reason), _BANDS, _BANDS, _BANDS))
        role = slot * len(Reason) + reason
        picks = np.array([role, role, role, standing, carry]) + self._offsets
        used = np.unique(picks)
        parts = [*(turn.bags for turn in turns), *(self._bags[number] for number in used)]
        bags = Bags(*map(np.concatenate, zip(*parts, strict=True)))
        starts = np.cumsum([0, *(len(turn.bags.sizes) for turn in turns)])
        worded = np.array([np.full_like(row, _TURN_BAG), context, own]) + starts[row]
        picks = np.vstack([worded, used.searchsorted(picks) + starts[-1]])
        return Batch(bags, picks, np.hstack([filled, state.recency]), row, pair, held[len(said) :], turns)


def _role(slot: NumberedSlot, reason: str) -> list[str]:
    """Slots that share a part of their names share weights."""
    parts = [slot.head, f"{slot.domain}-"]
    return [reason, *parts, *(f"{reason} {part}" for part in parts), f"{reason} {slot.topic} {slot.name}"]


def _standing(reason: str, own: int, rival: int, recent: int) -> list[str]:
    """The bands are of belief in the proposal, belief in its slot's other values, and the slot's recency."""
    return [
        f"{reason} own {own} rival {rival} recent {recent}",
        f"{reason} recent {recent}",
        *(f"{reason} own over {band}" for band in range(own)),
        *(f"{reason} rival over {band}" for band in range(rival)),
    ]
