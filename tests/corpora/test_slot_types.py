import random

import corpus_files as made
import pytest

import kgdst
from kgdst.corpora import load_corpus, read_table, write_table
from kgdst.corpora.ontology import load_ontology
from kgdst.corpora.sheet import write_rows
from kgdst.corpora.typed_values import standard_value
from kgdst.errors import InputError
from kgdst.trackers import build_tracker

NAMES = "Ada Ben Cleo Dev Eli Fay Gus Hal Ida Jo Kit Lev".split()
WEEK = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def table(folder, turns, name="mine.csv"):
    """One dialog for each (text, state) or (text, state, split)."""
    rows = [(str(i), "user", *(*turn, "train")[:3]) for i, turn in enumerate(turns)]
    return (
        made.write(folder, {name: write_rows([("dialog", "speaker", "text", "state", "split"), *rows])})
        / name
    )


def labels(corpus, slot, split="train"):
    return [dialog.labels[0].frame[slot][0] for dialog in corpus.splits[split]]


@pytest.mark.parametrize(
    ("written", "kind", "read"),
    [
        (["2", "Three", "4.0", "1,200", "dontcare"], "number", ["2", "3", "4", "1200", "dontcare"]),
        (["2", "3", "$30", "four people"], "number", ["2", "3", "30", "4"]),
        (["16 GB", "1 TB"], "choice", None),
        (["7 pm", "around 8 pm"], "time", ["19:00", "20:00"]),
        (["0", "1"], "number", None),
        (["007", "2.50", "-5"], "number", None),
        (["5:30 PM", "17:30:00", "noon", "9am", "7"], "time", ["17:30", "17:30", "12:00", "09:00", "07:00"]),
        (["7:30", "half past six", "19.30"], "time", ["07:30", "06:30", "19:30"]),
        (["TRUE", "false", "Yes", "n"], "boolean", ["yes", "no", "yes", "no"]),
        (["tomorrow", "May 3rd", "Friday", "2027-03-05"], "date", None),
        (WEEK, "choice", None),
        (["yes", "no", "free"], "choice", None),
        (["2", "3", "many"], "choice", None),
        (["may", "june"], "choice", None),
        (NAMES, "text", None),
        (NAMES * 2, "choice", None),
        (NAMES[:4], "choice", None),
    ],
)
def test_a_type_is_inferred_and_its_labels_are_spelled_as_trackers_give_them(written, kind, read, tmp_path):
    corpus = load_corpus(table(tmp_path, [(f"It is {value}.", f"x={value}") for value in written]))
    assert corpus.ontology.spec("x").type == kind
    assert labels(corpus, "x") == (read or written)
    assert corpus.ontology.topics["GOAL"]["x"] == tuple(dict.fromkeys(read or written))
    assert [f"x ({kind})" in note for note in corpus.notes] == [True] * (kind != "choice")


@pytest.mark.parametrize("text", ["5+", "2 or 3", "more than 5", "5 million", "2 dozen", "5 pm", "3 May", ""])
def test_a_label_is_never_cut_down_to_another_number(text):
    assert standard_value("number", text) is None


def test_codes_that_nobody_says_are_a_choice(tmp_path):
    corpus = load_corpus(table(tmp_path, [("It broke.", f"fault=E_{name}") for name in NAMES]))
    assert corpus.ontology.spec("fault").type == "choice"


def test_only_train_decides_but_every_split_is_respelled(tmp_path):
    turns = [("", "seats=2; pets=yes"), ("Six", "Seats=six; pets=False", "dev"), ("", "seats=lots", "test")]
    corpus = load_corpus(table(tmp_path, turns))
    assert corpus.ontology.topics["GOAL"] == {"seats": ("2",), "pets": ("yes", "no")}
    assert corpus.splits["dev"][0].labels[0].frame == {"seats": ("6",), "pets": ("no",)}
    assert corpus.notes[-1] == 'Dialog 2 gives seats "lots", which is not a number.'


def test_every_time_of_day_reads_the_same_on_both_clocks(tmp_path):
    chance = random.Random(0)
    times = [(chance.randrange(24), chance.randrange(60)) for _ in range(200)]
    forms = ["{h}:{m:02} {p}", "{h}:{m:02}{p}", "{h:02}:{m:02}:00 {p}", "{h}.{m:02} {p}", "{H}:{m:02}"]
    written = [
        chance.choice(forms).format(H=h, h=h % 12 or 12, m=m, p="AM" if h < 12 else "pm") for h, m in times
    ]
    corpus = load_corpus(table(tmp_path, [("Then.", f"at={time}") for time in written]))
    assert labels(corpus, "at") == [f"{h:02}:{m:02}" for h, m in times]
    again = read_table(write_table(corpus.splits["train"]).encode(), "again.csv", corpus.ontology)
    assert again == corpus.splits["train"]


def test_a_tracker_that_lists_other_spellings_is_scored_rightly(tmp_path):
    """As a model does that was trained before its table's slots had types."""
    corpus = load_corpus(
        table(tmp_path, [("At 5:30 pm.", "time=5:30 pm"), ("At 5:30 pm.", "time=17:30", "test")])
    )
    tracker = build_tracker("fuzzy", load_ontology({"informable": {"time": ["5:30 pm"]}}))
    assert kgdst.evaluate(corpus, tracker).scores.schedule1.accuracy == 1


@pytest.mark.parametrize("name", ["ontology.yaml", "ontology.yml", "My_Ontology.YAML"])
@pytest.mark.parametrize("given", ["mine.csv", "."])
def test_a_yaml_ontology_beside_a_table_overrules_the_inference(name, given, tmp_path):
    table(tmp_path, [("Hi", "room=2; pets=1; at=7; size=two")])
    made.write(tmp_path, {name: "slots: {room: text, pets: boolean, at: time, size: [one, two]}"})
    corpus = load_corpus(tmp_path / given)
    frame = {"room": ("2",), "pets": ("yes",), "at": ("07:00",), "size": ("two",)}
    assert corpus.splits["train"][0].labels[0].frame == frame
    assert tmp_path / name in corpus.files


@pytest.mark.parametrize("given", ["mine.csv", "."])
def test_an_ontology_in_both_json_and_yaml_is_doubtful(given, tmp_path):
    table(tmp_path, [("Hi", "room=2")])
    made.write(tmp_path, {"ontology.yaml": "slots: [room]", "ontology.json": {"slots": ["room"]}})
    with pytest.raises(InputError, match="be its ontology"):
        load_corpus(tmp_path / given)


@pytest.mark.parametrize(
    ("slots", "domains"),
    [
        (["hotel-area", "hotel-stars", "train-day"], ["hotel", "hotel", "train"]),
        (["taxi-from", "taxi-to", "taxi-leave-at"], ["taxi"] * 3),
        (["check-in", "check-out", "room-type", "room-view"], None),
        (["hotel-area", "hotel-stars", "guests"], None),
        (["first-name", "e-mail", "post-code"], None),
    ],
)
def test_slots_that_plainly_share_prefixes_get_domains(slots, domains, tmp_path):
    corpus = load_corpus(table(tmp_path, [("Hi", "; ".join(f"{slot}=x" for slot in slots))]))
    assert [corpus.ontology.spec(slot).domain for slot in slots] == (domains or [""] * len(slots))
    assert any("the domains are" in note for note in corpus.notes) == bool(domains)
