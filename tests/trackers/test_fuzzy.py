import json
import random

import pytest

import kgdst
from kgdst.dialog import Turn
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.fuzzy import partial_ratio


def frames(ontology, turns):
    return [state.frame for state in track_dialog(build_tracker("fuzzy", ontology), turns)]


def test_the_official_rules():
    slots = {"PLACE": ("Sentosa", "Singapore", "Zoo"), "NEIGHBOURHOOD": ("Sentosa",)}
    ontology = Ontology({"ATTRACTION": slots}, several=frozenset(slots), both_speakers=True)
    turns = [
        "In Singapore, see the zoo",
        "guide: or Sentossa.",
        "And the Zoo?",
        Turn("Well, then", begins=True),
    ]
    assert frames(ontology, turns) == [
        {},
        {"NEIGHBOURHOOD": ("Sentosa",)},
        {"NEIGHBOURHOOD": ("Sentosa",), "PLACE": ("Zoo",)},
        {},
    ]


def test_a_goal_is_the_users_newest_best_match():
    ontology = Ontology({"GOAL": {"food": ("indian", "north indian", "thai"), "area": ("east", "west")}})
    turns = ["THAI, at least", "system: Indian in the east?", "No", "North Indian then, in the west"]
    assert frames(ontology, turns) == [{"food": ("thai",)}] * 3 + [
        {"food": ("north indian",), "area": ("west",)}
    ]


def test_a_belief_points_at_its_words():
    tracker = build_tracker("fuzzy", Ontology({"GOAL": {"food": ("gastropub",)}}))
    (belief,) = track_dialog(tracker, ["hello", "A gastro pub", "thanks"])[-1].beliefs
    assert (belief.evidence.turn, belief.evidence.words, belief.confidence) == (1, "gastro pub", 0.91)


@pytest.mark.parametrize("several", [frozenset(), frozenset({"x"})])
@pytest.mark.parametrize(
    "values",
    [("O+", "O-"), ("C", "C++", "C#"), ("5", "-5"), ("type AB+", "type AB-"), ("10000", "-10000")],
)
def test_signs_tell_values_apart(values, several):
    for value in values:
        turns = [Turn(text) for text in (value, f"It is {value}.", f"{value.lower()}, I think")]
        for turn in turns:
            assert frames(Ontology({"GOAL": {"x": values}}, several=several), [turn]) == [{"x": (value,)}]
        others = tuple(other for other in values if other != value)
        assert frames(Ontology({"GOAL": {"x": others}}, several=several), turns) == [{}] * 3


def test_a_hyphen_or_an_ampersand_is_no_sign():
    ontology = Ontology({"GOAL": {"x": ("thai", "bed and breakfast", "5 star")}})
    turns = ["thai- I mean", "a Bed & Breakfast", "a 5-star one"]
    assert [frame["x"] for frame in frames(ontology, turns)] == [(v,) for v in ontology.topics["GOAL"]["x"]]


@pytest.mark.parametrize("both_speakers", [False, True])
def test_values_add_up_only_in_a_slot_that_holds_several(both_speakers):
    slots = {"food": ("thai", "indian"), "extras": ("parking", "wifi")}
    ontology = Ontology({"GOAL": slots}, several=frozenset({"extras"}), both_speakers=both_speakers)
    assert frames(ontology, ["Thai, with wifi", "Indian, with parking"])[-1] == {
        "food": ("indian",),
        "extras": ("wifi", "parking"),
    }


@pytest.mark.parametrize("above", [50, 80, 99])
def test_the_quick_ratio_never_drops_an_official_match(above):
    draw = random.Random(above)

    def letters(count):
        return "".join(draw.choices("abcdefghé語", k=count))

    values = tuple({letters(draw.randrange(1, 30)) for _ in range(60)})
    tracker = build_tracker("fuzzy", Ontology({"T": {"x": values}}, {}, frozenset({"x"}), both_speakers=True))
    found = 0
    for _ in range(60):
        misspelt = (c if draw.random() < 0.85 else letters(draw.randrange(3)) for c in draw.choice(values))
        text = letters(draw.choice([0, 5, 40])) + "".join(misspelt) + letters(draw.choice([0, 5, 400]))
        looped = sorted(value for value in values if partial_ratio(value, text)[0] > above)
        assert [belief.value for belief in tracker.match(Turn(text, topic="T"), 0, "x", above)] == looped
        found += len(looped)
    assert found > 0


@pytest.mark.realdata
def test_it_gives_the_official_baselines_frames(shared):
    folder = shared / "data" / "dstc4-format"
    official = json.loads((folder / "expected" / "baseline.track.json").read_text())["sessions"]
    compared = [
        ({slot: list(values) for slot, values in frame.items()}, utterance["frame_label"])
        for dialog, session in zip(kgdst.evaluate(folder, "fuzzy").frames, official, strict=True)
        for frame, utterance in zip(dialog, session["utterances"], strict=True)
        if "frame_label" in utterance
    ]
    assert len(compared) == 173
    assert [ours for ours, _ in compared] == [theirs for _, theirs in compared]
