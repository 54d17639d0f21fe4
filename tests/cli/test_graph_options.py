import json
import random
import re
import shlex

import pytest
from conftest import ROOT

DISHES = {"thai": ["zorvex", "plimbo", "quillet"], "greek": ["bramoz", "tulkin", "wexlo"]}
HELD_OUT = {"thai": "snorbit", "greek": "yuffle"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Dialogs whose test dishes are in no training turn, and a menu that has them."""
    monkeypatch.chdir(tmp_path)
    draw, rows = random.Random(0), ["dialog,speaker,text,state,split"]
    for number in range(80):
        food, split = list(DISHES)[number % 2], "train" if number < 60 else "dev" if number < 70 else "test"
        dish = HELD_OUT[food] if split == "test" else draw.choice(DISHES[food])
        rows.append(f"{number},user,I want {dish},food={food},{split}")
    (tmp_path / "trips.csv").write_text("\n".join(rows))
    menu = [f"{dish},{food}" for food in DISHES for dish in (*DISHES[food], HELD_OUT[food])]
    (tmp_path / "menu.csv").write_text("\n".join(["name,cuisine", *menu]))
    (tmp_path / "more.csv").write_text(
        "source,relation,target\ngrulp,is a kind of,tulkin\nyonti,is a kind of,plimbo"
    )
    (tmp_path / "own.yaml").write_text("slots: {food: [thai, greek]}")


@pytest.fixture
def evaluate(cli):
    def run(*options):
        result = cli("evaluate", "trips.csv", "--split", "test", "--json", *options)
        assert result.code == 0, result.err
        document = json.loads(result.out)
        return document["schedule1"]["accuracy"], document["knowledge"]["graph"]

    return run


@pytest.fixture
def track(cli):
    return lambda text, *options: json.loads(cli("track", *options, stdin=text).out)["frame"]


def test_track_and_evaluate_take_a_graph_or_none(track, evaluate):
    own = ("--ontology", "own.yaml")
    assert track("A grulp", *own, "--graph", "menu.csv") == {}
    assert track("A grulp", *own, "--graph", "menu.csv", "--graph", "more.csv") == {"food": ["greek"]}
    assert track("Food from Thailand", "--topic", "FOOD")["CUISINE"] == ["Thai cuisine"]
    assert track("Food from Thailand", "--topic", "FOOD", "--no-graph") == {}
    assert evaluate("--tracker", "zero-shot") == (0, True)
    assert evaluate("--tracker", "zero-shot", "--graph", "menu.csv") == (1, True)
    assert evaluate("--tracker", "zero-shot", "--no-graph") == (0, False)


@pytest.mark.parametrize("tracker", ["ranker", "paper"])
def test_a_model_carries_its_graph_and_takes_more(cli, evaluate, tmp_path, tracker):
    assert cli("train", "trips.csv", "--tracker", tracker, "--graph", "menu.csv", "--out", "m").code == 0
    (tmp_path / "menu.csv").unlink()
    assert evaluate("--model", "m") == (1, True)
    assert evaluate("--model", "m", "--no-graph")[0] <= 0.5
    turns = "I want grulp\n\nI want yonti"
    result = cli("track", "--model", "m", "--graph", "more.csv", stdin=turns)
    assert [json.loads(line)["frame"] for line in result.out.splitlines()] == [
        {"food": ["greek"]},
        {"food": ["thai"]},
    ]


def test_propagate_takes_any_format(cli):
    nodes = json.loads(cli("propagate", "--graph", "menu.csv", "--top", 2, stdin="Zorvex").out)["nodes"]
    assert [node["label"] for node in nodes] == ["zorvex", "thai"]


def test_a_graph_is_never_ignored_or_overwritten_in_silence(cli, tmp_path):
    assert (
        cli(
            "train", "trips.csv", "--tracker", "paper", "--no-graph", "--epochs", 1, "--out", "off.kgdst"
        ).code
        == 0
    )
    fuzzy = ("evaluate", "trips.csv", "--split", "test", "--tracker", "fuzzy")
    before = (tmp_path / "menu.csv").read_bytes()
    for options, code, message in [
        (("track", "--no-graph"), 2, "Give --graph or --no-graph, not both."),
        (("track", "--model", "off.kgdst"), 2, "This model was trained without the graph"),
        (("train", "trips.csv", "--tracker", "bow", "--out", "m"), 2, "bow uses no graph."),
        (fuzzy, 0, "fuzzy fills no slot from a graph"),
        ((*fuzzy, "--trackfile", "menu.csv"), 2, "menu.csv"),
    ]:
        result = cli(*options, "--graph", "menu.csv")
        assert (result.code, message in result.err) == (code, True)
    assert (tmp_path / "menu.csv").read_bytes() == before


def test_the_example_in_the_docs_gives_the_frame_shown(track, tmp_path):
    blocks = dict(
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/own-graph.md").read_text("utf-8"), re.DOTALL)
    )
    (tmp_path / "shop.yaml").write_text(blocks["yaml"])
    (tmp_path / "shop.csv").write_text(blocks["csv"])
    _, text, _, _, _, *options = shlex.split(blocks["sh"])
    assert track(text, *options) == json.loads(blocks["json"])
