import random

import pytest

from kgdst.dialog import Label, Turn, begins_sub_dialog, sub_dialogs
from kgdst.ontology import Ontology


def turns(text):
    """A letter is a topic, a dash is none, and a capital or a star begins a sub-dialog."""
    return [Turn("", topic=c.lower() if c.isalpha() else None, begins=c.isupper() or c == "*") for c in text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("aab", [("a", 0, 2), ("b", 2, 3)]),
        ("a-a", [("a", 0, 3)]),
        ("--a", [("a", 0, 3)]),
        ("a-b", [("a", 0, 2), ("b", 2, 3)]),
        ("aAa", [("a", 0, 1), ("a", 1, 3)]),
        ("a*-", [("a", 0, 1), (None, 1, 3)]),
    ],
)
def test_sub_dialogs(text, expected):
    assert sub_dialogs(turns(text)) == [(topic, range(*span)) for topic, *span in expected]


def test_a_turn_need_not_name_the_only_topic():
    found = sub_dialogs(turns("-b*"), Ontology({"a": {"slot": ("value",)}}))
    assert [part.topic for part in found] == ["a", "b", "a"]


def test_cutting_turn_by_turn_is_cutting_all_at_once():
    chance = random.Random(0)
    for _ in range(200):
        dialog, topic, starts = turns(chance.choices("ab--A*", k=8)), None, []
        for position, turn in enumerate(dialog):
            if not position or begins_sub_dialog(turn, topic):
                starts, topic = [*starts, position], None
            topic = turn.topic or topic
        assert [part.positions.start for part in sub_dialogs(dialog)] == starts


def test_spellings_of_one_value_are_one_pair():
    frame = {"time": ("5 pm", "17:00"), "day": ("Monday", "monday")}
    assert (Label(frame).size, Label(frame, alternatives=True).size) == (3, 2)
