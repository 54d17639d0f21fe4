import json
import random
from dataclasses import astuple

import corpus_files as made
import pytest

from kgdst.corpora import load_corpus
from kgdst.dialog import Dialog, Label, Turn
from kgdst.errors import InputError
from kgdst.evaluation.dstc4_files import Track, format_track, official_csv, parse_track
from kgdst.evaluation.evaluate import evaluate
from kgdst.evaluation.metrics import Scorer, score
from kgdst.metrics import Metrics
from kgdst.ontology import Ontology
from kgdst.trackers import build_tracker
from kgdst.wikidata.knowledge import Knowledge


def dialog(*labels, begins=(), name="1"):
    turns = tuple(Turn("", topic="T", begins=index in begins) for index in range(len(labels)))
    return Dialog(name, turns, tuple(label is not None for label in labels), labels)


def test_a_worked_example():
    gold = Label({"a": ("x", "y"), "b": ("z",)})
    dialogs = [dialog(gold, gold, None, Label({}), None, begins={3})]
    frames = [[{"a": ("x", "w")}, {"b": ("z",), "a": ("y", "x")}, {"a": ("unscored",)}, {"b": ("z",)}, {}]]
    scores = score(dialogs, frames)
    assert scores.schedule1 == Metrics(1 / 3, 4 / 6, 4 / 6, 8 / 12, 3)
    assert scores.schedule2 == Metrics(1 / 2, 3 / 4, 1, 6 / 7, 2)
    parts = Scorer(dialogs).breakdown(frames)
    assert list(parts) == [("T", "a"), ("T", "b"), ("T", "all")]
    assert parts["T", "b"].schedule1 == Metrics(1 / 3, 1 / 2, 1 / 2, 1 / 2, 3)
    assert parts["T", "all"] == scores


def test_any_one_spelling_is_right():
    dialogs = [dialog(*[Label({"time": ("5 pm", "17:00")}, alternatives=True)] * 3)]
    frames = [[{"time": ("17:00",)}, {"time": ("5 pm",)}, {"time": ("6 pm",)}]]
    assert score(dialogs, frames).schedule1 == Metrics(2 / 3, 2 / 3, 2 / 3, 2 / 3, 3)


def test_predictions_must_line_up():
    with pytest.raises(ValueError, match="one frame for each turn"):
        score([dialog(None, Label({}))], [[{}]])


def test_intervals_draw_whole_dialogs():
    """100 dialogs, half wholly right: the binomial interval for n = 100, however long they are."""
    dialogs = [dialog(*[Label({"a": ("x",)})] * 10) for _ in range(100)]
    frames = [[{"a": ("xy"[number % 2],)}] * 10 for number in range(100)]
    intervals = Scorer(dialogs).intervals(frames, seed=1)
    assert intervals["schedule1"]["accuracy"] == pytest.approx((0.40, 0.60), abs=0.015)
    assert intervals == Scorer(dialogs).intervals(frames, seed=1)


@pytest.mark.parametrize("seed", range(5))
def test_the_two_scorers_agree_when_values_are_in_order(seed):
    draw = random.Random(seed)

    def frame():
        return {
            slot: tuple(sorted(draw.sample("xyz", draw.randint(1, 2))))
            for slot in "ab"
            if draw.random() < 0.7
        }

    dialogs = [
        dialog(
            *(Label(frame()) if draw.random() < 0.8 else None for _ in range(20)), begins={4, 9}, name=name
        )
        for name in ("7", "007", "x")
    ]
    frames = [[frame() for _ in range(20)] for _ in dialogs]
    track = parse_track(format_track(dialogs, Track("d", 1.0, frames)).encode(), "t.json", dialogs)
    lines = official_csv(dialogs, Ontology({"T": {"a": (), "b": ()}}), track).splitlines()
    for (topic, slot), scores in Scorer(dialogs).breakdown(frames).items():
        for schedule, metrics in enumerate(astuple(scores), 1):
            official = [
                line.split(", ")[-1] for line in lines if line.startswith(f"{topic}, {slot}, {schedule},")
            ]
            assert [float(cell.replace("-", "0")) for cell in official] == pytest.approx(
                metrics[:4], abs=1e-7
            )


def test_evaluate_and_score_commands(cli, tmp_path):
    corpus, track = made.write(tmp_path / "c", made.dstc4()), tmp_path / "track.json"
    common = (corpus, "--split", "test", "--trackfile", track)
    found = json.loads(cli("evaluate", *common, "--tracker", "fuzzy", "--json", "--by-slot").out)
    assert found["schedule1"] == {"accuracy": 1 / 3, "precision": 1, "recall": 3 / 5, "f1": 3 / 4, "n": 3}
    assert [(row["topic"], row["slot"]) for row in found["slots"]][:2] == [
        ("ATTRACTION", "PLACE"),
        ("ATTRACTION", "all"),
    ]
    (session,) = json.loads(track.read_text())["sessions"]
    assert session["session_id"] == 2
    assert session["utterances"][:2] == [
        {"utter_index": 0},
        {"utter_index": 1, "frame_label": {"DISH": ["Satay"]}},
    ]
    lines = cli("score", *common).out.splitlines()
    assert {"all, all, 1, acc, 3, 0.3333333", "ATTRACTION, PLACE, 2, precision, 0, -"} <= set(lines)
    assert (
        "  recall     0.600  (95% interval" in cli("evaluate", *common, "--tracker", "fuzzy", "--by-slot").out
    )
    assert "session 1 is missing" in cli("score", corpus, "--split", "train", "--trackfile", track).err
    assert cli("evaluate", *common).err == "Give either --model FILE or --tracker NAME.\n"


def test_an_unlabelled_split_is_tracked_but_not_scored(cli, tmp_path):
    files = made.dstc4()
    del files["data/02/label.json"]
    common, track = (made.write(tmp_path / "c", files), "--split", "test"), tmp_path / "track.json"
    assert cli("evaluate", *common, "--tracker", "fuzzy").code == 2
    tracked = cli("evaluate", *common, "--tracker", "fuzzy", "--trackfile", track, "--json")
    found = json.loads(tracked.out)
    assert (tracked.code, found["schedule1"], found["schedule2"]) == (0, None, None)
    assert track.read_text().count("frame_label") == 3
    assert "has no labels" in cli("score", *common, "--trackfile", track).err


def test_a_model_of_another_ontology_is_refused(tmp_path):
    tracker = build_tracker("fuzzy", Ontology({"GOAL": {"colour": ("red",)}}))
    with pytest.raises(InputError, match="it has GOAL/colour, and the corpus has GOAL/food"):
        evaluate(tracker, load_corpus(made.write(tmp_path / "c", made.woz())), "test", Knowledge.from_env())


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["baseline", "noisy"])
def test_score_prints_the_official_scorers_file(name, cli, shared):
    folder = shared / "data" / "dstc4-format"
    printed = cli(
        "score", folder, "--split", "test", "--trackfile", folder / f"expected/{name}.track.json"
    ).out
    assert printed == (folder / f"expected/{name}.score.csv").read_text()
