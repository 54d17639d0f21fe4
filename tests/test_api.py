"""Every call of the library takes an ontology and a graph in each of their forms."""

import corpus_files as made
import pytest

import kgdst
from kgdst.ontology import Fact

pytestmark = pytest.mark.filterwarnings("ignore::kgdst.errors.UnresolvedWarning")  # of made-up names

SHOP = {"slots": {"department": ["kitchen", "garden"]}}
TRIPLES = [("Zorvex", "department", "kitchen"), ("Quillet", "department", "garden")]
KITCHEN = {"department": ("kitchen",)}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{split}{i},user,I want the {thing},department={department},{split}"
        for split in ("train", "dev", "test")
        for i, (thing, _, department) in enumerate(TRIPLES * 3)
    ]
    files = {
        "shop.yaml": "slots:\n  department: [kitchen, garden]",
        "things.csv": "\n".join(["source,relation,target", *map(",".join, TRIPLES)]),
        "talk.csv": "\n".join(["dialog,speaker,text,state,split", *rows]),
    }
    return made.write(tmp_path, files)


@pytest.mark.parametrize("ontology", [SHOP, "shop.yaml"])
@pytest.mark.parametrize("graph", ["things.csv", TRIPLES])
def test_an_ontology_and_a_graph_in_any_form(ontology, graph, shop):
    both = {"ontology": ontology, "graph": graph}
    assert kgdst.track("A Zorvex", **both)[0].frame == KITCHEN
    assert kgdst.track("A Zorvex", kgdst.open_tracker(**both))[0].frame == KITCHEN
    assert kgdst.track("A Zorvex", kgdst.open_tracker(ontology=ontology), graph=graph)[0].frame == KITCHEN
    assert kgdst.evaluate("talk.csv", "zero-shot", **both).scores.schedule1.accuracy == 1
    assert kgdst.load_corpus("talk.csv", ontology=ontology).ontology.slots == ("department",)
    scores = kgdst.propagate("A Zorvex", **both)
    assert {node.label for node, f in zip(scores.graph.nodes, scores.f, strict=True) if f} >= {"kitchen"}


def test_a_tracker_is_given_by_name(shop):
    assert kgdst.track("For the kitchen", "fuzzy", ontology=SHOP)[0].frame == KITCHEN


def test_false_switches_every_graph_off(shop):
    tracker = kgdst.open_tracker(ontology=SHOP, graph=TRIPLES)
    assert kgdst.track("A Zorvex", tracker, graph=False)[0].frame == {}
    assert kgdst.evaluate("talk.csv", tracker, graph=False).scores.schedule1.accuracy == 0
    assert len(kgdst.propagate("sushi", graph=False).graph.nodes) < len(kgdst.propagate("sushi").graph.nodes)


def test_a_graph_with_no_ontology_stands_alone():
    scores = kgdst.propagate("An a", graph=[("a", "", "b")])
    assert [node.label for node in scores.graph.nodes] == ["a", "b"]
    assert list(scores.f) == pytest.approx([2 / 3, 1 / 3])  # (I + L) f = (1, 0), solved by hand


def test_a_model_carries_its_ontology_and_its_graph(shop):
    described = {
        "slots": {"department": {"values": ["kitchen", "garden"], "description": "Where it is used"}}
    }
    model = kgdst.train("talk.csv", "bow", ontology=described, graph="things.csv", epochs=1)
    kgdst.save_model(model, "shop.kgdst")
    ontology = kgdst.open_tracker("shop.kgdst").ontology
    assert ontology.spec("department").description == "Where it is used"
    assert ontology.facts == tuple(Fact(*triple) for triple in TRIPLES)
    assert not kgdst.train("talk.csv", "bow", graph=False, epochs=1).graph


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kgdst.track("Hi", SHOP), "as ontology="),
        (lambda: kgdst.track("Hi", ontology={}), "not an ontology"),
        (lambda: kgdst.track("Hi", ontology={"slots": {"x": {"type": "nmber"}}}), 'slot x, "type"'),
        (lambda: kgdst.track("Hi", kgdst.open_tracker(), ontology=SHOP), "holds its own ontology"),
        (lambda: kgdst.track("Hi", graph=[("a", "b")]), "triples"),
        (lambda: kgdst.track("Hi", graph=[("a", "is", "b", -1)]), "weight"),
        (lambda: kgdst.train(kgdst.load_corpus("sample"), ontology=SHOP), "to load_corpus"),
    ],
)
def test_a_misplaced_argument_is_explained(call, message):
    with pytest.raises(kgdst.InputError, match=message):
        call()
