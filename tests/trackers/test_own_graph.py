import random

import networkx as nx
import pytest
from toy_corpus import UNSEEN, knowledge_of_dishes

from kgdst.api import track
from kgdst.corpora.ontology import default_ontology, load_ontology, ontology_document
from kgdst.errors import InputError
from kgdst.graph.user_graph import load_graph, parse_graph
from kgdst.linking.facts import MOST_EDGES
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Fact
from kgdst.trackers import build_tracker
from kgdst.trackers.conversation import Conversation, track_dialog
from kgdst.trackers.graphs import with_graph

SHOP = {
    "slots": {
        "product": ["Zorvex", "Quillet"],
        "department": ["kitchen", "garden"],
        "colour": {"values": ["red", "black"], "aliases": {"black": ["onyx"]}},
        "features": {"values": ["timer", "filter"], "several": True},
        "quantity": ["1", "2"],
    },
    "starter": False,
}
CATALOGUE = """name,kind,colour,features,stock,aliases
Zorvex,kettle,red,timer|filter,2,the big boiler
Quillet,trowel,red|black,,1
Plimbo,kettle,onyx
kettle,appliance
appliance,kitchen
trowel,garden
"""
ZORVEX = {
    "product": ("Zorvex",),
    "department": ("kitchen",),
    "colour": ("red",),
    "features": ("filter", "timer"),
}


def tracker_with(graph, ontology=SHOP):
    facts = parse_graph(graph.encode(), "graph") if isinstance(graph, str) else graph
    return with_graph(build_tracker("zero-shot", load_ontology(ontology)), facts)


def frame(tracker, *turns, **options):
    return {slot: tuple(sorted(v)) for slot, v in track_dialog(tracker, turns, **options)[-1].frame.items()}


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["I want the Zorvex"], ZORVEX),  # and its stock is no quantity
        (["Have you got the big boiler?"], ZORVEX),
        (["A Quillet please"], {"product": ("Quillet",), "department": ("garden",)}),  # it has two colours
        (["A Plimbo"], {"department": ("kitchen",), "colour": ("black",)}),
        (["Any kettles?"], {"department": ("kitchen",)}),
        (["A Zorvex in black"], ZORVEX | {"colour": ("black",)}),
        (["A Zorvex", "No, not the Zorvex"], {}),
        (["Something red", "Not the Zorvex"], {"colour": ("red",)}),
        (["Something for the garden"], {"department": ("garden",)}),
        (["Onyx"], {"colour": ("black",)}),
    ],
)
def test_a_thing_implies_what_the_catalogue_says_of_it(turns, expected):
    assert frame(tracker_with(CATALOGUE), *turns) == expected


def test_an_implied_value_has_its_path_and_goes_with_a_cut_or_with_the_graph():
    tracker = tracker_with(CATALOGUE)
    paths = {belief.slot: str(belief.evidence) for belief in track("A Plimbo", tracker)[0].beliefs}
    assert (
        paths["department"]
        == "Plimbo -(name)-> Plimbo -(kind)-> kettle -(kind)-> appliance -(kind)-> kitchen"
    )
    cut = Edits(cuts=frozenset({frozenset({"file:kettle", "file:appliance"})}))
    assert frame(tracker, "A Plimbo", edits=cut) == {"colour": ("black",)}
    assert frame(tracker, "A Plimbo", tuning=Tuning(smoothing=0)) == {}
    assert frame(with_graph(tracker, graph=False), "A Zorvex in onyx") == {
        "product": ("Zorvex",),
        "colour": ("black",),
    }


def test_an_edge_never_implies_its_source_unless_it_has_no_direction():
    turns, low = ["system: We have the Zorvex", "A kettle"], Tuning(threshold=0.05)
    assert (
        frame(tracker_with("source,relation,target\nZorvex,is,kettle\nkettle,is,tool"), *turns, tuning=low)
        == {}
    )
    assert frame(tracker_with("Zorvex\tkettle"), *turns) == {"product": ("Zorvex",)}


@pytest.mark.parametrize("seed", range(5))
def test_a_node_implies_just_the_values_within_five_steps(seed):
    graph = nx.gnm_random_graph(25, 32, seed, directed=True)
    names = [f"zq{''.join(random.Random(node).choices('bdfgkmptv', k=6))}" for node in graph]
    ontology = {"slots": {f"slot{node}": [names[node]] for node in range(10)}, "starter": False}
    tracker = tracker_with([Fact(names[a], "gives", names[b]) for a, b in graph.edges], ontology)
    for node in graph:
        reached = nx.single_source_shortest_path_length(graph, node, cutoff=5)
        assert set(frame(tracker, names[node])) == {f"slot{other}" for other in reached if other < 10}


def test_a_relation_with_a_slots_name_fills_that_slot():
    slots = {"origin": ["Leeds", "Oslo"], "destination": ["Leeds", "Oslo"], "wifi": {"type": "boolean"}}
    slots |= {"leaves": {"type": "time"}, "airline": {"type": "text"}}
    tracker = tracker_with(
        "name,origin,destination,wifi,leaves,airline\nFjordliner,Oslo,Leeds,FALSE,5:30 pm,Norn Air",
        {"slots": slots},
    )
    assert frame(tracker, "Switch to the Fjordliner") == {
        "origin": ("Oslo",),
        "destination": ("Leeds",),
        "wifi": ("no",),
        "leaves": ("17:30",),
        "airline": ("Norn Air",),
    }


def test_the_heavier_of_two_targets_is_implied_and_a_light_one_is_not():
    edges = "source,relation,target,weight\nPlimbo,is,red,40\nPlimbo,is,black,30\nPlimbo,near,garden,0.2"
    assert frame(tracker_with(edges), "A Plimbo") == {"colour": ("red",)}


def test_a_row_of_a_knowledge_table_implies_its_columns_unless_the_ontology_says_not():
    places = [{"type": "knowledge", "source": "RESTAURANT", "slot": "NAME"}]
    ontology = {
        "tagsets": {"FOOD": {"CUISINE": ["Thai"], "PLACE": places}},
        "knowledge": {"RESTAURANT": [{"NAME": "Golden Mile", "CUISINE": ["Thai"]}]},
    }
    place = {"PLACE": ("Golden Mile",)}
    assert frame(tracker_with((), ontology), "Golden Mile") == place | {"CUISINE": ("Thai",)}
    assert frame(tracker_with((), ontology), "Thai") == {"CUISINE": ("Thai",)}
    assert frame(tracker_with((), ontology | {"rows_imply": False}), "Golden Mile") == place


def test_the_starter_graph_and_wozs_aliases_come_only_with_an_ontology_that_has_them():
    slots = {"food": ["japanese", "korean"], "area": ["centre", "north"]}
    stored = {"tagsets": {"GOAL": slots}, "knowledge": {}, "several_values": [], "both_speakers": False}
    food, area = {"food": ("japanese",)}, {"area": ("centre",)}
    for ontology, expected in [
        ({"informable": slots}, {}),
        ({"tagsets": {"GOAL": slots}}, {}),
        ({"slots": slots, "starter": True}, food),
        ({"slots": slots, "aliases_from": ["woz-aliases"]}, area),
        ({"tagsets": {"GOAL": slots}, "pilot_tagsets": {}}, food),  # DSTC4's own
        (stored, food | area),  # as models, runs and dialogs of format 1 hold it
    ]:
        for form in (ontology, ontology_document(load_ontology(ontology))):
            assert frame(tracker_with((), form), "Sushi downtown") == expected
    assert frame(tracker_with(load_graph("woz-aliases"), {"slots": slots}), "Sushi downtown") == area
    with pytest.raises(
        InputError, match=r'"aliases_from": there is no list "woz"\. Choose from: woz-aliases'
    ):
        load_ontology({"slots": slots, "aliases_from": ["woz"]})


def test_the_users_fact_overrules_the_starter_graph():
    ontology = {"slots": {"food": ["japanese", "korean"]}, "starter": True}
    assert frame(tracker_with((), ontology), "Sushi") == {"food": ("japanese",)}
    assert frame(tracker_with("name,food\nsushi,korean", ontology), "Sushi") == {"food": ("korean",)}
    singapore = tracker_with("name,cuisine\nZorvex,Thai", default_ontology())
    assert frame(singapore, "I want to eat at Zorvex") == {"CUISINE": ("Thai cuisine",)}


def test_wikidatas_items_join_the_graph_by_name(tmp_path):
    knowledge, (dish, food) = knowledge_of_dishes(tmp_path), next(iter(UNSEEN.items()))
    ontology = {"slots": {"region": ["tropics", "tundra"]}, "starter": False}
    assert frame(tracker_with((), ontology), dish, knowledge=knowledge) == {}
    tracker = tracker_with([Fact(food, "lies in", "tropics")], ontology)
    assert frame(tracker, dish, knowledge=knowledge) == {"region": ("tropics",)}


def test_a_large_graph_implies_as_much_and_brings_a_turn_few_edges():
    facts = [Fact(f"item{n}", "kind", "kettle") for n in range(3000)] + [Fact("kettle", "in", "kitchen")]
    facts += [Fact("item7", f"column{n}", f"cell{n}") for n in range(60)]
    facts += [Fact("kettle", "lists", name) for name in ("Zorvex", *(f"item{n}" for n in range(3000)))]
    conversation = Conversation(tracker_with(facts))
    assert conversation.say("I want item7").frame == {"department": ("kitchen",)}
    assert len(conversation.graph.scores.graph.edges) <= MOST_EDGES + 1
