"""What holds for every tracker. A new one is tested by being listed in kgdst.trackers."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toy_corpus import knowledge_of_dishes, toy_corpus

from kgdst.dialog import Turn, frame_pairs
from kgdst.evaluation.evaluate import evaluate
from kgdst.trackers import TRAINABLE, UNTRAINED, build_tracker, train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import load_model, save_model

CORPUS = toy_corpus()
DIALOGS = [
    *(dialog.turns for dialog in CORPUS.split("test")[:6]),
    [Turn("Some zorp in the south"), Turn("Or quimble?", "system"), Turn("No, yatsu or French food")],
    [Turn(""), Turn("?!"), Turn("vorish", hypotheses=(("vorish", 0.6), ("north", 0.4))), Turn("寿司 🍣")],
]
every_trainable = pytest.mark.parametrize("name", TRAINABLE)
every_tracker = pytest.mark.parametrize("name", [*UNTRAINED, *TRAINABLE])


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return knowledge_of_dishes(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def fresh(knowledge, tmp_path_factory):
    """A tracker that has heard nothing yet. Each is trained once."""
    folder = tmp_path_factory.mktemp("models")

    def make(name):
        if name in UNTRAINED:
            return build_tracker(name, CORPUS.ontology)
        if not (folder / name).exists():
            save_model(train_tracker(name, CORPUS, knowledge, epochs=12), folder / name)
        return load_model(folder / name)

    return make


def states(tracker, knowledge, dialogs=DIALOGS):
    return [track_dialog(tracker, turns, knowledge) for turns in dialogs]


@every_tracker
def test_it_tracks_values_of_its_ontology(name, fresh, knowledge):
    tracker = fresh(name)
    assert evaluate(tracker, CORPUS, "test", knowledge).scores.schedule1.f1 > (
        0.8 if name in TRAINABLE else 0.5
    )
    for dialog in states(tracker, knowledge):
        for index, state in enumerate(dialog):
            assert frame_pairs(state.frame) <= frame_pairs(CORPUS.ontology.topics["GOAL"])
            assert all(len(values) == 1 for values in state.frame.values())
            assert all(0 <= belief.confidence <= 1 for belief in state.beliefs)
            assert all(belief.evidence.turn <= index for belief in state.beliefs if belief.evidence)


@every_tracker
def test_a_frame_depends_on_no_later_turn_and_no_other_dialog(name, fresh, knowledge):
    whole = states(fresh(name), knowledge)
    tracker = fresh(name)
    for turns, expected in reversed(list(zip(DIALOGS, whole, strict=True))):
        for end in range(1, len(turns) + 1):
            assert track_dialog(tracker, turns[:end], knowledge) == expected[:end]


@every_tracker
def test_a_sub_dialog_forgets_the_one_before(name, fresh, knowledge):
    tracker, second = fresh(name), Turn("In the south", begins=True)
    alone = track_dialog(tracker, [second], knowledge)[-1].frame
    assert track_dialog(tracker, ["I want kelmic", second], knowledge)[-1].frame == alone


@every_tracker
def test_threads_can_share_it(name, fresh, knowledge):
    expected, tracker, interval = states(fresh(name), knowledge), fresh(name), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda turns: track_dialog(tracker, turns, knowledge), DIALOGS * 2))
    finally:
        sys.setswitchinterval(interval)
    assert found == expected * 2


@every_trainable
def test_a_seed_gives_one_model_and_its_file_gives_the_same_states(name, fresh, knowledge):
    again = train_tracker(name, CORPUS, knowledge, epochs=12)
    assert states(again, knowledge) == states(fresh(name), knowledge)
    ours, saved = again.dump()[1], fresh(name).dump()[1]
    assert all(np.array_equal(ours[part], saved[part]) for part in ours)


@every_trainable
def test_another_seed_gives_another_model_and_training_reports_its_curve(name, knowledge):
    steps = []
    one, other = (
        train_tracker(name, CORPUS, knowledge, seed=seed, epochs=1, report=steps.append).dump()[1]
        for seed in (1, 2)
    )
    assert not all(np.array_equal(one[part], other[part]) for part in one)
    curve = [step for step in steps if step.stage == "Training" and step.figures]
    assert [(step.done, set(step.figures)) for step in curve] == [(1, {"loss", "dev accuracy", "dev F"})] * 2
