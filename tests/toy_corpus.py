"""A generated corpus of restaurant requests, and a made-up Wikidata for its dishes."""

import random

from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.wikidata.knowledge import Knowledge
from kgdst.wikidata.queries import PARENTS, SENSES, STATEMENTS, Item, Sense, Statement

# The words are made up, so the starter graph has no part in what is found.
LANDS = {"vorish": "Q9000001", "kelmic": "Q9000002", "dashan": "Q9000003"}
DISHES = {
    "vorish": ("blinko", "tarmuk", "plovet"),
    "kelmic": ("gomzi", "fretul", "wuxa"),
    "dashan": ("pirro", "ubnak", "jelto"),
}
UNSEEN = {"zorp": "vorish", "quimble": "kelmic", "yatsu": "dashan"}
AREAS = ("north", "south")
ONTOLOGY = Ontology({"GOAL": {"food": (*LANDS, "french"), "area": AREAS}}, starter=True)
QIDS = {
    dish: f"Q91000{number:02}"
    for number, dish in enumerate([*(dish for listed in DISHES.values() for dish in listed), *UNSEEN])
}


def knowledge_of_dishes(home):
    knowledge = Knowledge(Settings(home, offline=True))
    origins = {dish: food for food, listed in DISHES.items() for dish in listed} | UNSEEN
    senses = {dish: (Sense(Item(QIDS[dish], dish), dish, "label", 5, ()),) for dish in origins}
    statements = {
        QIDS[dish]: (Statement("P495", "country of origin", Item(LANDS[food], f"{food} land", "", (food,))),)
        for dish, food in origins.items()
    }
    knowledge.cache.write(SENSES.kind, "toy", senses)
    knowledge.cache.write(STATEMENTS.kind, "toy", statements)
    knowledge.cache.write(PARENTS.kind, "toy", dict.fromkeys(LANDS.values(), ()))
    return knowledge


def dialog(number):
    draw = random.Random(number)
    food, area = draw.choice(list(LANDS)), draw.choice(AREAS)
    said = draw.choice([*DISHES[food], food])
    turns = [(Turn(f"I want {said}"), Label({"food": (food,)}))]
    if number % 4 == 0:
        turns.insert(0, (Turn("Hello"), Label({})))
    turns += [
        (Turn(f"There is a place in the {draw.choice(AREAS)}", "system"), None),
        (Turn(f"The {area}, please"), Label({"food": (food,), "area": (area,)})),
    ]
    labels = tuple(label for _, label in turns)
    return Dialog(str(number), tuple(t for t, _ in turns), tuple(x is not None for x in labels), labels)


def toy_corpus():
    splits = {"train": range(120), "dev": range(120, 150), "test": range(150, 170)}
    return Corpus("toy", "table", ONTOLOGY, {name: tuple(map(dialog, ids)) for name, ids in splits.items()})
