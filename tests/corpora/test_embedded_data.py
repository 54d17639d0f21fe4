"""The embedded ontology, examples and sample, read as plain JSON so that no reader can hide a fault."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "kgdst" / "data"


def read(path):
    return json.loads((DATA / path).read_text(encoding="utf-8"))


ONTOLOGY = read("singapore.json")
TABLES = ONTOLOGY["knowledge"]


def expand(entry):
    if isinstance(entry, str):
        return [entry]
    return [row[entry["slot"]] for row in TABLES[entry["source"]]]


VALUES = {
    (topic, slot): {value for entry in entries for value in expand(entry)}
    for topic, slots in ONTOLOGY["tagsets"].items()
    for slot, entries in slots.items()
}


@pytest.fixture(scope="module")
def dialogs():
    """Each dialog's (utterance, label) pairs, by folder name."""
    return {
        folder.name: list(
            zip(
                read(folder / "log.json")["utterances"],
                read(folder / "label.json")["utterances"],
                strict=True,
            )
        )
        for folder in (DATA / "sample" / "data").iterdir()
    }


def test_ontology_has_dstc4s_topics_and_enough_rows():
    assert set(ONTOLOGY["tagsets"]) == {"ACCOMMODATION", "ATTRACTION", "FOOD", "SHOPPING", "TRANSPORTATION"}
    assert len(VALUES) == 30
    assert all(VALUES.values())
    assert sum(map(len, TABLES.values())) >= 600


@pytest.mark.parametrize("name", ["singapore.json", "examples.json"])
def test_files_say_that_they_are_model_written(name):
    assert "model-written" in read(name)["about"].lower()


@pytest.mark.parametrize("table", TABLES)
def test_cells_spell_a_value_exactly(table):
    known = set().union(*VALUES.values())
    for row in TABLES[table]:
        for column in row.keys() - {"ALIAS", "COLOR"}:
            cell = row[column]
            assert set(cell if isinstance(cell, list) else [cell]) <= known, row


@pytest.mark.parametrize("table", TABLES)
def test_a_name_or_alias_picks_one_row_of_its_table(table):
    names = Counter(name.lower() for row in TABLES[table] for name in [row["NAME"], *row.get("ALIAS", [])])
    assert [name for name, count in names.items() if count > 1] == []


def test_the_papers_example_gets_no_help_from_an_alias():
    (museum,) = (row for row in TABLES["ATTRACTION"] if row["NAME"] == "National Museum of Singapore")
    assert "ALIAS" not in museum


def test_examples_are_short_and_have_both_speakers():
    examples = read("examples.json")["examples"]
    assert len({example["title"] for example in examples}) == len(examples) >= 5
    for example in examples:
        assert 4 <= len(example["turns"]) <= 8
        assert {turn.startswith("guide: ") for turn in example["turns"]} == {True, False}


def test_sample_is_large_enough(dialogs):
    assert len(dialogs) >= 32
    assert sum(map(len, dialogs.values())) >= 1300


def test_each_dialog_is_in_one_split(dialogs):
    config = DATA / "sample" / "scripts" / "config"
    splits = [(config / f"dstc4_{split}.flist").read_text().split() for split in ("train", "dev", "test")]
    assert all(splits)
    assert sorted(name for split in splits for name in split) == sorted(dialogs)


def test_every_label_is_in_the_ontology(dialogs):
    for name, pairs in dialogs.items():
        for utterance, label in pairs:
            for slot, values in label.get("frame_label", {}).items():
                assert values
                assert set(values) <= VALUES[utterance["segment_info"]["topic"], slot], name


def test_a_sub_dialog_has_one_topic_and_one_frame(dialogs):
    for name, pairs in dialogs.items():
        tags = "".join(utterance["segment_info"]["target_bio"] for utterance, _ in pairs)
        assert re.fullmatch("O+(BI{2,11})+O+", tags), name
        previous = None
        for index, (utterance, label) in enumerate(pairs):
            assert utterance["utter_index"] == label["utter_index"] == index
            assert utterance["speaker"] in {"Guide", "Tourist"}
            assert ("frame_label" in label) == (tags[index] != "O")
            current = utterance["segment_info"]["topic"], label.get("frame_label")
            if tags[index] == "I":
                assert current == previous, (name, index)
            previous = current


def test_no_long_utterance_is_repeated(dialogs):
    said = Counter(
        tuple(re.findall(r"[\w']+", utterance["transcript"].lower()))
        for pairs in dialogs.values()
        for utterance, _ in pairs
    )
    assert [words for words, count in said.items() if count > 1 and len(words) > 5] == []
