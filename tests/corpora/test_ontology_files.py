import json

import corpus_files as made
import pytest

from kgdst.corpora import load_corpus
from kgdst.corpora.choice import CorpusChoice
from kgdst.corpora.ontology import load_ontology
from kgdst.errors import InputError

FOOD = '"informable": {"food": ["thai"]}'
TABLES = '"knowledge": {"CAFE": [{"NAME": "Joe\'s"}, {"name": "Ida\'s"}]}'
MENU = {"informable": {"food": ["Thai", "Greek", "Lao", "Welsh"]}}


def read(tmp_path, *entries):
    return load_ontology(made.write(tmp_path, {"o.json": f"{{{', '.join(entries)}}}"}) / "o.json")


def reference(column):
    return '"tagsets": ' + json.dumps({"EAT": {"PLACE": ["Home", {"source": "CAFE", "slot": column}]}})


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (['"informable": {"food": ["thai"], "food": ["lao"]}'], '"food" is listed twice in one object.'),
        ([FOOD, '"several_values": "false"'], '"several_values": expected true or false.'),
        ([FOOD, '"both_speakers": "no"'], '"both_speakers": expected true or false.'),
        ([FOOD, '"several_value": true'], 'no key "several_value". Write it as "several_values".'),
        ([FOOD, '"owner": "me"'], 'no key "owner". Remove it'),
        ([FOOD, '"format": 3'], "Upgrade kgdst"),
        ([FOOD, reference("NAME"), TABLES], 'both "tagsets" and "informable"'),
        ([reference("TITLE"), TABLES], 'slot PLACE: its table has no column "TITLE". Choose one of: NAME'),
    ],
)
def test_a_slip_in_an_ontology_is_named(entries, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, *entries)


def test_a_reference_finds_its_column_in_any_letter_case(tmp_path):
    ontology = read(tmp_path, reference("Name"), TABLES, '"_owner": "me"', '"about": "Cafes"')
    assert ontology.topics["EAT"]["PLACE"] == ("Home", "Joe's", "Ida's")


def test_listed_values_keep_their_places_since_a_model_numbers_them(tmp_path):
    ontology = read(tmp_path, '"informable": {"food": ["thai", "lao", "Thai"]}')
    assert ontology.topics["GOAL"]["food"] == ("thai", "lao", "Thai")


def test_the_ontology_beside_a_table_is_used(tmp_path):
    table = made.write(tmp_path, {"mine.csv": made.TABLE, "my_ontology.json": MENU}) / "mine.csv"
    corpus = load_corpus(table)
    assert corpus.ontology.topics["GOAL"] == {"food": ("Thai", "Greek", "Lao", "Welsh")}
    assert corpus.notes == (f"The ontology is {tmp_path}/my_ontology.json.",)
    made.write(tmp_path, {"old_ontology.json": MENU})
    with pytest.raises(InputError, match="each could be its ontology"):
        load_corpus(table)
    made.write(tmp_path, {"ontology.json": {"informable": {"food": ["thai"]}}})
    assert load_corpus(table).ontology.topics["GOAL"] == {"food": ("thai",)}


@pytest.mark.parametrize("other", [{"informable": {"colour": ["red"]}}, {"@context": {}}])
def test_the_ontology_of_other_work_is_left_alone(other, tmp_path):
    corpus = load_corpus(
        made.write(tmp_path, {"mine.csv": made.TABLE, "an_ontology.json": other}) / "mine.csv"
    )
    assert corpus.ontology.slots == ("food", "area")
    assert "is not used" in corpus.notes[0]


@pytest.mark.parametrize("given", [".", "mine.csv"])
def test_a_fingerprint_follows_the_files(given, tmp_path):
    choice, seen = CorpusChoice("mine", str(tmp_path / given)), []
    for change in ({"mine.csv": made.TABLE}, {"mine.csv": made.TABLE + "\n"}, {"ontology.json": MENU}, {}):
        made.write(tmp_path, change)
        seen.append(choice.fingerprint())
    assert len(set(seen)) == 3 and seen[2] == seen[3]
