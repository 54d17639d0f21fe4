import csv
import io
import json
import random

import pytest
from corpus_files import TABLE, as_bytes, write

from kgdst.corpora import load_corpus, read_table, write_table
from kgdst.dialog import Dialog, Label, Turn, make_frame
from kgdst.errors import InputError

ROWS = list(csv.reader(io.StringIO(TABLE)))
HEADER = "dialog,speaker,text,state\n"


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def load(tmp_path):
    return lambda text: load_corpus(write(tmp_path, {"t.csv": text}) / "t.csv", name="trips.csv")


def test_user_turns_are_scored_and_only_train_labels_make_the_ontology(load):
    corpus = load(TABLE)
    assert corpus.ontology.topics == {"GOAL": {"food": ("thai", "greek"), "area": ("north", "south")}}
    assert not corpus.ontology.several and not corpus.ontology.both_speakers
    dialog = corpus.split("train")[0]
    assert dialog.scored == (True, False, True)
    assert dialog.labels == (Label({"food": ("thai",)}), None, Label({"food": ("thai",), "area": ("north",)}))


VARIANTS = {
    "semicolons": saved(ROWS, delimiter=";"),
    "tabs": saved(ROWS, delimiter="\t"),
    "all quoted, with a byte order mark": "\ufeff" + saved(ROWS, quoting=csv.QUOTE_ALL),
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "a title and empty rows": "sep=,\nOur trips,,,,\n\n" + TABLE.replace("\n", "\n,,,,\n"),
    "capitals and spaces": saved([[f" {c.title()} " for c in ROWS[0]], *ROWS[1:]]).replace("user", "USER "),
    "other columns, in another order": saved([["note", *row[::-1], ""] for row in ROWS]),
    "merged cells": TABLE.replace("1,system", ",system").replace("town?,,train", "town?"),
    "a repeated header": TABLE.replace("2,user", ",".join(ROWS[0]) + "\n2,user"),
    "autocorrected states": TABLE.replace("food=thai; area=north", "Food = thai ;area=north;"),
    "no-break spaces and loose accents": TABLE.replace(" ", "\xa0").replace("é", "e\u0301"),
    "an id typed another way": TABLE.replace("1,system", "１,system"),
    "other words": TABLE.replace("system", "Guide").replace(",dev", ",Validation"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_saved_another_way_is_the_same_corpus(variant, load):
    assert load(VARIANTS[variant]).splits == load(TABLE).splits


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,user,hi,food thai", 'row 2: "food thai" is not slot=value. Write it as food=thai.'),
        ('1,user,hi,"a=b, c=d"', 'row 2: "a=b, c=d" has more than one "=". Put ; between slots,'),
        ("1,user,hi, there,a=b", "row 2: it has more cells than the header."),
        ('\n1,user,"hi,a=b\n1,user,ho,a=b', "row 3: a double quote is not closed"),
        ("1,driver,hi,a=b", 'row 2: the speaker cell says "driver". Write user or system.'),
        (",user,hi,a=b", "row 2: the dialog cell is empty."),
        ("1,user,#NAME?,a=b", "row 2: a cell says #NAME?"),
        ("1,user,a,\n2,user,b,\n1,user,c,", "row 4: dialog 1 comes again after other dialogs."),
        (f"1,user,{'x' * 2001},", "row 2: This turn has 2,001 characters"),
    ],
    ids=range(9),
)
def test_a_faulty_row_is_named(rows, message, load):
    with pytest.raises(InputError) as caught:
        load(HEADER + rows)
    assert str(caught.value).startswith(f"trips.csv, {message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE.replace("state", "goal"), 'row 1: there is no "state" column'),
        (TABLE.replace("north,train", "north,test"), "row 4: dialog 1 is in both train and test"),
        (TABLE.replace(",dev", ","), "dialog 3 has no split, though others have one"),
        (TABLE.encode("cp1252"), "line 4: this is not UTF-8"),
        (TABLE.encode("utf-16"), "line 1: this is not UTF-8"),
        (HEADER, "no rows under its header"),
        (HEADER + "1,user,hi,", "no training dialog has a state"),
    ],
    ids=range(7),
)
def test_a_faulty_table_is_refused(content, message, load):
    with pytest.raises(InputError, match=message):
        load(content)


def test_the_seeded_split_survives_reordering_and_number_formats(load):
    def members(ids):
        corpus = load(HEADER + "".join(f"{i},user,hi,a=b\n" for i in ids))
        return {split: {float(dialog.id) for dialog in dialogs} for split, dialogs in corpus.splits.items()}

    plain = members(range(20))
    assert {split: len(ids) for split, ids in plain.items()} == {"train": 14, "dev": 3, "test": 3}
    assert members(f"{i:05.1f}" for i in reversed(range(20))) == plain


def test_tables_named_for_their_splits_beside_an_ontology(tmp_path):
    ontology = {"tagsets": {"EAT": {"Food": ["Thai", "Lao"]}}}
    tables = {f"{split}.csv": f"{HEADER}{split},user,hi,food=lao" for split in ("train", "test")}
    corpus = load_corpus(write(tmp_path, {"ontology.json": ontology, **tables}))
    assert corpus.split("test") == (
        Dialog("test", (Turn("hi", topic="EAT"),), (True,), (Label({"Food": ("Lao",)}),)),
    )


def test_a_new_topic_begins_a_sub_dialog(load):
    rows = "topic," + HEADER + "eat,1,user,a,x=1|2\n,1,system,b,\nEat,1,user,c,\nsleep,1,user,d,y=2"
    corpus = load(rows)
    turns = corpus.split("train")[0].turns
    assert [(turn.topic, turn.begins) for turn in turns] == [("eat", False)] * 3 + [("sleep", True)]
    assert corpus.ontology.several


def test_the_template_is_a_corpus(cli, load):
    assert list(load(cli("corpus", "template").out).splits) == ["train", "dev", "test"]


def test_the_sample_survives_a_table(load):
    sample = load_corpus("sample")
    dialogs = [dialog for split in sample.splits.values() for dialog in split]
    splits = {dialog.id: name for name, split in sample.splits.items() for dialog in split}
    again = load(write_table(dialogs, splits))
    assert again.splits == sample.splits
    assert again.ontology.several and again.ontology.both_speakers


@pytest.mark.parametrize("seed", range(30))
def test_any_dialog_survives_a_table_and_no_cell_is_a_formula(seed):
    draw = random.Random(seed)

    def words(*more):
        pieces = [*"=+-@';|\\,\"?é", "a b", "#N/A", *more]
        return "".join(draw.choices(pieces, k=draw.randint(1, 4))).strip() or "x"

    def dialog(number):
        speakers = draw.choices(["user", "system"], k=5)
        turns = [Turn(words("\n", "\t"), s, draw.choice("AB"), draw.random() < 0.3) for s in speakers]
        scored = [draw.random() < 0.7 for _ in turns]
        frames = [make_frame((words(), words()) for _ in range(draw.randrange(3))) for _ in turns]
        labels = [
            Label(f) if s and draw.random() < 0.9 else None for f, s in zip(frames, scored, strict=True)
        ]
        return Dialog(f"{words()}{number}", tuple(turns), tuple(scored), tuple(labels))

    dialogs = tuple(dialog(number) for number in range(4))
    text = write_table(dialogs)
    assert read_table(as_bytes(text), "t.csv") == dialogs
    assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(text)) for cell in row)


def frames(dialog):
    return [label and label.frame for label in dialog.labels]


def test_each_slot_holds_one_value_or_several_by_its_own_evidence(load, cli, tmp_path):
    dialog = "{0},user,a,food=thai; area=north; extras=wifi\n{0},user,b,food=lao; extras=wifi{1}\n"
    rows = [dialog.format(n, "|bar" * (n % 3 == 0)) for n in range(30)]
    corpus = load(HEADER + "".join(rows).replace("thai", "chinese|thai", 3).replace("north", "north|east", 1))
    assert corpus.ontology.several == {"extras"}
    found = json.loads(cli("corpus", "check", tmp_path / "t.csv", "--json").out)
    assert (found["several_values"], found["overfull_slots"]) == (["extras"], {"food": 3, "area": 1})
    assert "slots that hold several values: extras\n" in cli("corpus", "check", tmp_path / "t.csv").out


def test_spellings_are_merged_but_signs_tell_values_apart(load):
    values = ["O+", "O-", "C", "C++", "C#", "5", "-5", "bed and breakfast"]
    rows = [f"1,user,hi,book day={value}\n" for value in [*values, values[-1]]]
    corpus = load(HEADER + "".join(rows) + "1,user,hi,Book_Day=Bed & Breakfast")
    assert corpus.ontology.topics["GOAL"] == {"book day": tuple(values)}
    assert frames(corpus.split("train")[0])[-1] == {"book day": ("bed and breakfast",)}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("test.csv", {"test": 20}),
        ("my_dev.csv", {"dev": 20}),
        ("train.csv", {"train": 14, "dev": 3, "test": 3}),
    ],
)
def test_a_lone_table_that_is_named_for_a_held_out_split_is_all_of_it(name, sizes, tmp_path):
    table = HEADER + "".join(f"{n},user,hi,a=b\n" for n in range(20))
    for path in (write(tmp_path, {name: table}), tmp_path / name):
        assert {split: len(dialogs) for split, dialogs in load_corpus(path).splits.items()} == sizes


def test_states_on_the_systems_rows_label_the_users_turns(load):
    rows = "1,user,hi,\n1,system,Yes?,\n1,user,thai,\n1,system,Where?,food=thai\n1,user,bye,\n"
    corpus = load(HEADER + rows)
    assert frames(corpus.split("train")[0]) == [{}, None, {"food": ("thai",)}, None, None]
    assert "the states are on the system's rows" in corpus.notes[0]


def test_states_on_both_speakers_rows(load):
    with pytest.raises(
        InputError, match="row 3: the system's row has a state, but the user's row 2 has none"
    ):
        load(HEADER + "1,user,thai,\n1,system,Where?,food=thai\n1,user,north,food=thai; area=north")
    marked = load("scored," + HEADER + ",1,user,hi,\nno,1,system,Thai?,food=thai\n,1,user,yes,food=thai")
    assert frames(marked.split("train")[0]) == [{}, None, {"food": ("thai",)}]
    assert load(HEADER + "1,user,thai,food=thai\n1,system,Yes,food=thai").notes == ()
    assert "row 3, are not used" in load(HEADER + "1,user,thai,food=thai\n1,system,Lao?,food=lao").notes[0]


def test_ids_that_differ_in_letter_case(load):
    rows = "aB3,user,hi,a=b\nAb3,user,hi,a=b\n"
    assert [dialog.id for dialog in load(HEADER + rows).split("train")] == ["aB3", "Ab3"]
    with pytest.raises(
        InputError, match="row 3: dialog Trip follows dialog trip, and only their letter case"
    ):
        load(HEADER + "trip,user,hi,a=b\nTrip,user,hi,a=b\n")


def test_a_slot_that_is_listed_twice_is_refused(load):
    with pytest.raises(InputError, match='row 2: the slot "Food" is listed twice'):
        load(HEADER + "1,user,hi,food=thai; Food=lao")


@pytest.mark.parametrize(
    "texts", [['"Thai", I said', "ok"], ['"Thai', 'a pizza of 12"'], ['"a" or "b"', '"']]
)
def test_a_tsv_cell_may_start_with_a_quote(texts):
    rows = [HEADER.strip().split(","), *(["1", "user", text, "a=b"] for text in texts)]
    for table in ("\n".join(map("\t".join, rows)), saved(rows, delimiter="\t")):
        (dialog,) = read_table(table.encode(), "t.tsv")
        assert [turn.text for turn in dialog.turns] == texts
