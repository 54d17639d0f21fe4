"""Saved dialogs, links and exported caches, as released and as damaged."""

import base64
import json
import random
import zlib

import msgspec
import pytest
from conftest import ROOT

from kgdst.api import open_tracker
from kgdst.corpora.ontology import parse_ontology
from kgdst.errors import InputError
from kgdst.graph.user_graph import parse_graph, plain_graph
from kgdst.settings import Settings
from kgdst.ui.dialog import saved
from kgdst.ui.dialog.corrections import Correction, corrected_frames, match_gold
from kgdst.ui.dialog.replay import Replay, Setup

DIALOG = (ROOT / "tests/fixtures/dialog-1.json").read_bytes()


def replay(dialog):
    tracker = open_tracker(ontology=parse_ontology(dialog.ontology, "dialog"))
    return Replay.follow(None, Setup(tracker, Settings.from_env(), dialog.tuning, dialog.edits), dialog.turns)


def test_version_1_of_a_dialog_and_of_the_cache_still_give_the_saved_frames(cli):
    assert cli("cache", "import", ROOT / "tests/fixtures/cache-1.sqlite").code == 0
    dialog = saved.parse_file(DIALOG, "dialog.json")
    tracked = replay(dialog)
    assert tuple(state.frame for state in tracked.states) == dialog.frames
    assert dialog.frames[0] == {"food": ("zemblan",)}
    ontology = tracked.setup.tracker.ontology
    corrections = match_gold(tracked.states, dialog.corrections, ontology, dialog.gold)
    assert corrections == (Correction(0, "food", "thai"),)
    assert corrected_frames(tracked.states, corrections, ontology)[-1] == {
        "area": ("north",),
        "food": ("thai",),
    }
    assert saved.parse_file(
        (ROOT / "tests/fixtures/dialog-2.json").read_bytes(), ""
    ) == msgspec.structs.replace(dialog, corrections=corrections, gold={})
    assert (
        saved.parse_link(saved.encode_link(dialog))
        == saved.parse_file(saved.encode_file(dialog), "")
        == dialog
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "was saved by a newer kgdst"),
        ({"format": "other"}, "this is not a saved dialog"),
        ({"turns": [{"text": 1}]}, r"is damaged \(Expected `str`, got `int` - at `\$.turns\[0\].text`\)"),
        ({"turns": [{"text": "a" * 3000}]}, "the limit is 2,000"),
        ({"turns": [{"text": "a"}] * 2001}, "has 2,001 turns and the limit is 2,000"),
        ({"tuning": {"discount": 7}}, "γ is 7"),
    ],
)
def test_a_bad_file_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        saved.parse_file(json.dumps(json.loads(DIALOG) | change).encode(), "dialog.json")


def test_a_link_cannot_unpack_to_a_great_size():
    with pytest.raises(InputError, match="cut short or damaged"):
        saved.parse_link(base64.urlsafe_b64encode(zlib.compress(b" " * 4_000_000, 9)).decode())


def mutations(data, count):
    pieces = [
        b"null",
        b"[]",
        b"{}",
        b'""',
        b"-1",
        b"1e999",
        b"\\ud800",
        b"\t",
        b"\n",
        b'"',
        b"\x00",
        b"\xff",
        b"0",
        b"",
    ]
    for seed in range(count):
        chance = random.Random(seed)
        start = chance.randrange(len(data))
        yield data[:start] + chance.choice(pieces) + data[start + chance.choice([0, 1, 3, 7]) :]


@pytest.mark.parametrize(
    ("data", "read"),
    [
        (json.dumps(json.loads(DIALOG)).encode(), lambda data: replay(saved.parse_file(data, "dialog"))),
        (
            saved.encode_link(
                saved.parse_file((ROOT / "tests/fixtures/dialog-2.json").read_bytes(), "")
            ).encode(),
            lambda data: saved.parse_link(data.decode("latin-1")),
        ),
        (b'a\tb\t0.5\nb\t"c d"\n', lambda data: plain_graph(parse_graph(data, "edges")).adjacency()),
    ],
    ids=["dialog", "link", "edge list"],
)
def test_damage_gives_a_result_or_a_message(data, read):
    refused = 0
    for mutant in mutations(data, 250):
        try:
            read(mutant)
        except InputError:
            refused += 1
    assert 0 < refused < 250
