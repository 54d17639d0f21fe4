"""Corrections, Undo, the store of visitors' work, and tracking in the background."""

import random
import shutil
import threading
import time
from dataclasses import replace

import pytest
from conftest import ROOT
from mock_wikidata import RESULTS, reply

from kgdst import open_tracker, track
from kgdst.corpora.ontology import parse_ontology
from kgdst.dialog import Turn, frame_pairs
from kgdst.errors import KgdstError
from kgdst.linking.presets import Edits, Tuning
from kgdst.settings import Settings
from kgdst.trackers.base import Belief, State
from kgdst.ui import shell
from kgdst.ui.dialog import background, store
from kgdst.ui.dialog.corrections import Correction, correct, corrected_frames, match_gold
from kgdst.ui.dialog.history import OLDER_DIALOGS, RECENT_STEPS, History, Step, Work
from kgdst.ui.dialog.replay import Setup
from kgdst.ui.dialog.store import WorkStore

MENU = parse_ontology(
    {"informable": {"food": ["a", "b", "zemblan"], "extras": ["x", "y", "z"]}, "several_values": ["extras"]},
    "",
)


def state(*pairs, begins=False):
    return State("GOAL", tuple(Belief(*pair.split("="), 1.0) for pair in pairs), begins)


def said(*texts):
    return Work(tuple(map(Turn, texts)))


def history(*texts):
    return History((Step(said(*texts)),))


def test_a_correction_holds_until_the_tracker_refills_its_slot_or_the_sub_dialog_ends():
    states = [state("food=a", begins=True), state("food=a", "extras=y"), state("food=zemblan", "extras=y")]
    states.append(state(begins=True))
    assert corrected_frames(states, [Correction(0, "food", "b"), Correction(0, "extras", "x")], MENU) == [
        {"food": ("b",), "extras": ("x",)},
        {"food": ("b",), "extras": ("y", "x")},
        {"food": ("zemblan",), "extras": ("y", "x")},
        {},
    ]


def test_an_open_slot_takes_a_correction_of_its_type():
    ontology = parse_ontology(
        {"slots": {"name": "text", "at": "time", "seats": "number", "pets": "boolean"}}, ""
    )
    typed = {"name": "Ann Lee", "at": "5:30 pm", "seats": "lots", "pets": "TRUE", "colour": "red"}
    corrections = [Correction(0, *pair) for pair in typed.items()]
    assert corrected_frames([state(begins=True)], corrections, ontology) == [
        {"name": ("Ann Lee",), "at": ("17:30",), "pets": ("yes",)}
    ]


@pytest.mark.parametrize("seed", range(40))
def test_any_frames_can_be_reached_by_corrections(seed):
    chance = random.Random(seed)

    def frame(most_foods):
        foods = chance.sample(["a", "b", "zemblan"], chance.randint(0, most_foods))
        return {"food": foods, "extras": chance.sample("xyz", chance.randint(0, 3))}

    tracked = [frame_pairs(frame(2)) for _ in range(8)]
    states = [
        state(*map("=".join, sorted(p)), begins=not i or chance.random() < 0.2) for i, p in enumerate(tracked)
    ]
    assert list(map(frame_pairs, corrected_frames(states, (), MENU))) == tracked
    corrections = ()
    for turn in chance.choices(range(8), k=12):
        wanted = frame(1)
        corrections = correct(states, corrections, MENU, turn, wanted)
        assert frame_pairs(corrected_frames(states, corrections, MENU)[turn]) == frame_pairs(wanted)
    gold = {turn: frame(1) for turn in chance.sample(range(8), 4)}
    frames = corrected_frames(states, match_gold(states, (), MENU, gold), MENU)
    assert all(frame_pairs(frames[turn]) == frame_pairs(gold[turn]) for turn in gold)


def test_typing_never_pushes_a_replaced_dialog_out_of_reach_and_steps_are_bounded():
    steps = history("mine").then(Step(Work(), replaces=True))
    for number in range(3 * RECENT_STEPS):
        steps = steps.then(Step(said(str(number))))
    assert [step.work for step in steps.steps[:2]] == [said("mine"), said(str(2 * RECENT_STEPS))]
    for number in range(100):
        steps = steps.then(Step(said(str(number)), replaces=True))
    assert len(steps.steps) == RECENT_STEPS + OLDER_DIALOGS


def test_undoing_a_turn_leaves_the_sliders_alone():
    steps = history("a").then(Step(replace(said("a", "b"), tuning=Tuning(2.0))))
    assert steps.moved(-1).work == replace(said("a"), tuning=Tuning(2.0))


def test_version_1_of_the_store_opens_whole(home):
    home.mkdir()
    shutil.copy(ROOT / "tests/fixtures/dialogs-1.sqlite", home / "dialogs.sqlite")
    kept = WorkStore(home, "owner", shared=False).load("a")
    work = kept.moved(-1).work
    assert (kept.work.turns, len(work.turns), work.corrections) == ((), 3, (Correction(0, "food", "thai"),))
    assert (work.edits.senses, work.ontology.slots) == ({"zembla": "Q9000004"}, ("food", "area"))


def test_a_visitor_sees_and_deletes_only_their_own(home):
    mine, theirs = (WorkStore(home, name, shared=True) for name in "ab")
    mine.save("1", history("my secret"))
    assert (theirs.load("1"), theirs.recent()) == (None, {})
    theirs.save("1", history("theirs"), continues="1")
    assert mine.recent() == {"1": "my secret (1 turn)"}
    mine.forget()
    assert b"my secret" not in (home / "dialogs.sqlite").read_bytes()
    assert (mine.load("1"), theirs.load("1").work.turns) == (None, (Turn("theirs"),))


def test_reloading_one_tab_again_and_again_keeps_another_tabs_work(home, monkeypatch):
    kept = WorkStore(home, "a", shared=False)
    kept.save("other", history("other"))
    for number in range(store.SESSIONS + 5):
        kept.save(str(number), history(str(number)), continues=str(number - 1))
    assert list(kept.recent()) == [str(store.SESSIONS + 4), "other"]
    assert kept.load("0") is None


def test_a_shared_server_bounds_what_it_keeps_and_loses_nothing_by_refusing(home, monkeypatch):
    def noise(seed):
        return said(*(random.Random(seed + n).randbytes(900).hex() for n in range(5)))

    monkeypatch.setattr(store, "VISITOR_MB", 0.008)  # room for one such dialog
    mine, theirs = (WorkStore(home, name, shared=True) for name in "ab")
    mine.save("1", History((Step(noise(0)), Step(noise(10))), 1))
    assert [step.work.turns for step in mine.load("1").steps] == [noise(10).turns]
    with pytest.raises(KgdstError, match="Save dialog"):
        mine.save("2", History((Step(noise(20)),)))
    assert list(mine.recent()) == ["1"]
    with monkeypatch.context() as full:
        full.setattr(store, "SERVER_MB", 0.001)
        with pytest.raises(KgdstError, match="no room"):
            theirs.save("1", history("hello"))
    later = time.time() + (store.DAYS + 1) * 24 * 3600
    monkeypatch.setattr(store.time, "time", lambda: later)
    theirs.save("1", history("hello"))
    assert mine.load("1") is None


def test_a_damaged_store_is_explained_without_its_path(home):
    home.mkdir()
    (home / "dialogs.sqlite").write_text("not a database, though long enough to be taken for one" * 9)
    with pytest.raises(KgdstError, match=r"^The server's dialogs\.sqlite cannot be used"):
        WorkStore(home, "a", shared=True).recent()


def test_no_error_shows_a_visitor_the_servers_folder(home, monkeypatch):
    shown = []
    monkeypatch.setenv("KGDST_SHARED", "1")
    monkeypatch.setattr(shell.st, "html", shown.append)
    shell.problem(f"{home / 'cache.sqlite'} is damaged.")
    assert str(home) not in shown[0]
    assert "cache.sqlite is damaged." in shown[0]


def test_a_fast_service_is_tracked_once_and_a_slow_one_ends_in_the_same_frames(service, monkeypatch):
    tracker, tracking = open_tracker(ontology=MENU), background.BackgroundTracking()
    setup, turns = Setup(tracker, Settings.from_env(), Tuning(), Edits()), said("x", "a glimlet", "y").turns
    monkeypatch.setattr(background, "PATIENCE", 60)
    tracking.start(setup, turns[:1])
    first = tracking.replay()
    assert not first.provisional

    released = threading.Event()
    service.faults = [
        lambda h: released.wait(60) and reply(200, service.answer(service.queries[-1]), RESULTS)(h)
    ]
    monkeypatch.setattr(background, "PATIENCE", 0)
    for count in (2, 3):
        tracking.start(setup, turns[:count])
        shown = tracking.replay()
        assert (shown.provisional, len(shown.states), shown.readings[1].unresolved) == (
            True,
            count,
            ("glimlet",),
        )
    released.set()
    while not tracking.done:
        time.sleep(0.01)
    assert tracking.replay() is first  # it went on from the first turn, and did not start again
    assert first.states == track(turns, tracker)
    assert first.states[-1].frame["food"] == ("zemblan",)
