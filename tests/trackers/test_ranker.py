"""The ranker: its arithmetic against torch, what it understands, and whether its explanations are true."""

import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.errors import InputError
from kgdst.evaluation.evaluate import evaluate
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.trackers import build_tracker, train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import load_model, save_model
from kgdst.trackers.ranker.calibration import calibrate, fit_scaling
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.memory import Memory
from kgdst.trackers.ranker.network import Inputs, Pass, initial_weights
from kgdst.wikidata.knowledge import Knowledge

TAUGHT = ("thai", "indian", "chinese", "french", "korean")
UNTAUGHT = ("japanese", "italian", "mexican", "vietnamese")
AREAS, PEOPLE, TIMES = ("north", "south", "centre"), ("2", "3", "4", "5"), ("12:30", "17:00", "19:15")
SLOTS = {
    "food": (*TAUGHT, *UNTAUGHT, "dontcare"),
    "area": (*AREAS, "dontcare"),
    "people": PEOPLE,
    "time": TIMES,
}
ONTOLOGY = Ontology({"GOAL": SLOTS})


def booking(number):
    """Plain requests only: no dialog here negates, waives, accepts or implies anything."""
    draw, frame, turns, labels = random.Random(number), {}, [], []
    for slot, values, question, answers in draw.sample(
        [
            ("food", TAUGHT, "What food?", ("I want {} food", "A {} restaurant please")),
            ("area", AREAS, "What area?", ("In the {}", "The {} of town")),
            ("people", PEOPLE, "For how many?", ("For {} people", "We are {} people")),
            ("time", TIMES, "When?", ("At {}", "Book it at {} please")),
        ],
        3,
    ):
        value, other = draw.sample(values, 2)
        said, misheard = (draw.choice(answers).format(word) for word in (value, other))
        guesses = draw.choice([(), ((said, 0.6), (misheard, 0.4)), (("well", 0.55), (said, 0.45))])
        frame = frame | {slot: (value,)}
        turns += [Turn(question, "system"), Turn(guesses[0][0] if guesses else said, hypotheses=guesses)]
        labels += [None, Label(frame)]
    return Dialog(str(number), tuple(turns), tuple(label is not None for label in labels), tuple(labels))


CORPUS = Corpus("bookings", "table", ONTOLOGY, {"train": tuple(map(booking, range(150)))})


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return Knowledge(Settings(tmp_path_factory.mktemp("home"), offline=True))


@pytest.fixture(scope="module")
def ranker(knowledge):
    return train_tracker("ranker", CORPUS, knowledge)


@pytest.mark.parametrize(
    ("turns", "frame"),
    [
        (["I want Italian food"], {"food": "italian"}),
        (["I want vietnamse food"], {"food": "vietnamese"}),
        (["Where can I get sushi?"], {"food": "japanese"}),
        (["Thai food", "Not Thai, make it Indian"], {"food": "indian"}),
        (["Not Italian, let's have Korean"], {"food": "korean"}),
        (["Thai food in the north", "I don't want Thai"], {"area": "north"}),
        (["system: What area would you like?", "I don't care"], {"area": "dontcare"}),
        (["Thai food", "Any area is fine"], {"food": "thai", "area": "dontcare"}),
        (["Thai food", "system: There is no Thai. Would Korean do?", "Yes please"], {"food": "korean"}),
        (["Thai food", "system: There is no Thai. Would Korean do?", "No, thanks"], {"food": "thai"}),
        (["For four people", "Book it at 5 pm"], {"people": "4", "time": "17:00"}),
        (["Hello!", "Thank you, goodbye."], {}),
        (
            ["system: What area?", Turn("well", hypotheses=(("well", 0.55), ("in the south", 0.45)))],
            {"area": "south"},
        ),
    ],
)
def test_it_understands(turns, frame, ranker, knowledge):
    assert track_dialog(ranker, turns, knowledge)[-1].frame == {slot: (v,) for slot, v in frame.items()}


def test_a_slot_may_hold_several_values(knowledge):
    corpus = load_corpus("sample")
    ranker = train_tracker("ranker", corpus, knowledge, epochs=4)
    turns = [Turn(text, topic="FOOD") for text in ("I want to try laksa and satay.", "Not satay, actually.")]
    first, second = track_dialog(ranker, turns, knowledge)
    assert (set(first.frame["DISH"]), second.frame["DISH"]) == ({"Laksa", "Satay"}, ("Laksa",))


def confidence(ranker, knowledge, turns, belief, edits=None):
    state = track_dialog(ranker, turns, knowledge, Tuning(threshold=0), edits)[-1]
    return next((b.confidence for b in state.beliefs if (b.slot, b.value) == (belief.slot, belief.value)), 0)


def lowered(ranker, knowledge, turns):
    """For each explanation's words, and for its edges: whether removing them lowers the value."""
    for belief in track_dialog(ranker, turns, knowledge)[-1].beliefs:
        why, fewer = belief.evidence, list(turns)
        assert why.words in turns[why.turn].text
        fewer[why.turn] = replace(turns[why.turn], text=turns[why.turn].text.replace(why.words, ""))
        yield confidence(ranker, knowledge, fewer, belief) < belief.confidence
        if why.path:
            cut = Edits(cuts=frozenset(frozenset((hop.source, hop.target)) for hop in why.path))
            yield confidence(ranker, knowledge, turns, belief, cut) < belief.confidence


def test_removing_what_an_explanation_names_lowers_its_value(ranker, knowledge):
    dialogs = [
        ["Where can I get sushi?"],
        ["I'd like tacos", "system: What area?", "The north of town", "For three people"],
        ["Pizza in the centre", "Any area is fine"],
        ["Thai food", "system: There is no Thai. Would Korean do?", "Yes please"],
    ]
    results = [ok for lines in dialogs for ok in lowered(ranker, knowledge, list(map(Turn.parse, lines)))]
    assert len(results) >= 12 and all(results)


def test_track_prints_the_path(ranker, cli, tmp_path):
    save_model(ranker, tmp_path / "model")
    printed = cli("track", "--model", tmp_path / "model", stdin="Where can I get sushi?").out
    assert '"frame": {"food": ["japanese"]}' in printed and "sushi -(" in printed


def test_with_the_graph_off_a_dish_implies_nothing(ranker, knowledge):
    states = track_dialog(ranker, ["Sushi in the north"], knowledge, edits=Edits(graph=False))
    assert states[-1].frame == {"area": ("north",)}


def test_the_backward_pass_agrees_with_autograd():
    import torch

    draw = np.random.default_rng(0)
    lanes, size, width = 3, 20, 8
    weights = initial_weights(5, 2, width, draw)
    worded, standing, gradient = (draw.normal(size=s) for s in ((9, width), (7, width), (size, 2)))
    lane, turn, state = draw.integers(lanes, size=size), np.arange(lanes), draw.random((lanes, 4))
    inputs = Inputs(
        lane, None, None, turn, state, draw.integers(9, size=(2, size)), draw.integers(7, size=(5, size))
    )
    forward = Pass(weights, inputs, worded, standing)
    dense, *bags = forward.backward(gradient)

    arrays = weights | {"worded": worded, "standing": standing}
    w = SimpleNamespace(**{name: torch.tensor(a).double().requires_grad_() for name, a in arrays.items()})
    context, own = w.worded[torch.tensor(inputs.worded)]
    hears, reads, *rest = w.standing[torch.tensor(inputs.standing)]
    x = (w.worded[turn] + torch.tensor(state) @ w.state)[lane] * (1 + hears + own)
    x = x + context * (1 + reads) + own + sum(rest)
    scores = (x @ w.hidden).relu() @ w.output + x @ w.shortcut + w.bias
    scores.backward(torch.tensor(gradient))
    assert forward.scores == pytest.approx(scores.detach().numpy())
    for name, slope in (dense | dict(zip(("worded", "standing"), bags, strict=True))).items():
        assert slope == pytest.approx(getattr(w, name).grad.numpy()), name


@pytest.mark.parametrize("several_values", [False, True])
def test_the_state_stays_a_probability_and_the_gradient_is_that_of_the_loss(several_values):
    inventory, draw = (
        Inventory(replace(ONTOLOGY, several=frozenset(ONTOLOGY.slots if several_values else ()))),
        np.random.default_rng(1),
    )
    memory, gold = Memory(inventory, lanes=2), [[0, 11], []]
    for _ in range(10):
        lane, pair = draw.integers(2, size=12), draw.integers(len(inventory.values), size=12)
        scores = draw.normal(size=(12, 2))
        choice = memory.choose(lane, pair, scores)
        nudge = draw.normal(size=scores.shape) * 1e-2
        above, below = (memory.loss(memory.choose(lane, pair, scores + n), gold)[0] for n in (nudge, -nudge))
        assert (memory.loss(choice, gold)[1] * nudge).sum() == pytest.approx((above - below) / 2, abs=2e-5)
        memory.update(choice)
        sums = [np.bincount(inventory.group_of, belief) for belief in memory.belief]
        assert memory.belief.min() >= 0 and np.max(sums) <= 1 + 1e-6


def test_calibration_undoes_overconfidence():
    draw = np.random.default_rng(0)
    truth = draw.uniform(0.05, 0.95, 20_000)
    stated = calibrate(truth, (2.0, 1.0))
    scaling = fit_scaling(stated, draw.random(len(truth)) < truth)
    assert calibrate(stated, scaling) == pytest.approx(truth, abs=0.02)


def test_parts_that_do_not_fit_are_caught_when_opened(ranker, tmp_path):
    config, arrays = ranker.dump()
    for changed_config, changed_arrays in [
        ({}, {"features": arrays["features"][:, 1:]}),
        ({"phrases": {"x": [10_000]}}, {}),
        ({"carries": [[0, 99]]}, {}),
        ({"scaling": ["steep"]}, {}),
        ({"threshold": 7}, {}),
    ]:
        parts = config | changed_config, arrays | changed_arrays
        save_model(SimpleNamespace(name="ranker", ontology=ONTOLOGY, dump=lambda p=parts: p), tmp_path / "m")
        with pytest.raises(InputError, match="this model file is damaged"):
            load_model(tmp_path / "m")


@pytest.mark.realdata
def test_on_woz_it_is_right_and_its_explanations_are_true(shared, online):
    corpus, knowledge = load_corpus(shared / "data" / "woz"), Knowledge.from_env(strict=True)
    ranker = train_tracker("ranker", corpus, knowledge)
    assert evaluate(ranker, corpus, "test", knowledge).scores.schedule1.accuracy >= 0.885
    rows = [
        line.split("\t") for line in (shared / "data/probes/dishes.tsv").read_text("utf-8").splitlines()[1:]
    ]
    right = [track_dialog(ranker, [text], knowledge)[0].frame.get("food") == (food,) for text, food in rows]
    assert np.mean(right) >= 0.8
    dialogs = [*([Turn(text)] for text, _ in rows), *(d.turns[:1] for d in corpus.split("dev"))]
    results = [ok for turns in dialogs for ok in lowered(ranker, knowledge, turns)]
    print(sum(results), "of", len(results), "removals lowered the value")
    assert len(results) > 600 and np.mean(results) >= 0.99


@pytest.mark.realdata
def test_it_learns_on_the_real_dstc4_ontology(shared, knowledge):
    corpus = load_corpus(shared / "data" / "dstc4-format")
    ranker = train_tracker("ranker", corpus, knowledge)
    assert len(ranker.inventory.values) > 5000
    ours, fuzzy = (
        evaluate(t, corpus, "test", knowledge).scores
        for t in (ranker, build_tracker("fuzzy", corpus.ontology))
    )
    assert ours.schedule2.f1 > fuzzy.schedule2.f1
