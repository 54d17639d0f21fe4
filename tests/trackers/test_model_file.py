import pickle
import random
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors import numpy as tensors
from toy_corpus import knowledge_of_dishes, toy_corpus

from kgdst.errors import InputError
from kgdst.trackers import model_file, train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import load_model, parse_model, save_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tracker = train_tracker(
        "paper", toy_corpus(), knowledge_of_dishes(folder), epochs=1, preset="paper", hidden=4
    )
    save_model(tracker, folder / "model.kgdst")
    return folder / "model.kgdst"


def refusal(data):
    with pytest.raises(InputError) as raised:
        parse_model(data, "m.kgdst")
    return str(raised.value)


@pytest.mark.parametrize("name", ["paper", "bow-w2v", "ranker"])
def test_a_file_of_the_first_format_still_tracks(name):
    states = track_dialog(load_model(FIXTURES / f"{name}-1.kgdst"), ["I want gomzi", "In the south"])
    assert states[-1].frame == {"food": ("kelmic",), "area": ("south",)}


def test_other_files_are_named_as_such():
    others = [b"", b"dialog,speaker\n", pickle.dumps({"weights": [1]}), tensors.save({"w": np.zeros(2)})]
    assert set(map(refusal, others)) == {"m.kgdst: this is not a kgdst model. Make one with `kgdst train`."}


def test_any_cut_or_changed_byte_is_caught(saved):
    data, draw = saved.read_bytes(), random.Random(0)
    assert refusal(data[:-1]) == "m.kgdst: this model file is damaged. Copy it again, or train it again."
    for place in [*draw.sample(range(600), 150), *draw.sample(range(len(data)), 150)]:
        assert refusal(data[:place]).startswith("m.kgdst: this ")
        if data[place] != ord(" "):  # padding
            assert refusal(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]).startswith(
                "m.kgdst: this "
            )


def test_parts_that_do_not_fit_are_caught_when_opened(saved, tmp_path):
    tracker = load_model(saved)
    config, arrays = tracker.dump()
    for changed_config, changed_arrays in [
        ({}, {"second": arrays["second"][:, 1:]}),
        ({}, {"first": arrays["first"] * np.nan}),
        ({}, {"edge_ends": arrays["edge_ends"] + 10_000}),
        ({}, {"edge_weights": -arrays["edge_weights"]}),
        ({"features": {"nodes": [], "vocabulary": ["word:x"]}}, {}),
        ({"outputs": [["GOAL", "food", "not listed"]] * len(config["outputs"])}, {}),
        ({"options": {"hidden": "many"}}, {}),
        ({"threshold": 7}, {}),
    ]:
        parts = config | changed_config, arrays | changed_arrays
        stand_in = SimpleNamespace(name="paper", ontology=tracker.ontology, dump=lambda parts=parts: parts)
        save_model(stand_in, tmp_path / "model")
        assert "m.kgdst: this model file is damaged" in refusal((tmp_path / "model").read_bytes())


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT_VERSION", 99)
        save_model(load_model(saved), tmp_path / "model")
    assert "made by a newer kgdst" in refusal((tmp_path / "model").read_bytes())


def test_a_kill_while_saving_leaves_the_old_model_and_loading_needs_no_torch(saved, tmp_path):
    script = f"""
import os, sys
from kgdst.trackers.model_file import load_model, save_model
model = load_model({str(saved)!r})
os.fsync = lambda _: os._exit(8 if "torch" in sys.modules else 9)
save_model(model, {str(tmp_path / "model")!r})
"""
    (tmp_path / "model").write_bytes(old := (FIXTURES / "paper-1.kgdst").read_bytes())
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert (tmp_path / "model").read_bytes() == old


def test_saving_replaces_a_model_but_no_input_and_no_other_file(saved, tmp_path):
    model, table, older = load_model(saved), tmp_path / "mine.csv", tmp_path / "older.kgdst"
    table.write_text("dialog,speaker,text")
    older.write_bytes(kept := (FIXTURES / "ranker-1.kgdst").read_bytes())
    with pytest.raises(InputError, match="this file is not a model, so it was kept"):
        save_model(model, table)
    with pytest.raises(InputError, match="this file is an input, so it was kept"):
        save_model(model, older, inputs=[older])
    assert (table.read_text(), older.read_bytes()) == ("dialog,speaker,text", kept)
    save_model(model, older)
    assert load_model(older).name == "paper"
