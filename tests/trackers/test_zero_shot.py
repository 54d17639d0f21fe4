import json

import pytest

from kgdst.api import open_tracker, track
from kgdst.corpora.ontology import parse_ontology
from kgdst.dialog import Turn
from kgdst.linking.presets import Edits, Tuning
from kgdst.trackers.conversation import track_dialog
from kgdst.ui.dialog.saved import examples

TABLE_8 = "Uh National Museum, you may even get free entry because it's a- if it's a public holiday."
VENUES = {
    "informable": {
        "food": ["thai", "indian", "japanese", "modern european", "european", "zemblan"],
        "price range": ["cheap", "moderate", "expensive"],
        "area": ["north", "centre"],
    }
}


def last_frame(turns, document=None):
    tracker = open_tracker(ontology=document and parse_ontology(document, "test"))
    return {slot: "|".join(values) for slot, values in track(turns, tracker)[-1].frame.items()}


def test_table_8_is_right_because_of_the_graph():
    (state,) = track(TABLE_8)
    assert (state.topic, state.frame) == (
        "ATTRACTION",
        {"PLACE": ("National Museum of Singapore",), "INFO": ("Fee",)},
    )
    evidence = state.beliefs[1].evidence
    assert str(evidence).startswith("free entry -(name)-> free entry -(suggests)-> ")
    turn = [Turn(TABLE_8, topic="ATTRACTION")]
    assert "INFO" not in track_dialog(open_tracker(), turn, edits=Edits(graph=False))[0].frame
    cut = Edits(cuts=frozenset({frozenset((evidence.path[0].source, evidence.path[0].target))}))
    assert "INFO" not in track_dialog(open_tracker(), turn, edits=cut)[0].frame


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "Hi there, good morning",
        "Morning!",
        "Thanks a lot, have a nice evening",
        "%uh okay, bye",
        "😀",
        "?",
    ],
)
def test_greetings_and_thanks_give_an_empty_frame(text):
    (state,) = track(text)
    assert (state.topic, state.frame) == (None, {})


@pytest.mark.parametrize(
    ("turns", "frame"),
    [
        (["Thai food please", "not Thai, make it Indian"], {"CUISINE": "Indian cuisine"}),
        (["Thai food please", "Let's have Indian instead"], {"CUISINE": "Indian cuisine"}),
        (["Thai or Indian food"], {"CUISINE": "Thai cuisine|Indian cuisine"}),
        (["I don't feel like Thai or Indian, just lunch"], {"MEAL_TIME": "Lunch"}),
        (["Why not Thai food?"], {"CUISINE": "Thai cuisine"}),
        (
            ["A cab to Sentosa from the airport"],
            {"TYPE": "Taxicab", "TO": "Sentosa", "FROM": "Changi Airport"},
        ),
        (["We're staying at Marina Bay Snads"], {"PLACE": "Marina Bay Sands"}),
        (["Laksa for lunch", "Then I want to buy souvenirs"], {"TYPE_OF_PLACE": "Souvenir shop"}),
        (["Laksa", "Is it expensive?"], {"DISH": "Laksa", "INFO": "Pricerange"}),
    ],
)
def test_the_singapore_ontology(turns, frame):
    assert last_frame(turns) == frame


@pytest.mark.parametrize(
    ("turns", "frame"),
    [
        (["An inexpensive restaurant downtown"], {"price range": "cheap", "area": "centre"}),
        (["Thai", "How about modern European food?"], {"food": "modern european"}),
        (["Thai", "not Thai, make it Indian"], {"food": "indian"}),
        (["Thai", "system: There is an Indian place in the north."], {"food": "thai"}),
        (["I fancy sushi"], {"food": "japanese"}),
        (["japanse please"], {"food": "japanese"}),
        (["system: Which part of town?", "I don't care."], {"area": "dontcare"}),
        (["Thai at any price"], {"food": "thai", "price range": "dontcare"}),
        (["Is there any Thai food?"], {"food": "thai"}),
    ],
)
def test_an_ontology_of_goals(turns, frame):
    assert last_frame(turns, VENUES | {"starter": True, "aliases_from": ["woz-aliases"]}) == frame


def test_a_dish_that_only_wikidata_knows_reaches_its_cuisine(service):
    (belief,) = track("a glimlet, please", open_tracker(ontology=parse_ontology(VENUES, "test")))[0].beliefs
    path = "glimlet -(alias)-> glimmer dumpling -(country of origin)-> Zembla -(demonym)-> zemblan"
    assert (belief.value, str(belief.evidence)) == ("zemblan", path)


def test_a_qualifier_picks_among_slots_with_the_same_values():
    slots = {"hotel-area": ["north", "south"], "restaurant-area": ["north", "south"]}
    turns = ["A restaurant in the north", "And a hotel", "In the south"]
    assert last_frame(turns, {"informable": slots}) == {"restaurant-area": "north", "hotel-area": "south"}


@pytest.mark.parametrize("garment", ["coat", "jacket"])
def test_values_that_the_starter_graph_holds_as_synonyms_stay_apart(garment):
    assert last_frame(f"a {garment}", {"informable": {"item": ["jacket", "coat"]}}) == {"item": garment}


def test_each_slider_has_its_effect():
    def frame(**tuning):
        turns = ["How much is the National Museum?", "Okay", "Right"]
        return set(track_dialog(open_tracker(), turns, tuning=Tuning(**tuning))[-1].frame)

    assert frame() == {"PLACE", "INFO"}
    assert frame(threshold=0.85) == frame(smoothing=0.005) == {"PLACE"}
    assert frame(discount=0.1) == frame(smoothing=0) == set()


@pytest.mark.parametrize("title", examples())
def test_later_turns_change_no_earlier_frame(title):
    turns = examples()[title]
    assert track(turns[:3]) == track(turns)[:3]


def test_the_command(cli):
    result = cli("track", "--topic", "food", stdin="\ufeffThai\r\nGUIDE: in Chinatown\r\n\r\n\r\nHello\r\n")
    assert [(line["topic"], line["frame"]) for line in map(json.loads, result.out.splitlines())] == [
        ("FOOD", {"CUISINE": ["Thai cuisine"]}),
        ("FOOD", {"CUISINE": ["Thai cuisine"], "NEIGHBOURHOOD": ["Chinatown"]}),
        ("FOOD", {}),
    ]


@pytest.mark.parametrize(
    ("options", "stdin", "message"),
    [
        (
            (),
            "ok\n" + "a " * 1500,
            "Standard input, line 2: This turn has 2,999 characters and the limit is 2,000.",
        ),
        (
            (),
            "a" * 10**6,
            "Standard input, line 1: This turn has 1,000,000 characters and the limit is 2,000.",
        ),
        ((), "café".encode("cp1252"), "Standard input, line 1: this is not UTF-8 text."),
        (("--topic", "sport"), "a", '--topic: there is no topic "sport". Choose one of: ACCOMMODATION,'),
        (("--ontology", "missing.json"), "a", "missing.json: No such file or directory."),
    ],
    ids=["long", "endless", "encoding", "topic", "file"],
)
def test_bad_input_gets_one_message(cli, options, stdin, message):
    result = cli("track", *options, stdin=stdin)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert result.err.startswith(message)


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("options", "least"),
    [((), 0.83), (("--graph", "woz-aliases"), 0.87)],
    ids=["zero-shot", "with aliases that were tuned on it"],
)
def test_woz_dev(online, shared, cli, options, least):
    woz = shared / "data" / "woz"
    result = cli("evaluate", woz, "--tracker", "zero-shot", "--split", "dev", "--json", *options)
    scores = json.loads(result.out)["schedule1"]
    assert scores["n"] == 830
    assert scores["accuracy"] >= least


def test_a_time_of_day_does_not_outvote_an_implied_cuisine():
    (state,) = track("We'd love some paella tonight.")
    assert (state.topic, state.frame) == ("FOOD", {"CUISINE": ("Spanish cuisine",)})
