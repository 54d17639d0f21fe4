"""SGD's and MultiWOZ's own scores, word overlap, and the values that are out of a tracker's reach."""

import json
import random
from dataclasses import dataclass, field, replace

import corpus_files as made
import pytest

import kgdst
from kgdst.corpora import corpus_folder
from kgdst.dialog import Dialog, Label, Turn
from kgdst.evaluation.metrics import score
from kgdst.evaluation.multiwoz import DOMAINS, FiveDomains
from kgdst.evaluation.overlap import overlap_scores
from kgdst.evaluation.provenance import is_open
from kgdst.evaluation.reach import OutOfReach, out_of_reach
from kgdst.evaluation.sgd import likeness
from kgdst.ontology import Ontology
from kgdst.trackers.base import Belief


@dataclass
class Scripted:
    """Gives each user turn the frame that is filed under its text."""

    ontology: Ontology
    frames: dict = field(default_factory=dict)
    name, preset, threshold = "scripted", None, 0.5

    def start(self, graph, threshold):
        return self

    def step(self, turn, index):
        return tuple(Belief(slot, value, 1) for slot, value in self.frames.get(turn.text, {}).items())


NEAR_MISSES = {
    "I need a bed. ": {"Boats_2-seats": "1"},  # of a service that this turn has no frame for
    "The rose and crown, with my dog.": {"Inns_1-name": "Rose & Crown", "Inns_1-pets": "True"},
    "And a ferry at six in the evening.": {"Inns_1-name": "ROSE AND CROWN", "Boats_2-leaves": "evening six"},
    "For 2.": {"Boats_2-leaves": "6:30 pm", "Boats_2-seats": "2"},
    "The Café Royal.": {"Inns_1-name": "Cafe Royal", "Inns_1-pets": "False"},
}


@pytest.fixture
def sgd(tmp_path):
    return kgdst.load_corpus(made.write(tmp_path / "sgd", made.sgd()))


def test_sgd_scores_are_the_official_scorers(sgd):
    """The figures are what schema_guided_dst's evaluate.py gives for the same frames."""
    found = kgdst.evaluate(sgd, Scripted(sgd.ontology, NEAR_MISSES), "dev").sgd
    assert {name: (part.joint, part.average, part.frames) for name, part in found.parts().items()} == {
        "all": pytest.approx((0.55333333, 0.798, 6)),
        "seen": pytest.approx((0.4575, 0.78833333, 4)),
        "unseen": pytest.approx((0.745, 0.8125, 2)),
    }
    assert found.services == {"Boats_2": found.unseen, "Inns_1": found.seen}


@pytest.mark.parametrize(
    ("gold", "predicted", "official"),
    [
        ("San Jose", "jose, SAN", 1.0),
        ("Café Royal", "Cafe Royal", 0.95),
        ("Tōkyō Inn", "Tokyo Inn", 0.78),
        ("a_b", "a b", 0.67),
        ("?", "!", 1.0),
        ("noon", "?", 0.0),
        ("half past 4 in the evening", "quarter to 5 in the afternoon", 0.51),
        ("next Monday", "March 4th", 0.2),
    ],
)
def test_part_marks_are_the_official_scorers(gold, predicted, official):
    assert likeness(gold, predicted) == official


def test_a_given_ontology_does_not_change_how_sgd_is_scored(sgd, tmp_path):
    own = kgdst.load_ontology({"slots": {"Boats_2-seats": {"type": "text"}}})
    corpus = kgdst.load_corpus(tmp_path / "sgd", ontology=own)
    frames = {"For 2.": {"Boats_2-leaves": "6 pm", "Boats_2-seats": "2 seats"}}
    assert kgdst.evaluate(corpus, Scripted(own, frames), "dev").sgd.unseen.joint == 0


def test_predictions_in_sgds_format(sgd, tmp_path):
    kgdst.evaluate(sgd, Scripted(sgd.ontology, NEAR_MISSES), "dev").write_predictions(tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())

    def outline(dialogs):
        return [
            (d["dialogue_id"], d["services"], [(turn["speaker"], turn["utterance"]) for turn in d["turns"]])
            for d in dialogs
        ]

    assert outline(written) == outline(made.sgd()["dev/dialogues_001.json"])
    untracked = {"active_intent": "NONE", "requested_slots": []}
    assert written[0]["turns"][4]["frames"] == [
        {"service": "Inns_1", "state": untracked | {"slot_values": {"name": ["ROSE AND CROWN"]}}},
        {"service": "Boats_2", "state": untracked | {"slot_values": {"leaves": ["evening six"]}}},
    ]


def test_the_command_reports_sgd_and_guards_its_output(cli, sgd, tmp_path):
    command = ("evaluate", tmp_path / "sgd", "--tracker", "fuzzy", "--split", "dev")
    result, out = kgdst.evaluate(sgd, "fuzzy", "dev"), tmp_path / "out/dev.json"
    found = json.loads(cli(*command, "--json", "--predictions", out).out)
    assert (found["sgd"]["seen"]["joint"], found["multiwoz"]) == (result.sgd.seen.joint, None)
    assert found["overlap"]["f1"] == result.overlap.f1
    assert found["out_of_reach"] == {
        "values": 3,
        "gold_values": 10,
        "slots": {"Boats_2-leaves": 2, "Inns_1-name": 1},
    }
    text = cli(*command, "--by-slot", "--predictions", out).out
    assert f"{result.sgd.seen.joint:.3f}     {result.sgd.seen.average:.3f}         4  seen\n" in text
    assert "2  Boats_2\n" in text and "could never give: 3 of 10 (30.0%). Most: Boats_2-leaves 2" in text

    gold = made.write(tmp_path / "copy", made.sgd()) / "dev/dialogues_001.json"
    assert "is not a file of kgdst's predictions, so it was kept" in cli(*command, "--predictions", gold).err
    assert (
        "named for both" in cli(*command, "--predictions", tmp_path / "x", "--trackfile", tmp_path / "x").err
    )
    assert "neither MultiWOZ" in cli("evaluate", "sample", *command[2:], "--predictions", out).err


def test_multiwozs_figure_is_over_five_domains(tmp_path):
    """schema_guided_dst's evaluate.py, across turns and with no fuzzy match, also gives 0.5."""
    turns = {  # the gold, then the prediction
        "case": ({"hotel-name": ["The Swan"]}, {"hotel-name": "the swan"}),
        "spelling": ({"taxi-name": ["5 pm", "17:00"]}, {"taxi-name": "17:00"}),
        "sixth": ({"hospital-name": ["a"]}, {"bus-name": "b"}),
        "dontcare": ({"hotel-name": ["dontcare"]}, {}),
        "part": ({"hotel-name": ["swan inn"]}, {"hotel-name": "swan"}),
        "extra": ({}, {"attraction-name": "zoo", "train-name": "dontcare"}),
    }
    services = (*DOMAINS, "hospital", "bus")

    def user(text, gold):
        states = {name: {s: v for s, v in gold.items() if s.startswith(name)} for name in services}
        frames = [{"service": name, "state": {"slot_values": values}} for name, values in states.items()]
        return {"speaker": "USER", "utterance": text, "frames": frames}

    files = {
        "schema.json": [{"service_name": name, "slots": [{"name": f"{name}-name"}]} for name in services],
        "dev/dialogues_001.json": [
            {"dialogue_id": "MUL1.json", "turns": [user(text, gold) for text, (gold, _) in turns.items()]}
        ],
    }
    corpus = kgdst.load_corpus(made.write(tmp_path / "c", files))
    result = kgdst.evaluate(corpus, Scripted(corpus.ontology, {t: p for t, (_, p) in turns.items()}), "dev")
    assert (result.multiwoz, result.sgd) == (FiveDomains(0.5, 6), None)
    for _ in range(2):  # it may replace its own file
        result.write_predictions(tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["mul1"][-1] == {"response": "", "state": {"attraction": {"name": "zoo"}}}


def test_a_corpus_that_only_borrows_multiwozs_format_has_no_such_figure(tmp_path):
    assert kgdst.evaluate(made.write(tmp_path, made.multiwoz()), "fuzzy", "dev").multiwoz is None


OPEN = kgdst.load_ontology({"slots": {"when": {"type": "text"}, "cabin": ["economy", "premium economy"]}})


def labelled(*labels, texts=None):
    turns = tuple(Turn.parse(text) for text in texts or [""] * len(labels))
    return Dialog("1", turns, tuple(map(bool, labels)), labels)


@pytest.mark.parametrize(
    ("slot", "gold", "predicted", "f1"),
    [
        ("when", ["next Friday"], ["friday"], 1),
        ("when", ["Friday"], ["on Friday, please"], 1),
        ("when", ["next Friday"], ["last Friday"], 0),
        ("when", ["7:30"], ["30"], 0),
        ("when", ["Friday"], ["?"], 0),
        ("when", ["next Friday"], ["next", "Friday"], 2 / 3),
        ("when", ["May 1", "May 2"], ["May", "May 1"], 1),
        ("cabin", ["premium economy"], ["economy"], 0),
    ],
)
def test_a_free_value_may_hold_the_golds_words_or_the_reverse(slot, gold, predicted, f1):
    dialogs = [labelled(Label({slot: tuple(gold)}))]
    assert overlap_scores(dialogs, [[{slot: tuple(predicted)}]], OPEN).f1 == f1


def test_overlap_never_scores_below_exact_match():
    draw = random.Random(0)

    def frame():
        values = (" ".join(draw.sample("abcd", draw.randint(1, 2))) for _ in range(draw.randint(1, 3)))
        return {"when": tuple(dict.fromkeys(values))}

    for _ in range(300):
        dialogs, predictions = [labelled(Label(frame(), draw.random() < 0.5))], [[frame()]]
        assert (
            overlap_scores(dialogs, predictions, OPEN).recall >= score(dialogs, predictions).schedule1.recall
        )


def test_without_can_give_only_listed_values_and_dontcare_are_in_reach():
    labels = (
        Label({"cabin": ("first", "economy"), "when": ("dontcare",)}, alternatives=True),
        Label({"cabin": ("first", "economy"), "when": ("Friday",), "meal": ("dontcare",)}),
    )
    found = out_of_reach(Scripted(OPEN), [labelled(*labels)])
    assert found == OutOfReach(3, 6, {"cabin": 1, "when": 1, "meal": 1})


def test_can_give_is_asked_once_a_dialog_and_never_sees_later_turns():
    asked = []

    class Copying(Scripted):
        def can_give(self, slot, value, texts):
            asked.append((value, texts))
            return any(value in text for text in texts)

    first, later = Label({"when": ("Friday",)}), Label({"when": ("Friday", "noon")})
    dialog = labelled(first, None, later, later, texts=["Friday", "system: Midday?", "Yes", "At noon"])
    found = out_of_reach(Copying(OPEN), [dialog, replace(dialog, id="2")])
    assert found == OutOfReach(4, 10, {"when": 4})
    assert asked == 2 * [
        ("Friday", ("user: Friday",)),
        ("noon", ("user: Friday", "system: Midday?", "user: Yes")),
    ]


def test_only_the_download_of_a_corpus_in_sgds_layout_is_taken_for_public(sgd):
    made.write(corpus_folder("sgd"), made.sgd())
    assert (is_open(sgd), is_open(kgdst.load_corpus("sgd"))) == (False, True)
