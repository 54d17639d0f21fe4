"""Corpora whose slots belong to services: SGD, MultiWOZ, and ConvLab's unified format."""

import io
import json
import random

import corpus_files as made
import pytest
from corpus_files import write, write_zip

from kgdst import InputError, load_corpus
from kgdst.corpora import json_list, source
from kgdst.dialog import Label
from kgdst.ontology import SlotSpec


def test_sgd_has_typed_slots_that_list_only_trains_values(tmp_path):
    ontology = load_corpus(write(tmp_path, made.sgd())).ontology
    assert ontology.topics["GOAL"] == {
        "Inns_1-name": ("Rose & Crown", "dontcare"),
        "Inns_1-pets": ("True", "False", "dontcare"),
        "Boats_2-leaves": ("dontcare",),
        "Boats_2-seats": ("1", "2", "dontcare"),
    }
    assert ontology.spec("Boats_2-leaves") == SlotSpec("text", "The leaves", domain="Boats_2")
    assert ontology.descriptions == {"Inns_1": "Find a bed", "Boats_2": "Take a ferry"}


def test_only_sgd_tells_a_tracker_the_dialogs_services(tmp_path):
    told = [
        [{turn.domains for turn in dialog.turns} for dialog in load_corpus(path).split("dev")]
        for path in (write(tmp_path / "s", made.sgd()), write(tmp_path / "m", made.multiwoz()))
    ]
    assert told == [[{("Inns_1", "Boats_2")}, {("Inns_1",)}], [{()}]]


def test_sgd_keeps_its_own_spelling_and_frames(tmp_path):
    dialog = load_corpus(write(tmp_path, made.sgd())).split("dev")[0]
    labels = [label for label in dialog.labels if label]
    assert [label.services for label in labels[1:]] == [("Inns_1",), ("Inns_1", "Boats_2"), ("Boats_2",)]
    assert labels[3].frame["Inns_1-name"] == ("Rose & Crown",)
    assert labels[3].as_written["Inns_1-name"] == ("rose and crown",)
    assert [turn.text for turn in dialog.turns[:2]] == ["I need a bed. ", ""]


def test_a_service_need_not_be_numbered_to_be_sgds(tmp_path):
    files = {name: json.dumps(content).replace("Inns_1", "Inns") for name, content in made.sgd().items()}
    assert load_corpus(write(tmp_path, {n: c for n, c in files.items() if "train" in n})).format == "sgd"


@pytest.mark.parametrize(
    ("lacking", "given", "seen"),
    [
        ("nothing", ".", {"Inns_1": True, "Boats_2": False}),
        ("train/dialogues_001.json", ".", {"Inns_1": True, "Boats_2": False}),
        ("nothing", "dev", {"Inns_1": None, "Boats_2": None}),
        ("nothing", "dev/dialogues_001.json", {"Inns_1": None, "Boats_2": None}),
        ("dev/schema.json", ".", {}),
    ],
)
def test_a_service_is_seen_if_trains_schema_has_it(lacking, given, seen, tmp_path):
    corpus = load_corpus(write(tmp_path, {n: c for n, c in made.sgd().items() if n != lacking}) / given)
    assert {name: service.seen for name, service in corpus.services.items()} == seen
    assert any("no schema.json describes the service Boats_2" in note for note in corpus.notes) == (not seen)


def test_convlab_has_typed_slots_that_list_only_trains_values(tmp_path):
    corpus = load_corpus(write_zip(tmp_path / "data.zip", made.convlab()))
    assert (corpus.format, list(corpus.splits)) == ("convlab", ["train", "dev", "test"])
    assert corpus.ontology.topics["GOAL"] == {
        "inn-name": ("Crown", "The Crown", "dontcare"),
        "inn-price range": ("cheap", "dear", "dontcare"),
    }
    assert corpus.ontology.spec("inn-name") == SlotSpec("text", "its name", domain="inn")
    assert corpus.ontology.spec("inn-price range").type == "choice"
    (dialog,) = corpus.split("dev")
    assert dialog.labels[1:] == (None, Label({"inn-name": ("Swan", "The Swan")}, alternatives=True))
    assert {turn.domains for turn in dialog.turns} == {("inn",)}


def test_convlabs_sample_is_not_taken_for_the_corpus(tmp_path):
    folder = write(tmp_path / "all/toy", {"dummy_data.json": made.convlab()["data/dialogues.json"][:1]})
    sample = load_corpus(folder / "dummy_data.json")
    assert list(sample.splits) == ["train"] and sample.ontology.spec("inn-price range").type == "text"
    write_zip(folder / "data.zip", made.convlab())
    assert list(load_corpus(folder).splits) == ["train", "dev", "test"]
    with pytest.raises(InputError, match=r"toy/data\.zip: the corpus is in this zip"):
        load_corpus(tmp_path / "all")


@pytest.mark.parametrize("pack", [write, write_zip])
def test_convlabs_dialogs_are_limited_one_by_one(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 100_000)
    monkeypatch.setattr(json_list, "MAX_ITEM_LENGTH", 5_000)
    files = made.convlab()
    dialogs = files["data/dialogues.json"]
    dialogs += [dialogs[0] | {"dialogue_id": str(number)} for number in range(1000)]
    assert len(load_corpus(pack(tmp_path / "a", files)).split("train")) == 1001
    dialogs[5]["goal"] = "x" * 400_000
    with pytest.raises(InputError, match=r"dialogues\.json, item 6: .* longer than 5,000 characters"):
        load_corpus(pack(tmp_path / "b", files))


def test_convlabs_faults_are_named(tmp_path):
    files = made.convlab()
    dialogs = files["data/dialogues.json"]
    dialogs[2]["data_split"] = "spare"
    assert "1 dialogs are left out" in load_corpus(write(tmp_path, files)).notes[0]
    dialogs[1]["turns"][0]["speaker"] = "robot"
    with pytest.raises(InputError, match=r"dialogues\.json, item 2: .*'robot'.*turns\[0\]\.speaker"):
        load_corpus(write(tmp_path, files))
    files = made.convlab()
    files["data/ontology.json"]["state"] = {}
    with pytest.raises(InputError, match="it has no dialog states"):
        load_corpus(write(tmp_path, files))


def test_a_streamed_list_is_what_the_standard_parser_reads(monkeypatch):
    monkeypatch.setattr(json_list, "MAX_ITEM_LENGTH", 60)
    draw = random.Random(0)
    for _ in range(200):
        items = [{"a": "é]},"[: draw.randint(0, 4)] * draw.randint(0, 2)} for _ in range(draw.randint(0, 30))]
        data = json.dumps(items, indent=draw.choice([None, 2]), ensure_ascii=False).encode("utf-8-sig")
        assert list(json_list.list_items(io.BytesIO(data), dict, "f")) == items
        for spoilt in (data[: draw.randrange(len(data))], data + b"[]"):
            with pytest.raises(InputError, match="not valid JSON"):
                list(json_list.list_items(io.BytesIO(spoilt), dict, "f"))


@pytest.mark.parametrize("odd", ["[" * 20_000 + "]" * 20_000, "9" * 6000], ids=["deep", "long number"])
def test_a_streamed_list_refuses_what_would_exhaust_the_parser(odd):
    with pytest.raises(InputError, match="item 2"):
        list(json_list.list_items(io.BytesIO(f'[{{"a": NaN}}, {{"a": {odd}}}]'.encode()), dict, "f"))
