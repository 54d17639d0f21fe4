"""`zero-shot` in domains that it has no knowledge of: slots of every type."""

import csv
import json
import random
from datetime import date

import pytest
from conftest import ROOT
from mock_wikidata import PREFIXES
from pyoxigraph import RdfFormat

import kgdst
from kgdst.linking.presets import Edits

NUMBER, TIME, DATE, TEXT, BOOLEAN = ({"type": kind} for kind in ("number", "time", "date", "text", "boolean"))
CITIES, COUNTS = ["London", "Paris"], ["1", "2", "3", "4"]
BOOKING = {"people": NUMBER, "time": TIME, "day": DATE, "name": TEXT, "outside": BOOLEAN}
FLIGHT = {
    "cabin": {"values": ["economy", "business"]},
    "passenger": {"description": "The traveller's name", "type": "text"},
    "seats": {"description": "How many seats", "type": "number"},
    "leaves": {"description": "Time of departure", "type": "time"},
    "day": {"description": "Date of departure", "type": "date"},
    "refundable": {"description": "Whether the ticket can be refunded", "type": "boolean"},
}
HIRE = {"bikes": NUMBER, "kind": ["tandem", "road"], "name": TEXT}
HIRE["pickup"] = {"type": "time", "description": "When to pick them up"}
STAY = {"check-in": DATE, "check-out": DATE, "nights": NUMBER, "guests": NUMBER}
PLAIN = {"month": ["May", "June"], "team": ["IT", "Sales"], "language": ["Go", "Rust"]}
PLAIN |= {"side": ["left", "right"], "condition": ["good", "poor"]}


def tracker(slots):
    return kgdst.open_tracker(ontology={"slots": slots})


def frame(slots, turns):
    state = kgdst.track(turns.split(" / "), tracker(slots))[-1]
    return "; ".join(f"{slot}={'|'.join(values)}" for slot, values in sorted(state.frame.items()))


@pytest.mark.parametrize(
    ("slots", "turns", "expected"),
    [
        (BOOKING, "A table for four at 7:30 on Friday", "day=Friday; people=4; time=07:30"),
        ({"adults": NUMBER, "children": NUMBER}, "2 adults and 3 children", "adults=2; children=3"),
        ({"adults": COUNTS, "children": COUNTS}, "2 adults and 3 children", "adults=2; children=3"),
        ({"adults": COUNTS, "children": COUNTS}, "three kids, one adult", "adults=1; children=3"),
        ({"fromCity": CITIES, "toCity": CITIES}, "from London to Paris", "fromCity=London; toCity=Paris"),
        (
            {"fromCity": TEXT, "toCity": TEXT},
            "to San Luis Obispo from Ely",
            "fromCity=Ely; toCity=San Luis Obispo",
        ),
        ({"destination": CITIES}, "to Paris from London", "destination=Paris"),
        *(
            (
                {"departure": kind, "destination": kind},
                "to London / system: Where are you travelling from? / Paris",
                "departure=Paris; destination=London",
            )
            for kind in (CITIES, TEXT)
        ),
        *(
            ({"nights": kind, "people": kind}, "for 3 nights / a room for two people", "nights=3; people=2")
            for kind in (NUMBER, COUNTS)
        ),
        ({"people": NUMBER}, "for 3 nights", ""),
        *(
            ({"time": kind}, text, "time=17:30")
            for kind in (TIME, ["05:30", "17:30"])
            for text in ("at 05:30 pm", "at 5:30 pm")
        ),
        *(
            ({"warranty": kind}, f"system: Is it still under warranty? / {reply}", f"warranty={value}")
            for kind in (BOOLEAN, ["yes", "no"])
            for reply, value in (("yes", "yes"), ("No, it ran out", "no"), ("it isn't", "no"))
        ),
        ({"warranty": BOOLEAN}, "yes / Is it under warranty?", ""),
        ({"parking": BOOLEAN, "wifi": BOOLEAN}, "I need parking but no wifi", "parking=yes; wifi=no"),
        (
            PLAIN,
            "May / IT / Go / right / good",
            "condition=good; language=Go; month=May; side=right; team=IT",
        ),
        (PLAIN, "It started in May, in the IT office / I write Go", "language=Go; month=May; team=IT"),
        (PLAIN, "the right side / the condition is good", "condition=good; side=right"),
        (PLAIN, "May I go? / All right, I like it / Sounds good, let's go", ""),
        ({"drug": ["prednisone"]}, "I need prednisolone", ""),
        ({"drug": ["prednisone"]}, "I need prednisonne", "drug=prednisone"),
        (
            {"venue": ["Oak Room"]},
            "Book the Oak Room / Actually, make it the roof terrace",
            "venue=roof terrace",
        ),
        ({"venue": ["Oak Room"]}, "Book the Oak Room / And make it quick", "venue=Oak Room"),
        (BOOKING, "system: What time? / 8 / system: For how many? / 6", "people=6; time=08:00"),
        (BOOKING, "for two at 7pm / Sorry, not 7pm, make it 8:15 pm", "people=2; time=20:15"),
        (BOOKING, "my name is kim lee, we are 5 people", "name=kim lee; people=5"),
        (BOOKING, "system: Under what name? / It's Ana de Souza, thanks", "name=Ana de Souza"),
        (BOOKING, "at 7pm / system: We have a table at 8pm. / Yes, that works", "time=20:00"),
        (BOOKING, "at 7pm / system: We have a table at 8pm. / No thanks", "time=19:00"),
        (BOOKING, "system: What time would you like? / I don't mind", "time=dontcare"),
        (BOOKING, "Hello, I'm looking to book. Thank you very much!", ""),
        (
            FLIGHT,
            "Two refundable business seats for Maria Okafor tomorrow, leaving at 10:15",
            "cabin=business; day=tomorrow; leaves=10:15; passenger=Maria Okafor; refundable=yes; seats=2",
        ),
        (STAY, "We check out on the 9th and check in on the 5th", "check-in=the 5th; check-out=the 9th"),
        (
            {"problem": TEXT},
            "system: What is the problem? / the screen is cracked",
            "problem=screen is cracked",
        ),
        (HIRE, "I need a bike for my 6 year old", ""),
        (HIRE, "We need bikes for three days", ""),
        (HIRE, "system: How many bikes? / Well, it is for 3 days", ""),
        (HIRE, "Pick up at 9, return at 5", "pickup=09:00"),
        (HIRE, "This is Anna, I'd like one tandem", "bikes=1; kind=tandem; name=Anna"),
        (FLIGHT, "A non-refundable ticket is fine", "refundable=no"),
        ({"firstName": TEXT, "surname": TEXT}, "It is under Ana de Souza", "firstName=Ana; surname=de Souza"),
        ({"end": DATE, "start": DATE}, "on the 2nd of March", "start=the 2nd of March"),
        ({"wifi": BOOLEAN}, "system: It has wifi. Shall I book it? / Yes, and do they have wifi?", ""),
        (BOOKING, "system: Under what name? / No thanks, forget the booking", ""),
        ({"price": ["cheap", "moderate"]}, "something moderately priced", "price=moderate"),
        ({"delivery": ["urgent", "standard"]}, "I need it urgently", "delivery=urgent"),
        ({"area": ["centre", "harbor"]}, "in the center / no, by the harbour", "area=harbor"),
        ({"area": ["centre", "harbor"]}, "in the center of town", "area=centre"),
        ({"email": TEXT}, "My email is jo.doe@example.org", "email=jo.doe@example.org"),
    ],
)
def test_the_frame(slots, turns, expected):
    assert frame(slots, turns) == expected


def test_a_dates_details_give_the_day_and_an_unlisted_values_say_so():
    conversation = kgdst.Conversation(tracker(BOOKING | {"venue": ["Oak Room"]}), today=date(2027, 3, 10))
    conversation.say("On Friday")
    conversation.say("in the Oak Room")
    beliefs = conversation.say("Make it the roof terrace").beliefs
    assert {belief.slot: belief.details for belief in beliefs} == {
        "day": {"date": "2027-03-12"},
        "venue": {"listed": "no"},
    }


@pytest.mark.parametrize("name", ["zero-shot", "fuzzy"])
def test_only_the_dialogs_own_domains_are_filled(name):
    slots = {f"{domain}-to": {"values": CITIES, "domain": domain} for domain in ("bus", "taxi")}
    (state,) = kgdst.track([kgdst.Turn("Paris", domains=("taxi",))], name, ontology={"slots": slots})
    assert state.frame == {"taxi-to": ("Paris",)}


def test_any_turns_give_a_frame_of_the_ontologys_slots():
    pieces = """yes no not to from at 7 7:30 pm the name is Kim Ana de " ? . , - make it instead for one
        May IT
        tandem friday how many when where of and a@b.co non refundable any""".split()
    slots = FLIGHT | HIRE | PLAIN | STAY | {"first_name": TEXT, "last_name": TEXT}
    follower = tracker(slots)
    for seed in range(150):
        draw = random.Random(seed)
        lines = (" ".join(draw.choices(pieces, k=draw.randrange(7))) for _ in range(5))
        turns = [draw.choice(["", "system: "]) + line for line in lines]
        for state in kgdst.track(turns, follower):
            assert state.frame.keys() <= slots.keys()
            assert all(len(values) == 1 and values[0].strip() for values in state.frame.values())


TOPICS = {
    "flight": {"description": "Fly somewhere by plane", "slots": {"seats": NUMBER, "day": DATE}},
    "hotel": {"description": "Find a room to stay in", "slots": {"nights": NUMBER, "day": DATE}},
}


def test_a_topic_is_found_by_its_own_words_with_the_ontologys_weights():
    turns = ["Hello", "I am flying on Friday", "two seats", "And a hotel for 3 nights"]
    states = kgdst.track(turns, ontology={"topics": TOPICS})
    assert [state.topic for state in states] == [None, "flight", "flight", "hotel"]
    assert [state.frame for state in states[2:]] == [
        {"day": ("Friday",), "seats": ("2",)},
        {"nights": ("3",)},
    ]
    steady = {"topics": TOPICS, "topic_weights": {"user_switch": 5}}
    assert kgdst.track(turns, ontology=steady)[-1].topic == "flight"
    for weights, message in (({"swich": 1}, "swich"), ({"value": "high"}, "not a number")):
        with pytest.raises(kgdst.InputError, match=message):
            kgdst.load_ontology({"topics": TOPICS, "topic_weights": weights})


def test_what_it_can_give():
    can_give, said = tracker(BOOKING).can_give, ["Ask for Kim Lee at 5pm"]
    assert can_give("time", "17:00", said) and can_give("name", "kim lee", said)
    assert not can_give("time", "18:00", said) and not can_give("name", "Jo", said)


@pytest.fixture
def towers(service):
    facts = """
        wd:P131 rdfs:label "located in"@en . wd:Q515 rdfs:label "city"@en ; wb:sitelinks 99 .
        wd:Q9000050 rdfs:label "capital"@en ; wb:sitelinks 80 ; wdt:P279 wd:Q515 .
        wd:Q9000051 rdfs:label "Onhava"@en ; wb:sitelinks 70 ; wdt:P31 wd:Q9000050 .
        wd:Q9000052 rdfs:label "Onhava"@en ; wb:sitelinks 90 ; schema:description "brand of tea"@en .
        wd:Q9000053 rdfs:label "Old Quarter"@en ; wb:sitelinks 3 ; wdt:P131 wd:Q9000051 .
        wd:Q9000054 rdfs:label "Glass Tower"@en ; wb:sitelinks 30 ; wdt:P131 wd:Q9000053 .
        wd:Q9000055 rdfs:label "Kinbote"@en ; wb:sitelinks 70 ; wdt:P31 wd:Q5 ; wdt:P19 wd:Q9000051 .
        wd:Q9000056 rdfs:label "Kobaltana"@en ; wb:sitelinks 70 ; wdt:P31 wd:Q515 ."""
    service.store.load(PREFIXES + facts, RdfFormat.TURTLE)


CITY = {"type": "wikidata", "class": "Q515"}


def test_a_wikidata_slot_takes_any_member_of_its_class(towers):
    assert frame({"from": CITY, "to": CITY}, "from kobaltana to onhava") == "from=Kobaltana; to=Onhava"
    assert frame({"city": CITY}, "Kobaltana looks good") == "city=Kobaltana"
    assert frame({"city": CITY}, "we need kobaltana shorts") == ""
    assert frame({"city": CITY}, "a capital city, like in Zembla") == ""
    assert frame({"city": CITY}, "Onhava / Not Onhava") == ""


def test_a_wikidata_slot_takes_what_the_graph_implies_unless_the_edge_is_cut(towers, cli, tmp_path):
    text = "I want to see the Glass Tower"
    (belief,) = kgdst.track(text, tracker({"city": CITY}))[0].beliefs
    assert (belief.value, belief.details) == ("Onhava", {"qid": "Q9000051"})
    assert str(belief.evidence) == (
        "Glass Tower -(name)-> Glass Tower -(located in)-> Old Quarter -(located in)-> Onhava"
    )
    cut = Edits(cuts=frozenset({frozenset({"Q9000053", "Q9000051"})}))
    assert kgdst.Conversation(tracker({"city": CITY}), edits=cut).say(text).frame == {}
    (tmp_path / "city.json").write_text(json.dumps({"slots": {"city": CITY}}))
    line = json.loads(cli("track", "--ontology", tmp_path / "city.json", stdin=text).out)
    assert line["values"][0]["details"] == {"qid": "Q9000051"}


def test_a_wikidata_slot_may_name_its_properties(towers):
    assert frame({"city": CITY}, "Where Kinbote was born") == ""
    assert frame({"city": CITY | {"properties": ["P19"]}}, "Where Kinbote was born") == "city=Onhava"


def test_a_class_that_could_not_be_asked_about_leaves_the_word_unresolved(towers, service, monkeypatch):
    kgdst.track("Kobaltana")
    monkeypatch.setenv("KGDST_OFFLINE", "1")
    assert kgdst.track("Kobaltana", tracker({"city": CITY}))[0].unresolved == ("Kobaltana",)


@pytest.mark.realdata
def test_in_the_extract(online):
    assert frame({"to": CITY}, "I want to see the Eiffel Tower") == "to=Paris"
    assert frame({"to": CITY}, "a hotel in Nice / no, hong kong") == "to=Hong Kong"
    assert frame({"to": CITY}, "a hotel in Nice") == "to=Nice"
    assert frame({"genre": ["country", "jazz"]}, "play something from Brazil") == ""
    assert frame({"genre": ["country", "jazz"]}, "play some country") == "genre=country"
    assert frame({"drug": ["prednisone"]}, "I need prednisolone") == ""


@pytest.mark.realdata
@pytest.mark.parametrize(("part", "published"), [("dev", 55), ("test", 87)])
def test_wikidata_slots_on_varied_requests(online, part, published):
    classes = {"city": "Q515", "country": "Q6256", "language": "Q34770", "sport": "Q349"}
    trackers = {slot: tracker({slot: {"type": "wikidata", "class": qid}}) for slot, qid in classes.items()}
    requests, others = [], []
    with (ROOT / "tests" / "trackers" / "class_slots" / f"{part}.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            (state,) = kgdst.track(row["turn"], trackers[row["class"]])
            found = [belief.details["qid"] for belief in state.beliefs if belief.value != "dontcare"]
            (requests if row["qid"] else others).append(found == row["qid"].split())
    print(row["turn"], found)
    print(f"{part}: {sum(requests)} of {len(requests)} right; {others.count(False)} of {len(others)} filled")
    assert sum(requests) >= published
    assert others.count(False) < 0.05 * len(others)
