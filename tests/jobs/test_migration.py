"""Runs that kgdst 0.1.0 stored, in format 1, open whole."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from conftest import ROOT

import kgdst
from kgdst.errors import KgdstError
from kgdst.induction.draft import DraftSlot
from kgdst.jobs import schema
from kgdst.jobs.induction import InductionRequest, InductionSummary, SlotRanking
from kgdst.jobs.results import ExperimentResults
from kgdst.jobs.store import RunStore
from kgdst.jobs.worker import execute
from kgdst.ui.train.models import available_models

FIXTURE = ROOT / "tests" / "fixtures" / "runs-1.zip"


@pytest.fixture
def store(home):
    shutil.unpack_archive(FIXTURE, home)
    return RunStore(home)


def query(store, sql):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        return connection.execute(sql).fetchall()


def numbered(store, number):
    return next(run for run in store.owned_by("owner") if run.number == number)


def test_every_row_is_kept_and_each_run_gets_its_kind(store):
    kept = (
        "SELECT id, owner, number, title, request, state, message, created, started, ended, status FROM runs",
        "SELECT * FROM results",
    )
    before = [query(store, f"{sql} ORDER BY rowid") for sql in kept]
    with ThreadPoolExecutor(4) as pool:  # as when several tabs reconnect to an upgraded server
        runs, *_ = pool.map(store.owned_by, ["owner"] * 4)
    assert [(run.number, run.kind, run.state) for run in reversed(runs)] == [
        (1, "train", "done"),
        (2, "download", "done"),
        (3, "induce", "done"),
        (4, "train", "failed"),
        (5, "train", "waiting"),
    ]
    assert [query(store, f"{sql} ORDER BY rowid") for sql in kept] == before
    assert query(store, "PRAGMA user_version") == [(2,)]
    assert query(store, "PRAGMA foreign_key_check") == []


def test_a_training_keeps_its_results_and_its_model(store):
    results = ExperimentResults(store, numbered(store, 1))
    assert results.trackers["fuzzy"].scores.schedule1.accuracy == 0.75
    assert (results.setup.split, results.coverage.dialogs, len(results.grids["bow"].points)) == (
        "test",
        16,
        9,
    )
    assert available_models() == {"bow on trips.csv (run 1)": results.model("bow")}
    model = kgdst.open_tracker(results.model("bow"))
    frames = [[state.frame for state in kgdst.track(d.turns, model)] for d in results.dialogs["test"]]
    assert any(map(any, frames))
    assert frames == [list(dialog) for dialog in results.tracks("test")["bow"].frames]


def test_old_scores_say_whether_the_gold_topic_was_given(store):
    assert not any(
        result.gold_topic for result in ExperimentResults(store, numbered(store, 1)).trackers.values()
    )
    shutil.unpack_archive(FIXTURE, store.home)
    query(store, """UPDATE results SET document = replace(document, '"topics":1,', '"topics":2,')""")
    assert all(result.gold_topic for result in ExperimentResults(store, numbered(store, 1)).trackers.values())


def test_an_induction_keeps_its_rankings_and_edits(store):
    run = numbered(store, 3)
    assert store.load(run, "overview", InductionSummary)[""].utterances == 7
    assert all(ranking.slots for ranking in store.load(run, "rankings", SlotRanking).values())
    edited = store.load(run, "edits", DraftSlot)["Color"]
    assert (edited.name, edited.values[-1]) == ("look", "teal")


def test_waiting_runs_keep_their_turn_and_can_be_done(store):
    training, induction = store.active()
    assert len(induction.request_as(InductionRequest).utterances()) == 7
    assert store.claim(training)
    execute(store, training)
    assert list(ExperimentResults(store, store.get(training.id)).trackers) == ["fuzzy"]


def test_numbers_go_on_from_each_owners_last(store):
    store.delete(numbered(store, 5))
    (other,) = store.active()
    assert [store.add(owner, "train", "t", None).number for owner in ("owner", other.owner)] == [6, 2]


def test_a_migration_that_fails_leaves_the_file_as_it_was(store, monkeypatch):
    create, migrate = schema.MIGRATIONS

    def fill_the_disk(db):
        migrate(db)
        raise sqlite3.OperationalError("database or disk is full")

    before = query(store, "SELECT * FROM sqlite_master"), query(store, "SELECT * FROM runs")
    monkeypatch.setattr(schema, "MIGRATIONS", (create, fill_the_disk))
    with pytest.raises(KgdstError, match="Free some space"):
        store.active()
    assert (query(store, "SELECT * FROM sqlite_master"), query(store, "SELECT * FROM runs")) == before
    assert query(store, "PRAGMA user_version") == [(1,)]
