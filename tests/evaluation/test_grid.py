import json
import subprocess
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import psutil
import pytest
from toy_corpus import knowledge_of_dishes, toy_corpus

from kgdst.errors import InputError
from kgdst.evaluation.grid import Grid, run_grid, threshold_scores
from kgdst.trackers import train_tracker

CORPUS = toy_corpus()
SMALL = {"smoothings": (0.5, 8.0), "discounts": (0.0, 1.0), "epochs": 3, "preset": "paper"}


@pytest.fixture
def knowledge(home):
    return knowledge_of_dishes(home)


class Stop(Exception):
    pass


def progress(knowledge, corpus=CORPUS, stop_at=None, **options):
    """The grid, and the number of finished trainings at each of its reports."""
    done = []

    def report(step):
        if step.stage == "Grid":
            done.append(step.done)
            if step.done == stop_at:
                raise Stop

    return run_grid(corpus, knowledge, report=report, **SMALL | options), done


def test_a_point_scores_as_a_training_with_its_settings(knowledge):
    grid = run_grid(CORPUS, knowledge, seed=3, **SMALL)
    tracker = train_tracker(
        "paper", CORPUS, knowledge, seed=3, epochs=3, preset="paper", smoothing=8, discount=0
    )
    points = {p.threshold: p.scores for p in grid.points if (p.smoothing, p.discount) == (8, 0)}
    assert points == threshold_scores(tracker)
    assert grid.best.scores.schedule1.f1 == max(point.scores.schedule1.f1 for point in grid.points)
    accuracies = sorted((point.scores.schedule2.accuracy for point in grid.points), reverse=True)
    assert [point.scores.schedule2.accuracy for point in grid.top("accuracy", 2)] == accuracies[:5]
    assert (len(grid.by_discount()), len(grid.by_threshold())) == (18, 9)
    assert grid.best in grid.by_threshold()
    assert Grid.from_dict(json.loads(json.dumps(grid.as_dict()))) == grid


def test_a_stopped_grid_resumes(knowledge, home):
    with pytest.raises(Stop):
        progress(knowledge, stop_at=3)
    resumed, done = progress(knowledge)
    assert done == [3, 4]
    assert progress(knowledge) == (resumed, [4])
    assert progress(knowledge, fresh=True) == (resumed, [0, 1, 2, 3, 4])
    (checkpoint,) = (home / "grids").iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert progress(knowledge) == (resumed, [0, 1, 2, 3, 4])


def test_nothing_is_reused_once_the_experiment_changes(knowledge, tmp_path):
    one = {"smoothings": (1.0,), "discounts": (1.0,), "epochs": 1}
    progress(knowledge, **one)
    first, *rest = CORPUS.split("dev")
    relabelled = replace(first, labels=tuple(label and replace(label, frame={}) for label in first.labels))
    ignorant = type(knowledge)(replace(knowledge.settings, endpoint="http://127.0.0.1:1/unused"))
    assert (
        progress(knowledge, replace(CORPUS, splits={**CORPUS.splits, "dev": (relabelled, *rest)}), **one)[1][
            0
        ]
        == 0
    )
    assert progress(knowledge, seed=1, **one)[1][0] == 0
    assert progress(knowledge, rate=0.1, **one)[1][0] == 0
    knowledge.cache.clear()
    assert progress(ignorant, **one)[1][0] == 0


def test_the_command_gives_the_papers_432_points(cli, tmp_path):
    from corpus_files import TABLE

    (tmp_path / "t.csv").write_text(TABLE, "utf-8")
    command = ("grid", tmp_path / "t.csv", "--epochs", 1, "--preset", "paper", "--hidden", 4)
    document = json.loads(cli(*command, "--json").out)
    assert [(row["lambda"], row["gamma"], row["threshold"]) for row in document["results"]] == list(
        product(
            [0.5, 1, 1.5, 2, 3, 8], [0, 0.125, 0.25, 0.5, 0.7, 0.8, 0.9, 1], [i / 10 for i in range(1, 10)]
        )
    )
    assert document["best"] in document["results"]
    assert set(document["best"]["schedule2"]) == {"accuracy", "precision", "recall", "f1", "n"}
    assert "Top F on dev, schedule 2" in cli(*command).out


def test_a_bag_of_words_gets_the_same_search_without_lambda(knowledge):
    grid = run_grid(CORPUS, knowledge, "bow", epochs=1)
    assert (len(grid.points), {point.smoothing for point in grid.points}) == (72, {None})
    with pytest.raises(InputError, match='"ranker" has no grid'):
        run_grid(CORPUS, knowledge, "ranker")


def test_workers_end_when_their_parent_is_killed():
    script = f"""
import sys, time
sys.path.append({str(Path(__file__).parents[1])!r})
import kgdst, toy_corpus

def report(step):
    if step.stage == "Grid" and step.done:
        print("working", flush=True)
        time.sleep(600)

kgdst.run_grid(toy_corpus.toy_corpus(), kgdst.Knowledge.from_env(), "bow", jobs=2, epochs=1, report=report)
"""

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "working\n"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()  # and not yet waited for, so it lingers as a zombie
        deadline = time.monotonic() + 30
        while (left := list(filter(alive, children))) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in left:
            process.kill()
    assert len(children) >= 2
    assert left == []


@pytest.mark.extras
def test_processes_and_a_dask_cluster_give_the_same_grid(knowledge):
    distributed = pytest.importorskip("distributed")
    expected = run_grid(CORPUS, knowledge, **SMALL)
    assert run_grid(CORPUS, knowledge, jobs=2, fresh=True, **SMALL) == expected
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert (
            run_grid(CORPUS, knowledge, scheduler=cluster.scheduler_address, fresh=True, **SMALL) == expected
        )
        assert cluster.scheduler.n_tasks > 0
