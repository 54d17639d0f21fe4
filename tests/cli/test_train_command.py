import json

import pytest
from corpus_files import TABLE

from kgdst.trackers.model_file import load_model


@pytest.fixture
def train(cli, tmp_path):
    (tmp_path / "trips.csv").write_text(TABLE, "utf-8")
    return lambda *options: cli(
        "train", tmp_path / "trips.csv", "--out", tmp_path / "m", "--epochs", 2, *options
    )


def test_a_trained_model_evaluates_and_tracks(train, cli, tmp_path):
    result = train("--tracker", "paper", "--lambda", 2, "--gamma", 0.5, "--threshold", 0.15, "--seed", 4)
    assert (result.code, result.out) == (0, "")
    assert "Offline: " in result.err
    model = load_model(tmp_path / "m")
    assert (model.options.smoothing, model.options.discount, model.threshold) == (2, 0.5, 0.15)
    scores = cli("evaluate", tmp_path / "trips.csv", "--model", tmp_path / "m", "--split", "dev", "--json")
    assert json.loads(scores.out)["schedule1"]["n"] == 1
    assert "food" in json.loads(cli("track", "--model", tmp_path / "m", stdin="Thai food\n").out)["frame"]


def test_the_default_tracker_is_the_ranker(train, tmp_path):
    assert train().code == 0
    assert load_model(tmp_path / "m").name == "ranker"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--tracker fuzzy", '"fuzzy" needs no training'),
        ("--tracker bert", 'There is no tracker "bert"'),
        ("--gamma 0.5", "Add --tracker paper, bow or bow-w2v"),
        ("--tracker bow --lambda 2", "bow uses no graph"),
        ("--tracker paper --gamma 2", "γ is 2.0. Give a number from 0 to 1."),
        ("--tracker paper --rate nan", "rate is nan. Give a number from"),
        ("--tracker paper --recipe best", 'There is no recipe "best"'),
        ("--tracker paper --preset big", 'There is no graph preset "big"'),
        ("--tracker bow-w2v --vectors nowhere.txt", "nowhere.txt: there is no such file"),
        ("--tracker bow --out .", ".: this is a folder"),
        ("--tracker bow --out trips.csv/m", "is not a folder that you can write to"),
        ("--tracker bow --out trips.csv", "trips.csv: this file is an input, so it was kept"),
        ("--tracker bow --out notes.txt", "notes.txt: this file is not a model, so it was kept"),
    ],
)
def test_bad_options_name_the_mend(options, message, train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Mine")
    result = train(*options.split())
    assert result.code == 2
    assert message in result.err
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("command", [("train", "--out", "m"), ("grid",)])
def test_options_are_checked_before_the_corpus_is_read(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli(*command, "no-corpus.csv", "--tracker", "bow-w2v", "--vectors", "nowhere.txt")
    assert (result.code, "nowhere.txt: there is no such file" in result.err) == (2, True)


def test_gensims_own_format_is_opened_only_on_request(train, tmp_path):
    from gensim.models import Word2Vec

    Word2Vec([["thai", "north", "zebra"]], min_count=1, vector_size=4).save(str(tmp_path / "w2v.model"))
    options = ("--tracker", "bow-w2v", "--vectors", tmp_path / "w2v.model")
    refused = train(*options)
    assert refused.code == 2
    assert "a pickle, which can run code" in refused.err
    assert train(*options, "--allow-pickle").code == 0
    assert "zebra" in load_model(tmp_path / "m").dump()[0]["features"]["embedded"]
