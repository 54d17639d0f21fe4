"""A ranker trained on a small table, giving values that it never had. The dialogs are model-written."""

import csv
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from mock_wikidata import PREFIXES
from pyoxigraph import RdfFormat

import kgdst
from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.errors import InputError
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Tuning
from kgdst.ontology import Fact
from kgdst.settings import Settings
from kgdst.trackers import tracker_module, train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import load_model, save_model
from kgdst.trackers.spans.features import Describer
from kgdst.trackers.spans.network import to_example
from kgdst.wikidata.knowledge import Knowledge

NUMBER, TEXT = {"type": "number"}, {"type": "text"}
SLOTS = {
    **dict.fromkeys(("adults", "children", "nights", "people"), NUMBER),
    **dict.fromkeys(("fromCity", "toCity", "venue"), TEXT),
    "time": {"type": "time"},
    "day": {"type": "date"},
    "guests": {"type": "text", "several": True},
    "warranty": {"type": "boolean"},
    "month": {"values": ["May", "June", "July"]},
    "team": {"values": ["IT", "Sales", "Legal"]},
    "language": {"values": ["Go", "Rust", "Java"]},
    "side": {"values": ["left", "right"]},
    "condition": {"values": ["good", "poor"]},
    "drug": {"values": ["prednisone", "aspirin", "insulin"]},
    "genre": {"values": ["country", "jazz", "rock"]},
}
COUNTS = {"4": "4", "5": "5", "six": "6", "seven": "7", "8": "8", "nine": "9", "12": "12"}
CITIES = "Leeds,Oslo,New York,Cairo,Lima,San Diego,Porto,Kyiv,Delhi,Perth,Cape Town,Bonn,Ely,Turin".split(",")
ROOMS = "Oak Room,Blue Hall,wine cellar,garden,Long Gallery,back bar,library,north lawn,old barn".split(",")
SAID = {
    **dict.fromkeys(("adults", "children", "nights", "people"), COUNTS),
    **dict.fromkeys(("fromCity", "toCity"), CITIES),
    "venue": ROOMS,
    "time": {"9 am": "09:00", "7:15 pm": "19:15", "08:45 pm": "20:45", "noon": "12:00", "6:10 am": "06:10"},
    "day": ["Monday", "tomorrow", "3rd of March", "next Tuesday", "Sunday"],
    "guests": "Ann Bob Carla Dev Emil Fay Gus Hana Ivo Jun".split(),
} | {slot: spec["values"] for slot, spec in SLOTS.items() if "values" in spec}
SCRIPTS = [
    "{adults} adults and {children} children",
    "We have {children} children / and {adults} adults",
    "from {fromCity} to {toCity}",
    "I am going to {toCity} / I leave from {fromCity} on {day}",
    "to {toCity} / system: Where are you travelling from? / {fromCity}",
    "from {fromCity} / system: Where are you going to? / {toCity}",
    "for {nights} nights / a room for {people} people",
    "A table for {people} at {time} on {day}",
    "at {time} / We are {people} people, staying {nights} nights",
    "Book the {venue} / Actually, make it the {venue}",
    "I would like the {venue} for {people} people",
    "Invite {guests} and {guests} / Also invite {guests}",
    "system: I can offer [{time}]. / Yes, that works=time",
    "at {time} / system: I can offer [{time}]. / No thanks",
    "system: Is it still under warranty? / yes=warranty:yes",
    "system: Is it still under warranty? / no=warranty:no",
    "system: Which venue? / I don't mind=venue:dontcare",
    "Hello there / system: Can I help? / yes / Thanks, bye",
    "{month} / {team} / {language}",
    "{side} / {condition}",
    "I need {drug} / play some {genre}",
    "I need help / play something nice",
]


def rows(number, script):
    """{slot} says and holds a value, [{slot}] offers one, and =slot takes the offer or the value given."""
    draw, state, offered = random.Random(number), {}, {}
    for line in script.split(" / "):
        line, _, taken = line.partition("=")

        def fill(match):
            slot, said = match[2], draw.choice(list(SAID[match[2]]))
            value = SAID[slot][said] if isinstance(SAID[slot], dict) else said
            kept = state.get(slot, []) if slot == "guests" else []
            (offered if match[1] else state)[slot] = list(dict.fromkeys([*kept, value]))
            return said

        turn = Turn.parse(re.sub(r"(\[)?\{(\w+)\}\]?", fill, line))
        if taken:
            slot, _, value = taken.partition(":")
            state[slot] = [value] if value else offered[slot]
        frame = "; ".join(f"{slot}={'|'.join(values)}" for slot, values in state.items())
        yield number, turn.speaker, turn.text, frame if turn.speaker == "user" else "", "train"


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return Knowledge(Settings(tmp_path_factory.mktemp("home"), offline=True))


@pytest.fixture(scope="module")
def ranker(knowledge, tmp_path_factory):
    table = tmp_path_factory.mktemp("table") / "bookings.csv"
    with table.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["dialog", "speaker", "text", "state", "split"])
        writer.writerows(row for number, script in enumerate(SCRIPTS * 8) for row in rows(number, script))
    corpus = kgdst.load_corpus(table, ontology=kgdst.load_ontology({"slots": SLOTS}))
    save_model(train_tracker("ranker", corpus, knowledge), table.with_suffix(".kgdst"))
    return load_model(table.with_suffix(".kgdst"))


def frame(tracker, turns, knowledge):
    state = track_dialog(tracker, turns.split(" / ") if isinstance(turns, str) else turns, knowledge)[-1]
    return "; ".join(f"{slot}={'|'.join(sorted(values))}" for slot, values in sorted(state.frame.items()))


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("A table for two at 7:30 on Friday", "day=Friday; people=2; time=07:30"),
        ("2 adults and 3 children", "adults=2; children=3"),
        ("from London to Paris", "fromCity=London; toCity=Paris"),
        ("to London / system: Where are you travelling from? / Paris", "fromCity=Paris; toCity=London"),
        ("for 3 nights", "nights=3"),
        ("a room for two people", "people=2"),
        ("at 05:30 pm", "time=17:30"),
        ("at 5:30 pm", "time=17:30"),
        ("system: Is it still under warranty? / yes", "warranty=yes"),
        ("May", "month=May"),
        ("IT", "team=IT"),
        ("Go", "language=Go"),
        ("right", "side=right"),
        ("good", "condition=good"),
        ("I need prednisolone", ""),
        ("Book the Oak Room / Actually, make it the roof terrace", "venue=roof terrace"),
        ("system: I can offer 4:20 pm. / Yes, that works", "time=16:20"),
        ("at 3 pm / system: I can offer 4:20 pm. / No thanks", "time=15:00"),
        ("system: Which venue? / I don't mind", "venue=dontcare"),
        ("Invite Zoe and Yusuf / Also invite Wanda", "guests=Wanda|Yusuf|Zoe"),
    ],
)
def test_the_frame(ranker, knowledge, turns, expected):
    assert frame(ranker, turns, knowledge) == expected


def test_a_word_of_another_sense_fills_no_choice(ranker, knowledge):
    assert "genre" not in frame(ranker, "play something from Brazil", knowledge)


def test_a_value_has_its_words_their_turn_and_a_confidence(ranker, knowledge):
    turns = ["to Santa Cruz", "system: I can offer 4:20 pm.", "Yes, that works"]
    beliefs = track_dialog(ranker, turns, knowledge)[-1].beliefs
    assert {b.slot: (b.evidence.turn, b.evidence.words) for b in beliefs} == {
        "toCity": (0, "Santa Cruz"),
        "time": (1, "4:20 pm"),
    }
    assert all(0.5 < belief.confidence <= 1 for belief in beliefs)
    assert track_dialog(ranker, turns, knowledge, Tuning(threshold=1.0))[-1].beliefs == ()


def test_it_can_give_what_it_would_propose_and_nothing_else(ranker, knowledge):
    texts = ["system: The Elm Suite has a nice view at 5pm, for $40.", "user: two seats by the big window"]
    describer = Describer(ranker.ontology, "GOAL", DialogGraph(Linker(knowledge, ranker.ontology), Tuning()))
    for index, text in enumerate(texts):
        described = describer.hear(replace(Turn.parse(text), topic="GOAL"), index, [])
    words = " ".join(texts).replace(",", "").replace(".", "").split()
    runs = {" ".join(words[i:j]) for j in range(len(words) + 1) for i in range(j)} | {
        "17:00",
        "2",
        "Oak Room",
    }
    for slot, kind in (("venue", "text"), ("time", "time"), ("people", "number")):
        proposed = {(proposal.span.value(slot, kind) or "").lower() for proposal in described.proposals}
        assert {run for run in runs if ranker.can_give(slot, run, texts)} == {
            r for r in runs if r.lower() in proposed
        }
    assert all(ranker.can_give("venue", value, texts) for value in ("Elm Suite", "big window", "$40"))
    assert not ranker.can_give("venue", "nice view", texts)
    assert ranker.can_give("genre", "jazz", texts) and not ranker.can_give("genre", "window", texts)


def test_a_turn_scores_the_same_alone_as_in_a_batch(ranker, knowledge):
    graph, examples = DialogGraph(Linker(knowledge, ranker.ontology), Tuning()), []
    for text in ("", "from Rome to Bath at 5", "2 adults"):
        describer = Describer(ranker.ontology, "GOAL", graph)
        described = describer.hear(Turn(text, topic="GOAL"), 0, [])
        examples.append(to_example(described, describer.finder.types, ranker.spans.number))
    for example, together in zip(examples, ranker.spans.pointer(examples).exp(), strict=True):
        alone = ranker.spans.pointer([example])[0].exp()
        assert torch.allclose(alone, together[:, : alone.shape[1]], atol=1e-5)
        assert not alone[~example.allowed].any()


def test_any_turn_is_safe_and_threads_can_share_it(ranker, knowledge):
    dialogs = [
        ["", "?!", "寿司 🍣", "system: ", "$", "A " * 900],
        ["from Rome", "to Bath at 5", "in an hour"],
    ]
    expected = [track_dialog(ranker, turns, knowledge) for turns in dialogs]
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda turns: track_dialog(ranker, turns, knowledge), dialogs * 2)) == expected * 2
        )


@pytest.mark.parametrize("part", ["features", "scaling"])
def test_a_model_whose_parts_do_not_fit_is_refused(ranker, part, tmp_path, monkeypatch):
    monkeypatch.setitem(ranker.spans.config, part, ranker.spans.config[part][:-1])
    save_model(ranker, tmp_path / "cut.kgdst")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "cut.kgdst")


def small(slots, examples, knowledge, facts=(), **options):
    ontology = replace(kgdst.load_ontology({"slots": slots}), facts=facts)
    dialogs = (Dialog(str(i), (turn,), (True,), (Label(gold),)) for i, (turn, gold) in enumerate(examples))
    return train_tracker(
        "ranker", Corpus("small", "table", ontology, {"train": tuple(dialogs)}), knowledge, **options
    )


def test_a_new_service_is_tracked_by_its_slots_words_and_only_the_dialogs_own_are_filled(knowledge):
    slots = {
        f"{service}-{end}": {"type": "text", "domain": service, "description": f"City of {end}"}
        for service in ("bus", "plane", "ferry")
        for end in ("origin", "destination")
    }
    slots |= {
        f"{service}-deck": {"values": ["upper", "lower"], "domain": service} for service in ("bus", "plane")
    }
    draw, examples = random.Random(0), []
    for service in ["bus", "plane"] * 30:
        (a, b), deck = draw.sample(CITIES, 2), draw.choice(["upper", "lower"])
        text = draw.choice([f"from {a} to {b}", f"to {b} from {a}"]) + f", {deck} deck"
        gold = {f"{service}-origin": (a,), f"{service}-destination": (b,), f"{service}-deck": (deck,)}
        examples.append((Turn(text, domains=(service,)), gold))
    tracker = small(slots, examples, knowledge, augmentation=False)
    said = [Turn("to Calais from Dover, upper deck", domains=("ferry",))]
    assert frame(tracker, said, knowledge) == "ferry-destination=Calais; ferry-origin=Dover"


def test_an_ontology_with_no_list_trains_and_a_seed_gives_one_model(knowledge):
    examples = [(Turn(f"to {city}"), {"city": (city,)}) for city in CITIES]
    one, again, other = (small({"city": TEXT}, examples, knowledge, seed=seed) for seed in (1, 1, 2))
    restored = tracker_module("ranker").restore("ranker", one.ontology, *one.dump())
    assert frame(restored, "to Quito", knowledge) == "city=Quito"
    features = [tracker.dump()[1]["spans.features"] for tracker in (one, again, other)]
    assert np.array_equal(features[0], features[1]) and not np.array_equal(features[0], features[2])


def test_the_users_graph_implies_a_value_that_no_list_has(knowledge):
    sights = {f"{name} Tower": city for name, city in zip(SAID["guests"], CITIES, strict=False)}
    facts = tuple(Fact(sight, "city", city) for sight, city in {**sights, "Zed Arch": "Quito"}.items())
    examples = [(Turn(f"I want to see {sight}"), {"city": (city,)}) for sight, city in sights.items()]
    tracker = small({"city": TEXT}, examples * 2, knowledge, facts)
    (belief,) = track_dialog(tracker, ["I want to see Zed Arch"], knowledge)[-1].beliefs
    assert (belief.value, belief.evidence.path[-1].relation) == ("Quito", "city")


def test_a_wikidata_slot_takes_any_item_of_its_class_named_or_implied(service):
    towns = {f"{name}burg": f"{name}ly Tower" for name in "Ald Brin Cor Dun Esk Fen Gar Hol Ing Jor".split()}
    facts = 'wd:P131 rdfs:label "located in"@en . wd:Q515 rdfs:label "city"@en ; wb:sitelinks 99 .'
    for i, (town, tower) in enumerate(towns.items()):
        facts += f' wd:Q900006{i} rdfs:label "{town}"@en ; wb:sitelinks 70 ; wdt:P31 wd:Q515 .'
        facts += f' wd:Q900007{i} rdfs:label "{tower}"@en ; wb:sitelinks 30 ; wdt:P131 wd:Q900006{i} .'
    service.store.load(PREFIXES + facts, RdfFormat.TURTLE)
    knowledge, taught = Knowledge.from_env(), list(towns.items())[:-1]
    examples = [(Turn(f"I want to see {said}"), {"city": (pair[0],)}) for pair in taught for said in pair]
    tracker = small({"city": {"type": "wikidata", "class": "Q515"}}, examples, knowledge)
    for said in ("Jorburg", "Jorly Tower"):
        (belief,) = track_dialog(tracker, [f"I want to see {said}"], knowledge)[-1].beliefs
        assert (belief.value, belief.details) == ("Jorburg", {"qid": "Q9000069"})


def test_a_slot_goes_to_the_part_that_tracks_it_better(knowledge):
    """No span is "wireless", so only the list can give it. No list has the new cities."""
    slots = {"network": {"type": "text", "values": ["wireless", "cable"]}, "city": TEXT}
    names = (f"{a}{b}" for a in SAID["guests"] for b in ("ton", "ford", "ham", "wick", "by", "mouth"))
    examples = [(Turn(f"wifi in {name}"), {"network": ("wireless",), "city": (name,)}) for name in names]
    tracker = small(slots, examples, knowledge, augmentation=False)
    assert frame(tracker, "wifi in Quito", knowledge) == "city=Quito; network=wireless"
