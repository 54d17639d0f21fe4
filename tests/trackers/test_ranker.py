"""The ranker: what it understands, what it reads off the graph, and whether its explanations are true."""

import random
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kgdst.corpora import load_corpus
from kgdst.dialog import Corpus, Dialog, Label, Turn
from kgdst.errors import InputError
from kgdst.evaluation.evaluate import evaluate
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Edits, Tuning
from kgdst.ontology import Ontology
from kgdst.settings import Settings
from kgdst.trackers import build_tracker, train_tracker
from kgdst.trackers.candidates import cached_candidates
from kgdst.trackers.conversation import Conversation, track_dialog
from kgdst.trackers.model_file import load_model, save_model
from kgdst.trackers.ranker import batching
from kgdst.trackers.ranker.augmentation import TEMPLATES
from kgdst.trackers.ranker.calibration import calibrate, fit_scaling
from kgdst.trackers.ranker.features import Featuriser, proposal_bag
from kgdst.trackers.ranker.inventory import Inventory
from kgdst.trackers.ranker.migration import rename_features
from kgdst.trackers.ranker.state import BeliefState
from kgdst.trackers.ranker.utterance import Utterance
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
ONTOLOGY = Ontology({"GOAL": SLOTS}, starter=True)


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


# No line here is in the words of the corpus or of the templates that training adds to it.
UNDERSTOOD = [
    (["Could we eat something Italian tonight?"], {"food": "italian"}),
    (["Maybe some vietnamse cooking"], {"food": "vietnamese"}),
    (["My wife is craving sushi"], {"food": "japanese"}),
    (["Find us a Thai place", "Hmm, scrap Thai and get us Indian"], {"food": "indian"}),
    (["We can't eat Italian, so Korean it is"], {"food": "korean"}),
    (["Something Thai up north", "My son won't eat Thai after all"], {"area": "north"}),
    (["system: Tell me the area you prefer.", "Oh, we really do not mind"], {"area": "dontcare"}),
    (["Find us a Thai place", "We are not fussy about the area"], {"food": "thai", "area": "dontcare"}),
    (["Find us a Thai place", "system: All full. Could Korean work?", "Yes, go ahead"], {"food": "korean"}),
    (["Find us a Thai place", "system: All full. Could Korean work?", "No, keep looking"], {"food": "thai"}),
    (["There will be four people", "Reserve a table at 5 pm"], {"people": "4", "time": "17:00"}),
    (["Hi there!", "Cheers, see you later."], {}),
    (
        [
            "system: Which end of town?",
            Turn("down mouth", hypotheses=(("down mouth", 0.55), ("down south", 0.45))),
        ],
        {"area": "south"},
    ),
]


@pytest.mark.parametrize(("turns", "frame"), UNDERSTOOD)
def test_it_understands(turns, frame, ranker, knowledge):
    assert track_dialog(ranker, turns, knowledge)[-1].frame == {slot: (v,) for slot, v in frame.items()}


def test_what_it_understands_was_not_in_its_training():
    def plain(text):
        return " ".join(re.findall(r"[\w'{}]+", text.lower()))

    templates = [plain(text) for move in TEMPLATES["moves"].values() for text in move]
    patterns = [re.sub(r"{\w+}", r"\\w+", text) for text in templates]
    patterns += {plain(turn.text) for dialog in CORPUS.split("train") for turn in dialog.turns}
    turns = [Turn.parse(t) if isinstance(t, str) else t for turns, _ in UNDERSTOOD for t in turns]
    assert [turn for turn in turns if re.fullmatch("|".join(patterns), plain(turn.text))] == []


def test_it_uses_the_scores_that_the_page_draws(ranker, knowledge, monkeypatch):
    """What reaches the network is Equation 4 on the conversation's own graph, by a dense solve."""
    used = []
    monkeypatch.setattr(batching, "proposal_bag", lambda p: used.append(p) or proposal_bag(p))
    conversation = Conversation(ranker, knowledge, Tuning(smoothing=2))
    for line in ("Somewhere near a museum", "My wife is craving sushi"):
        conversation.say(line)
    (found,) = (p.mention.candidate for p in used if p.mention and p.mention.key == "japanese")
    graph, weights = conversation.graph.scores.graph, conversation.graph.scores.adjacency.toarray()
    system = np.eye(len(graph)) + 2 * (np.diag(weights.sum(axis=1)) - weights)
    word, value = graph.index[found.mention.node], graph.index[found.path[-1].target]
    f = np.linalg.solve(system, np.eye(len(graph))[word])
    assert found.score == pytest.approx((f[value] * system[value, value] / (2 * f[word])) ** 0.25)


def test_its_confidence_follows_the_sliders(ranker, knowledge):
    def sure(*later, **tuning):
        state = track_dialog(ranker, ["My wife is craving sushi", *later], knowledge, Tuning(**tuning))[-1]
        return sum(belief.confidence for belief in state.beliefs)

    assert 0 == sure(smoothing=0) <= sure(smoothing=0.1) < sure(smoothing=1) - 0.01
    assert sure(smoothing=8) != sure(smoothing=1)
    assert sure("Hmm", discount=0.5) < sure("Hmm") - 0.05


@pytest.mark.parametrize("name", ["ranker", "zero-shot"])
def test_only_the_slots_that_hold_several_values_add_them_up(name, knowledge):
    ontology = replace(ONTOLOGY, several=frozenset({"food"}))
    tracker = (
        train_tracker(name, replace(CORPUS, ontology=ontology), knowledge, epochs=4)
        if name == "ranker"
        else build_tracker(name, ontology)
    )
    turns = ["I want Thai food", "In the north", "And Indian", "In the south"]
    frame = track_dialog(tracker, turns, knowledge)[-1].frame
    assert (set(frame["food"]), frame["area"]) == ({"thai", "indian"}, ("south",))


def test_other_hypotheses_are_not_sent_to_wikidata(ranker, service):
    turn = Turn("a glimlet", hypotheses=(("a glimlet", 0.6), ("a thimble", 0.4)))
    track_dialog(ranker, [turn], Knowledge.from_env())
    assert "glimlet" in str(service.queries) and "thimble" not in str(service.queries)


def test_a_part_of_another_value_s_name_does_not_outrank_what_a_word_implies(knowledge):
    ontology, text = load_corpus("sample").ontology, "boutiques"
    linker, inventory = Linker(knowledge, ontology), Inventory(ontology)
    reading = linker.read(text)
    found = cached_candidates(reading, linker, ontology)
    assert found[0].path[0].relation == "short for"
    said = Utterance(text, reading.tokens, found, linker.base, inventory, "SHOPPING")
    _, proposals = Featuriser(inventory, {}, linker.base, "SHOPPING").step(Turn(text), 0, [said])
    assert any(
        "via subclass of" in p.features for p in proposals if inventory.values[p.pair] == "Fashion shop"
    )


def test_a_label_counts_however_it_is_spelled():
    inventory = Inventory(Ontology({"GOAL": {"type": ("hotel", "bed and breakfast")}}))
    assert inventory.pairs("GOAL", {"type": ("Bed & Breakfast",)}) == [1]


def test_a_first_format_s_features_take_their_new_names():
    inventory = Inventory(Ontology({"GOAL": {"type": ("Guest houses", "hotel")}}))
    renamed = {
        "value type guesthous": "value type guest houses",
        "past words a guest house = type guesthous": "past words a guest house = type guest houses",
        "hotel against guesthous": "hotel against guest houses",
        "said qualifier age 2": "said domain age 2",
        "weaker than 0.25": "score under 0.32",
        "now guesthous": "now guesthous",
        "now the qualifier": "now the qualifier",
    }
    assert rename_features(renamed, inventory) == list(renamed.values())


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


def test_a_word_that_is_cut_off_from_a_value_does_not_come_back_through_a_synonym(ranker, knowledge):
    (belief,) = track_dialog(ranker, ["I want Thai"], knowledge)[0].beliefs
    cut = Edits(cuts=frozenset({frozenset(("word:thai", belief.evidence.path[-1].target))}))
    assert confidence(ranker, knowledge, ["I want Thai"], belief, cut) == 0


def test_track_prints_the_path(ranker, cli, tmp_path):
    save_model(ranker, tmp_path / "model")
    printed = cli("track", "--model", tmp_path / "model", stdin="Where can I get sushi?").out
    assert '"frame": {"food": ["japanese"]}' in printed and "sushi -(" in printed


def test_with_the_graph_off_a_dish_implies_nothing(ranker, knowledge):
    states = track_dialog(ranker, ["Sushi in the north"], knowledge, edits=Edits(graph=False))
    assert states[-1].frame == {"area": ("north",)}


@pytest.mark.parametrize("several", [(), ("food",), ONTOLOGY.slots])
def test_the_state_stays_a_probability_and_the_loss_is_that_of_the_updated_state(several):
    inventory, draw = Inventory(replace(ONTOLOGY, several=frozenset(several))), np.random.default_rng(1)
    state, gold = BeliefState(inventory, rows=3), [[0, 11], [], None]
    for _ in range(10):
        row, pair = draw.integers(3, size=12), draw.integers(len(inventory.values), size=12)
        odds = np.exp(draw.normal(size=(12, 2)), dtype=np.float32)
        loss = state.loss(row, pair, torch.tensor(odds), gold)
        state.update(row, pair, odds)
        expected = 0
        for number, group in {*zip(row, inventory.group_of[pair], strict=True)}:
            held = state.belief[number, inventory.group_of == group].sum()
            assert state.belief.min() >= 0 and held <= 1 + 1e-6
            if gold[number] is not None:
                right = [state.belief[number, p] for p in gold[number] if inventory.group_of[p] == group]
                expected -= np.log((right[0] if right else 1 - held) + 1e-4)
        assert loss.item() == pytest.approx(expected, abs=0.01)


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
@pytest.mark.parametrize(
    ("built_in", "least"), [({}, 0.85), ({"starter": True, "aliases_from": ("woz-aliases",)}, 0.885)]
)
def test_on_woz_it_is_right_and_its_explanations_are_true(shared, online, built_in, least):
    corpus, knowledge = load_corpus(shared / "data" / "woz"), Knowledge.from_env(strict=True)
    corpus = replace(corpus, ontology=replace(corpus.ontology, **built_in))
    ranker = train_tracker("ranker", corpus, knowledge)
    assert evaluate(ranker, corpus, "test", knowledge).scores.schedule1.accuracy >= least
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
