import json
import random
from dataclasses import fields, replace

import pytest
import yaml

from kgdst.corpora.ontology import (
    decode_ontology,
    default_ontology,
    load_ontology,
    ontology_document,
    parse_ontology,
)
from kgdst.errors import InputError
from kgdst.ontology import Fact, SlotSpec

FLIGHTS = """\
description: Booking a flight
slots:
  cabin:
    description: The class of seat
    values: [economy, business]
    aliases: {Economy: [coach, standard], business: club}
    names: [class]
  extras: {description: Things to add, values: [meal, lounge, extra bag], several: true}
  passenger: {description: "The traveller's name, in full?", type: text, values: [Ann Lee]}
  seats: {type: number, values: [two, 3], aliases: {2: [a couple]}}
  leaves: {type: time, values: [10:15, 5:30 pm]}
  day: {type: date, domain: flight}
  refundable: {type: boolean, asked_about: yes}
  to: {type: wikidata, class: Q515, properties: [P131, wdt:P276]}
  country: [no, se, 010, 1.10, null, ~, on, 2027-01-04]
  airline: [{source: airlines, column: name}]
domains: {flight: Air travel}
knowledge:
  airlines:
    - {NAME: Kite Air, country: no}
both_speakers: true
starter: false
"""


def read(text, name="o.yaml"):
    return decode_ontology(text.encode(), name)


def test_every_key_of_our_format_is_read():
    ontology = read(FLIGHTS)
    assert ontology.topics == {
        "GOAL": {
            "cabin": ("economy", "business"),
            "extras": ("meal", "lounge", "extra bag"),
            "passenger": ("Ann Lee",),
            "seats": ("2", "3"),
            "leaves": ("10:15", "17:30"),
            "day": (),
            "refundable": ("yes", "no"),
            "to": (),
            "country": ("no", "se", "010", "1.10", "null", "~", "on", "2027-01-04"),
            "airline": ("Kite Air",),
        }
    }
    aliases = {"economy": ("coach", "standard"), "business": ("club",)}
    assert ontology.specs["GOAL"] == {
        "cabin": SlotSpec("choice", "The class of seat", aliases, ("class",)),
        "extras": SlotSpec("choice", "Things to add"),
        "passenger": SlotSpec("text", "The traveller's name, in full?"),
        "seats": SlotSpec("number", aliases={"2": ("a couple",)}),
        "leaves": SlotSpec("time"),
        "day": SlotSpec("date", domain="flight"),
        "refundable": SlotSpec("boolean", asked_about=True),
        "to": SlotSpec("wikidata", wikidata_class="Q515", properties=("P131", "P276")),
        "country": SlotSpec(),
        "airline": SlotSpec(),
    }
    assert ontology.descriptions == {"GOAL": "Booking a flight", "flight": "Air travel"}
    assert ontology.knowledge == {"airlines": ({"NAME": ("Kite Air",), "country": ("no",)},)}
    assert (ontology.several, ontology.both_speakers, ontology.starter) == ({"extras"}, True, False)


def test_json_a_dict_and_yaml_from_windows_give_the_same():
    document = yaml.load(FLIGHTS, yaml.BaseLoader) | {"both_speakers": True, "starter": False}
    document["slots"]["extras"]["several"] = document["slots"]["refundable"]["asked_about"] = True
    expected = vars(read(FLIGHTS))
    assert vars(load_ontology(document)) == expected
    assert vars(read(json.dumps(document), "o.json")) == vars(read(json.dumps(document), "o")) == expected
    assert vars(read("\ufeff---\n" + FLIGHTS.replace("\n", "\r\n"), "o.txt")) == expected


@pytest.mark.parametrize(
    ("slots", "values", "spec"),
    [
        ("{x: [a, b]}", ("a", "b"), SlotSpec()),
        ("\n  x:\n  - a\n  -\n  - b", ("a", "b"), SlotSpec()),
        ("\n  x: What is it?", (), SlotSpec("text", "What is it?")),
        ("\n  x:", (), SlotSpec("text")),
        ("\n\xa0\xa0x:\xa0[“a”, ‘Jo’s’, '“b”']", ("a", "Jo’s", "“b”"), SlotSpec()),
        ("{x: {}}", (), SlotSpec("text")),
        ("{x: []}", (), SlotSpec("text")),
        ("{x: Number}", (), SlotSpec("number")),
        ("{x: {type: int}}", (), SlotSpec("number")),
        ("[x]", (), SlotSpec("text")),
        ("\n- x: [a]", ("a",), SlotSpec()),
        ("\n- name: x\n  type: time", (), SlotSpec("time")),
        ("{x: {type: boolean, values: [True, False]}}", ("True", "False"), SlotSpec("boolean")),
        ("{x: {type: text, aliases: {NY: New York}}}", ("NY",), SlotSpec("text", "", {"NY": ("New York",)})),
        ("{x: {class: 'https://www.wikidata.org/wiki/Q5'}}", (), SlotSpec("wikidata", wikidata_class="Q5")),
        ("\n  w: &list [a]\n  x: *list", ("a",), SlotSpec()),
        ("\n  w: &w {type: time, names: w}\n  x: {<<: *w, names: x}", (), SlotSpec("time", names=("x",))),
    ],
)
def test_a_shorthand_means_what_it_looks_like(slots, values, spec):
    ontology = read(f"slots: {slots}")
    assert (ontology.topics["GOAL"]["x"], ontology.spec("x")) == (values, spec)


def test_each_topic_has_its_own_specs():
    ontology = read(
        "topics:\n  eat: {description: Meals, slots: {when: time}}\n  stay: {slots: {when: date}}"
    )
    assert [ontology.spec("when", topic).type for topic in ontology.topics] == ["time", "date"]
    assert ontology.descriptions == {"eat": "Meals"}


@pytest.mark.parametrize(
    ("text", "place", "mend"),
    [
        ("", "line 1", "this is not an ontology."),
        ("slot:\n  x: [a]", "line 1", 'Write it as "slots".'),
        ("slots:\nx: [a]", "line 2", 'no key "x".'),
        ("slots:", 'line 1, "slots"', "Add a slot"),
        ("slots:\n  x:\n    valeus: [a]", "line 3, slot x", 'Write it as "values".'),
        ("slots:\n  x:\n    values: a, b", "line 3, slot x", "expected a list."),
        ("slots:\n  x:\n    values: {a: [b]}", "line 3, slot x", "expected a list."),
        ("slots:\n  x:\n    - a\n    - b: c", "line 4, slot x", "Quote it if it has a colon"),
        ("slots:\n  x: {description: A town, or so}", "line 2, slot x", "put that text in quotes"),
        ("slots:\n  x:\n    type: nubmer", 'line 3, slot x, "type"', 'Write it as "number".'),
        ("slots:\n  x: {type: money}", 'line 2, slot x, "type"', "Choose one of: choice, text,"),
        ("slots:\n  x: {type: choice}", "line 2, slot x", 'List them under "values"'),
        ("slots:\n  x:\n    type: time\n    values:\n    - soon", "line 5, slot x", '"soon" is not a time.'),
        ("slots:\n  x: {type: boolean, values: [free]}", "line 2, slot x", '"free" is not a boolean.'),
        ("slots:\n  x: {values: [a], several: 3}", 'line 2, slot x, "several"', "expected true or false."),
        ("slots:\n  x: {values: [cat], aliases: {cta: b}}", 'line 2, slot x, "aliases", value cta', '"cat".'),
        ("slots:\n  x: {values: [a, b], aliases: {a: B}}", 'line 2, slot x, "aliases", value a', 'means "b"'),
        ("slots:\n  x: {values: [a], aliases: [b]}", 'line 2, slot x, "aliases"', 'go under "names".'),
        ("slots:\n  x:\n    names: a, b", 'line 3, slot x, "names"', "Write them as [a, b]."),
        ("slots:\n  x: wikidata", 'line 2, slot x, "class"', "such as Q515"),
        ("slots:\n  x: {class: city}", 'line 2, slot x, "class"', '"city" is not an id.'),
        ("slots:\n  x: {class: Q5, properties: [Q1]}", 'line 2, slot x, "properties"', "P17"),
        ("slots:\n  x: {type: text, class: Q5}", 'line 2, slot x, "class"', "make the type wikidata."),
        ("slots:\n  x: [a]\n  x: [b]", "line 3", '"x" is already on line 2.'),
        ("slots:\n  x: [a]\n  X: [b]", "line 3, slot X", 'another spelling of "x".'),
        ("slots:\n- x\n- x", "line 3, slot x", "listed twice."),
        ("topics:\n  eat:\n    food: [a]", "line 2, topic eat", 'Put them under "slots".'),
        (
            "topics:\n  a: {slots: {x: {several: yes}}}\n  b: {slots: {x: {several: no}}}",
            "line 3, topic b, slot x",
            "Make them agree",
        ),
        ("slots:\n  x: [a, b\n  y: [c]", "line 2", "not valid YAML"),
        ("slots:\n  x: Note: this", "line 2", "quote any text"),
        ("```yaml\nslots: [x]\n```", "line 1", "Remove the ``` lines."),
        ("slots:\n\tx: [a]", "line 2", "Indent with spaces"),
        ("slots:\n  x: [é]\n  y: \x07", "line 3", "control character"),
        ("slots: [x]\n---\nslots: [y]", "line 3", "a second document"),
        ("slots: !!python/object/apply:os.getcwd []", "line 1", "for a tag."),
        ("slots: &loop [*loop]", "line 1", "refers to nothing"),
        ("slots: " + "[" * 50 + "]" * 50, "line 1", "nested too deeply."),
        ("slots: " + "[" * 5000 + "]" * 5000, "line 1", "nest"),
        (
            "_0: &0 [text]\n" + "".join(f"_{i + 1}: &{i + 1} [{f'*{i}, ' * 9}]\n" for i in range(12)),
            "line 7",
            "repeats too much.",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_is_given_its_place_and_its_mend(text, place, mend):
    with pytest.raises(InputError) as raised:
        read(text)
    assert str(raised.value).startswith(f"o.yaml, {place}: ") and mend in str(raised.value)


def test_any_damage_to_a_file_gives_an_ontology_or_a_message():
    chance, refused = random.Random(0), 0
    for _ in range(400):
        start = chance.randrange(len(FLIGHTS))
        text = (
            FLIGHTS[:start] + chance.choice([*"[]{}:,-\n &*!'", ""]) + FLIGHTS[start + chance.randrange(12) :]
        )
        try:
            ontology = read(text)
        except InputError as error:
            refused += 1
            assert str(error).startswith("o.yaml, line ")
        else:
            assert vars(parse_ontology(ontology_document(ontology), "again")) == vars(ontology)
    assert 100 < refused < 400


def test_a_stored_ontology_keeps_every_field():
    ontology = replace(read(FLIGHTS), facts=(Fact("Oslo", "in", "Norway", 0.5), Fact("a", "", "b")))
    document = json.loads(json.dumps(ontology_document(ontology)))
    assert document.keys() == {"format", *(field.name for field in fields(ontology))}
    again = parse_ontology(document, "model")
    assert vars(again) == vars(ontology) and again.slots == ontology.slots


@pytest.mark.parametrize(
    "damage",
    [
        {"topics": ["GOAL"]},
        {"facts": [["a", "", "b", -1]]},
        {"specs": {"GOAL": {"to": {"type": "wikidata", "wikidata_class": "Q5 }"}}}},
        {"specs": {"GOAL": {"to": {"properties": ["P31/P279*"]}}}},
    ],
)
def test_a_damaged_stored_ontology_is_refused(damage):
    with pytest.raises(InputError, match="dialog: its ontology is damaged"):
        parse_ontology(ontology_document(read(FLIGHTS)) | damage, "dialog")


def test_only_an_ontology_stored_in_format_1_gets_domains_from_hyphens():
    slots = {"hotel-area": ["north"], "hotel-stars": ["4"], "train-day": ["monday"]}
    stored = {"tagsets": {"GOAL": slots}, "knowledge": {}, "several_values": False, "both_speakers": False}
    old = parse_ontology(stored, "model")
    assert [old.spec(slot).domain for slot in slots] == ["hotel", "hotel", "train"] and old.starter
    for written in ({"slots": slots}, {"informable": slots}, {"tagsets": {"GOAL": slots}}):
        assert load_ontology(written).spec("hotel-area") == SlotSpec()


def test_info_is_asked_about_only_in_the_style_of_dstc4():
    assert [slot for slot in default_ontology().slots if default_ontology().spec(slot).asked_about] == [
        "INFO"
    ]
    assert not load_ontology({"slots": {"INFO": ["Fee"]}}).spec("INFO").asked_about


def test_the_older_styles_take_a_slot_in_full():
    area = {"values": ["centre"], "aliases": {"centre": ["downtown"]}}
    ontology = load_ontology({"informable": {"area": area, "name": [], "people": {"type": "number"}}})
    assert list(ontology.specs["GOAL"].values()) == [
        SlotSpec(aliases={"centre": ("downtown",)}),
        SlotSpec(),
        SlotSpec("number"),
    ]


def test_a_schema_of_services_is_read_as_it_is():
    def slot(name, *values):
        return {
            "name": name,
            "description": f"The {name}",
            "is_categorical": bool(values),
            "possible_values": values,
        }

    slots = [slot("city"), slot("pets", "True", "False"), slot("rooms", "1", "2"), slot("phone")]
    intents = [{"required_slots": ["city"], "optional_slots": {"pets": "dontcare", "rooms": "1"}}]
    inns = {"service_name": "Inns_1", "description": "Find an inn", "slots": slots, "intents": intents}
    ontology = load_ontology([inns, {"service_name": "taxi", "slots": [slot("taxi-to")]}, inns])
    assert ontology.topics["GOAL"] == {
        "Inns_1-city": (),
        "Inns_1-pets": ("True", "False"),
        "Inns_1-rooms": ("1", "2"),
        "taxi-to": (),
    }
    assert [spec.type for spec in ontology.specs["GOAL"].values()] == ["text", "boolean", "choice", "text"]
    assert ontology.spec("Inns_1-city") == SlotSpec("text", "The city", domain="Inns_1")
    assert ontology.descriptions["Inns_1"] == "Find an inn"
    with pytest.raises(InputError, match='The ontology, service taxi, "slots": slot 1 has no "name"'):
        load_ontology([{"service_name": "taxi", "slots": [{}]}])
