import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import corpus_files as made
import pytest

from kgdst.corpora import load_corpus
from kgdst.induction.draft import DraftSlot, save_ontology

ONTOLOGY = {"format": 1, "informable": {"food": ["thai", "greek", "lao"], "area": ["north", "south"]}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {"mine.csv": made.TABLE, "ontology.json": ONTOLOGY, "notes.txt": "Dear diary", "talk.txt": "hi"}
    folder = made.write(tmp_path / "work", files | {"by hand.json": {"informable": {"a": ["b"]}}})
    made.write(folder / "tours", made.dstc4())
    shutil.copy(Path(__file__).parent.parent / "fixtures" / "bow-w2v-1.kgdst", folder / "model.kgdst")
    (folder / "link.json").symlink_to("mine.csv")
    monkeypatch.chdir(folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def never(*arguments, **options):
    raise AssertionError("The work began before the output was checked.")


@pytest.mark.parametrize(
    ("corpus", "output", "message"),
    [
        ("mine.csv", "mine.csv", "this file is an input"),
        ("mine.csv", "link.json", "this file is an input"),
        ("mine.csv", "absent/../mine.csv", "this file is an input"),
        ("mine.csv", "ontology.json", "this file is an input"),
        ("tours", "tours/data/02/label.json", "this file is an input"),
        ("tours", "tours/scripts/config/ontology_dstc4.json", "this file is an input"),
        ("mine.csv", "model.kgdst", "this file is not "),
        ("mine.csv", "notes.txt", "this file is not "),
        ("mine.csv", "by hand.json", "this file is not "),
        ("mine.csv", ".", "this is a folder"),
        ("mine.csv", "notes.txt/out.json", "is not a folder that you can write to"),
        ("mine.csv", "x" * 300, "File name too long"),
    ],
    ids=range(12),
)
@pytest.mark.parametrize(
    "command",
    [("evaluate", "--tracker", "fuzzy", "--split", "test", "--trackfile"), ("induce", "--ontology-out")],
)
def test_an_output_never_replaces_another_file(command, corpus, output, message, cli, folder, monkeypatch):
    monkeypatch.setattr("kgdst.evaluation.evaluate.evaluate", never)
    monkeypatch.setattr("kgdst.induction.pipeline.induce", never)
    before = contents(folder)
    found = cli(command[0], corpus, *command[1:], output)
    assert found.code == 2 and message in found.err
    assert contents(folder) == before


def test_plain_text_is_an_input_too(cli, folder):
    assert "this file is an input" in cli("induce", "talk.txt", "--ontology-out", "talk.txt").err


def test_an_output_replaces_its_own_kind_even_inside_the_corpus(cli, folder):
    track = folder / "tours" / "track.json"
    for split in ("train", "test"):
        assert (
            cli("evaluate", "tours", "--tracker", "fuzzy", "--split", split, "--trackfile", track).code == 0
        )
        mode = track.stat().st_mode & 0o777
        track.chmod(0o600)
    assert (json.loads(track.read_text())["dataset"], mode) == ("dstc4_test", 0o600)
    for value in ("red", "blue"):
        save_ontology([DraftSlot("Color", "colour", (value,), keep=True)], folder / "induced.json")
    assert json.loads((folder / "induced.json").read_text())["informable"] == {"colour": ["blue"]}


def test_a_corpus_knows_its_files(tmp_path):
    root = made.write(tmp_path, made.woz())
    names = {file.name for file in load_corpus(root / "data" / "woz").files}
    assert names == {
        "ontology_dstc2_en.json",
        "woz_train_en.json",
        "woz_validate_en.json",
        "woz_test_en.json",
    }


def test_results_are_utf8_whatever_the_locale(tmp_path):
    table = made.write(tmp_path, {"t.csv": "dialog,speaker,text,state\n1,user,hi,料理=a|b"}) / "t.csv"
    command = [sys.executable, "-m", "kgdst", "corpus", "check", table]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "several values: 料理" in printed.decode()
