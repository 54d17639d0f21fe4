import json
import random

import pytest

from kgdst.dialog import Turn
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.fuzzy_match import Matcher, partial_ratio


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


@pytest.mark.parametrize("above", [0, 50, 70, 80, 85, 99, 100])
def test_the_sieve_never_drops_a_match(above):
    draw = random.Random(above)

    def letters(count):
        return "".join(draw.choices("abcdefg hé語", k=count))

    values = [letters(draw.choice([*range(1, 30), 300])) for _ in range(100)]
    matcher, found = Matcher(values), 0
    for _ in range(100):
        misspelt = "".join(
            c if draw.random() < 0.85 else letters(draw.randrange(3)) for c in draw.choice(values)
        )
        text = letters(draw.choice([0, 5, 40])) + misspelt + letters(draw.choice([0, 5, 400]))
        looped = {value for value in values if partial_ratio(value, text).ratio > above}
        assert set(matcher.search(text, above)) == looped
        found += len(looped)
    assert (found > 0) == (above < 100)


@pytest.mark.realdata
def test_it_gives_the_official_baselines_frames(cli, shared, tmp_path):
    folder, track = shared / "data" / "dstc4-format", tmp_path / "track.json"
    cli("evaluate", folder, "--tracker", "fuzzy", "--split", "test", "--trackfile", track)
    official = json.loads((folder / "expected" / "baseline.track.json").read_text())
    assert json.loads(track.read_text())["sessions"] == official["sessions"]
