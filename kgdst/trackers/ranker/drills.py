"""Short made-up dialogs in an ontology's own words, for moves that a corpus may never show.

WOZ has hardly a "not Thai", for one. The wordings are model-written, and name no slot or value of any corpus.
"""

import random
from collections.abc import Iterator, Mapping, Sequence

from kgdst.dialog import Label, Turn, make_frame
from kgdst.linking.text import name_words
from kgdst.ontology import DONTCARE
from kgdst.trackers.ranker.examples import Episode
from kgdst.trackers.ranker.inventory import Inventory

_DRILLS, _REQUESTS = 400, 300
_IMPLIED_SHARE, _BYSTANDER_SHARE = 0.6, 0.5
_WORDINGS = {
    move: [wording.strip() for wording in listed.split("|")]
    for move, listed in {
        "want": "{a} | {a}, please. | How about {a}? | I'd like {a}. | I feel like {a} today."
        "| Is there any {a} here? | We were hoping for {a}. | Can you recommend a place for {a}?"
        "| {a} sounds good to me. | Let's try {a}."
        "| My friend told me to go for {a}, so that is the plan. | I really love {a}!"
        "| Where should we go for {a}? | Do you have anything that offers {a}?"
        "| I have always wanted to try {a}. | It has to be {a} for us."
        "| What is the best {a} in town? | Somewhere known for its {a} would be great."
        "| I miss {a}. Any ideas? | Could you point me to some {a}? | Where can I find {a}?"
        "| Who does {a} around here? | The kids want {a} tomorrow.",
        "enquire": "What is the {slot}? | Can you tell me the {slot}? | Let me think about the {slot}."
        "| Where is it? | How much does it cost? | When is that? | Thank you.",
        "add": "And {b}. | {b} as well, please. | I'd also like {b}. | We want {b} too. | Maybe {b} also.",
        "both": "{a} and {b}. | I want to try {a} and {b}. | Either {a} or {b}. | We need {a} and also {b}.",
        "refuse": "Not {a}. | No, not {a}. | I don't want {a}. | Anything but {a}. | I hate {a}."
        "| Forget {a}. | No {a}, please. | I'm not interested in {a}."
        "| Something other than {a}. | I do not like {a}. | We are tired of {a}.",
        "correct": "{b} instead of {a}. | Not {a}, {b}. | {b}, not {a}. | Make it {b} instead."
        "| Actually, {b} rather than {a}. | I don't want {a}. How about {b}?"
        "| Forget {a}, I'd prefer {b}. | Sorry, I meant {b}. | Change that to {b}.",
        "ask": "What {slot} would you like? | Do you have a preference for {slot}?"
        "| Any particular {slot}? | Which {slot}?",
        "shrug": "I don't care. | It doesn't matter. | Any. | No preference. | Anything is fine."
        "| I don't mind. | Whatever.",
        "waive": "Any {slot} is fine. | I don't care about the {slot}. | The {slot} doesn't matter."
        "| No particular {slot}. | Any {slot}. | Any kind of {slot} will do."
        "| {slot} is not important. | I have no {slot} preference.",
        "offer": "There is no {a}. Would {b} do instead?| Sorry, nothing for {a}. Shall I try {b} instead?"
        "| I found no {a}. Is {b} all right? | We have nothing like that. Do you want {b}?",
        "accept": "Yes. | Yes, that works. | Sure. | Okay, let's do that. | That would be fine."
        "| Sounds good.",
        "decline": "No. | No, thanks. | Not really. | No, I'd rather not.",
    }.items()
}

_Line = tuple[str, list[str] | None]  # a move, and the slot's values after it; None marks the system's


def drills_for(
    inventory: Inventory, near: Mapping[str, Sequence[str]], chance: random.Random
) -> list[Episode]:
    """`near` has each value's neighbours in the graph, which are often said in its place."""
    choices = {slot: pairs for slot, pairs in _plain_values(inventory) if len(pairs) > 1}
    if not choices:
        return []
    sizes = [
        sum(1 + len(near.get(inventory.keys[pair], ())) for pair in pairs) ** 0.25
        for pairs in choices.values()
    ]
    episodes = []
    for slot in chance.choices(list(choices), sizes, k=_DRILLS):
        about, pairs = inventory.slots[slot], choices[slot]
        weights = [(1 + len(near.get(inventory.keys[pair], ()))) ** 0.5 for pair in pairs]
        first = chance.choices(pairs, weights)[0]
        second = chance.choice(
            [pair for pair in pairs if inventory.keys[pair] != inventory.keys[first]] or pairs
        )
        a, b = inventory.values[first], inventory.values[second]
        script = chance.choice(_scripts(a, b, bool(inventory.ontology.several), slot in inventory.dontcare))
        words = {"a": a, "b": b, "slot": " ".join(name_words(about.name))}
        implied = 0 if ("offer", None) in script else _IMPLIED_SHARE  # a system names what it offers
        for place, pair in (("a", first), ("b", second)):
            if inventory.keys[pair] in near and chance.random() < implied:
                words[place] = chance.choice(near[inventory.keys[pair]])
        # Often another slot is filled first, and must come through untouched.
        others = [other for other in inventory.topic_slots[about.topic] if other != slot and other in choices]
        held = []
        turns, labels = list[Turn](), list[Label | None]()
        if others and chance.random() < _BYSTANDER_SHARE:
            other = chance.choice(others)
            held = [(inventory.slots[other].name, inventory.values[chance.choice(choices[other])])]
            turns.append(Turn(chance.choice(_WORDINGS["want"]).format(a=held[0][1])))
            labels.append(Label(make_frame(held)))
        for move, values in script:
            text = chance.choice(_WORDINGS[move]).format(**words)
            turns.append(Turn(text, "system" if values is None else "user"))
            frame = make_frame([*held, *((about.name, value) for value in values or ())])
            labels.append(None if values is None else Label(frame))
        episodes.append(Episode(about.topic, tuple(turns), tuple(labels)))
    return episodes


def requests_for(
    inventory: Inventory, near: Mapping[str, Sequence[str]], chance: random.Random
) -> list[Episode]:
    """Single turns that ask for a neighbour of a value."""
    options = [
        (inventory.slots[slot], inventory.values[pair], name)
        for slot, pairs in _plain_values(inventory)
        for pair in pairs
        for name in near.get(inventory.keys[pair], ())
    ]
    return [
        Episode(
            slot.topic,
            (Turn(chance.choice(_WORDINGS["want"]).format(a=name)),),
            (Label({slot.name: (value,)}),),
        )
        for slot, value, name in (chance.choices(options, k=_REQUESTS) if options else ())
    ]


def _scripts(a: str, b: str, several_values: bool, waivable: bool) -> list[list[_Line]]:
    want: _Line = ("want", [a])
    scripts: list[list[_Line]] = [
        [want],
        [want, ("refuse", [])],
        [want, ("correct", [b])],
        [("refuse", []), want],
        [("correct", [b])],
        [("enquire", []), want, ("enquire", [a])],
    ]
    if several_values:
        scripts += [[want, ("add", [a, b]), ("refuse", [b])], [("both", [a, b]), ("refuse", [b])]]
    else:
        scripts += [[want, ("offer", None), ("accept", [b])], [want, ("offer", None), ("decline", [a])]]
    if waivable:
        scripts += [[("ask", None), ("shrug", [DONTCARE]), want], [want, ("waive", [DONTCARE])]]
    return scripts


def _plain_values(inventory: Inventory) -> Iterator[tuple[int, list[int]]]:
    """Each slot's values that need no context: short words, not numbers, that no other slot takes."""
    for slot, about in enumerate(inventory.slots):
        start = int(inventory.starts[slot])
        pairs = range(start, start + len(inventory.ontology.topics[about.topic][about.name]))
        yield (
            slot,
            [
                pair
                for pair in pairs
                if inventory.keys[pair].isalpha()
                and 3 < len(inventory.values[pair]) < 80
                and [taker for _, taker in inventory.takers(about.topic, inventory.keys[pair], "")] == [pair]
            ],
        )
