"""Made-up dialogs in an ontology's own words, for what a corpus seldom shows: "not Thai", or "sushi"."""

import random
import tomllib
from collections import defaultdict
from pathlib import Path

from kgdst.dialog import Label, Turn, make_frame
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker, Mention, Patch, Reading
from kgdst.linking.presets import Tuning
from kgdst.linking.relations import STARTER_RELATIONS, read_relations
from kgdst.linking.text import name_words
from kgdst.ontology import DONTCARE, Fact, Ontology
from kgdst.trackers.assignment import votes
from kgdst.trackers.candidates import cached_candidates, find_candidates
from kgdst.trackers.graphs import with_facts
from kgdst.trackers.ranker.dataset import Episode
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.utterance import local_linker

TEMPLATES = tomllib.loads(Path(__file__).with_name("templates.toml").read_text("utf-8"))
_EPISODES, _CONCEPTS, _MADE_UP = 600, 1000, 500
_IMPLIED_SHARE, _BYSTANDER_SHARE = 0.6, 0.5
_IMPLIES = 0.45  # the least score that a concept gives the value that it stands for


def with_made_up_concepts(inventory: Inventory, chance: random.Random) -> Ontology:
    """The ontology to train on. With no starter graph, these show that a value may be implied and not named.

    Their names have too many digits to be looked up. Their relations are the usual strong ones, or new.
    """
    values = [value for slot in range(len(inventory.slots)) for value in _plain(inventory, slot)]
    chosen = chance.choices(values, k=_MADE_UP) if values and not inventory.ontology.starter else ()
    strong = [name for name, relation in read_relations(STARTER_RELATIONS).items() if relation.weight >= 1]
    facts = [
        Fact(f"concept{n:03}", chance.choice([*strong, f"relation{n}"]), value, chance.uniform(0.6, 1))
        for n, value in enumerate(chosen)
    ]
    return with_facts(inventory.ontology, facts)


def augment(linker: Linker, inventory: Inventory, chance: random.Random) -> list[Episode]:
    near = _neighbours(linker, inventory, chance)
    plain = (_plain(inventory, slot) for slot in range(len(inventory.slots)))
    choices = {slot: listed for slot, listed in enumerate(plain) if len(listed) > 1}
    # A value with more neighbours has more to teach.
    weights = {value: 1 + len(near[value]) for listed in choices.values() for value in listed}
    sizes = [sum(map(weights.__getitem__, listed)) ** 0.25 for listed in choices.values()]
    episodes = []
    for slot in chance.choices(list(choices), sizes, k=_EPISODES) if choices else ():
        topic, name, *_ = inventory.slots[slot]
        a = chance.choices(choices[slot], [weights[value] ** 0.5 for value in choices[slot]])[0]
        values = {"a": a, "b": chance.choice([v for v in choices[slot] if v != a]), "dontcare": DONTCARE}
        kinds = ["always", "several" if name in inventory.ontology.several else "one"]
        kinds += ["dontcare"] if slot in inventory.dontcare else []
        script = chance.choice([script for kind in kinds for script in TEMPLATES["scripts"][kind]])
        words = values | {"slot": " ".join(name_words(name))}
        for place in "ab" if ["offer"] not in script else ():  # a system names what it offers
            if near[values[place]] and chance.random() < _IMPLIED_SHARE:
                words[place] = chance.choice(near[values[place]])
        held, turns, labels = [], [], list[Label | None]()
        # Often another slot is filled first, and must come through untouched.
        others = [other for other in choices if other != slot and inventory.slots[other].topic == topic]
        if others and chance.random() < _BYSTANDER_SHARE:
            other = chance.choice(others)
            held.append((inventory.slots[other].name, chance.choice(choices[other])))
            turns.append(Turn(chance.choice(TEMPLATES["moves"]["want"]).format(a=held[0][1])))
            labels.append(Label(make_frame(held)))
        for move, *after in script:
            text = chance.choice(TEMPLATES["moves"][move]).format(**words)
            turns.append(Turn(text, "user" if after else "system"))
            frame = make_frame([*held, *((name, values[place]) for listed in after for place in listed)])
            labels.append(Label(frame) if after else None)
        episodes.append(Episode(topic, turns, labels))
    return episodes


def _neighbours(linker: Linker, inventory: Inventory, chance: random.Random) -> dict[str, list[str]]:
    """For each value, the names of some concepts that imply it more than any other."""
    concepts = [node for node in linker.graph.nodes if "ontology" not in node.origins]
    chosen = chance.sample(concepts, min(len(concepts), _CONCEPTS))
    reading = Reading((), tuple(Mention(node.label, 0, 0, (), (), Patch((node,), ())) for node in chosen))
    graph, near = DialogGraph(linker, Tuning(), [reading]), defaultdict(list)
    for best, *_ in votes(find_candidates(graph, inventory.ontology), _IMPLIES):
        if not any(hop.backward for hop in best.path):
            near[best.value].append(best.mention.text)
    own = [node.label for node in linker.base.facts.nodes.values() if node.id not in linker.graph.index]
    for said in local_linker(linker).read_many(chance.sample(own, min(len(own), _CONCEPTS))):
        cast = list(votes(cached_candidates(said, linker, inventory.ontology), _IMPLIES))
        if len(cast) == 1 and not cast[0][0].is_named:  # the templates fill one slot at a time
            near[cast[0][0].value].append(cast[0][0].mention.text)
    return near


def _plain(inventory: Inventory, slot: int) -> list[str]:
    """A slot's values that need no context: words, not numbers, that no other slot takes."""
    return [
        inventory.values[pair]
        for pair in inventory.slots[slot].pairs
        if "".join(name_words(inventory.values[pair])).isalpha()
        and 3 < len(inventory.values[pair]) < 80
        and inventory.takers(inventory.slots[slot].topic, inventory.keys[pair]) == {slot: pair}
    ]
