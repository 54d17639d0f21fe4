"""The Learn page without a browser: its arithmetic, its questions, and each step under odd input."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from streamlit.testing.v1 import AppTest

from kgdst.errors import InputError
from kgdst.graph.iteration import iterate, objective
from kgdst.ui.learn import failures, memory, slots, spread, state, threshold, words
from kgdst.ui.learn.board import MAX_EDGES, Board
from kgdst.ui.learn.material import EXAMPLE, Offline, hear
from kgdst.wikidata.queries import QID, SENSES, Item, Sense
from kgdst.wikidata.service import Service

APP = Path(__file__).parents[2] / "app.py"
VIEWS = [(step, None) for step in "123457"] + [("6", case) for case in failures.CASES]


@pytest.mark.parametrize("seed", range(10))
def test_rounds_lower_the_objective_and_reach_the_closed_form(seed):
    random = np.random.default_rng(seed)
    size, smoothing = random.integers(2, 12), random.uniform(0, 3)
    upper = np.triu(random.random((size, size)) * (random.random((size, size)) < 0.4), 1)
    weights, y = upper + upper.T, random.random(size)
    adjacency = sparse.csr_array(weights)
    rounds = iterate(adjacency, y, smoothing, 400)
    closed = np.linalg.solve(np.eye(size) + smoothing * (np.diag(weights.sum(axis=1)) - weights), y)
    assert rounds[0] == pytest.approx(y) and rounds[-1] == pytest.approx(closed)
    totals = [objective(adjacency, y, f, smoothing).total for f in rounds[:30]]
    assert (np.diff(totals) <= 1e-12).all()
    assert objective(adjacency, y, closed, smoothing).total <= min(totals) + 1e-12
    f = rounds[1]  # Equation 1, term by term
    by_edge = sum(upper[i, j] * (f[i] - f[j]) ** 2 for i in range(size) for j in range(size))
    assert objective(adjacency, y, f, smoothing) == pytest.approx((((y - f) ** 2).sum(), smoothing * by_edge))


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (state.answer, "Graph"),
        (words.answer, "coffee"),
        (spread.answer, "Country"),
        (memory.answer, "Malaysia"),
        (threshold.answer, "It falls"),
        (failures.sense_answer, "Java (island)"),
        (failures.hub_answer, "It falls"),
        (failures.negation_answer, "It stays"),
        (slots.answer, "Venue"),
    ],
)
def test_each_computed_answer_is_the_one_that_its_explanation_is_written_for(answer, right):
    assert answer().right == right


def test_recall_never_rises_with_the_threshold():
    recalls = [threshold.measure(tau).recall for tau in threshold.THRESHOLDS]
    assert recalls == sorted(recalls, reverse=True) and recalls[0] > recalls[-1]


def test_the_two_walks_differ_on_the_toy_graph():
    assert slots.toy_walk(0.9).slots[-1] != pytest.approx(slots.toy_walk(0.9, False).slots[-1], abs=0.005)


def test_editing_a_board_leaves_figure_one_alone():
    board = Board()
    for node in ("Area", "Asia", "City", "Area", "Asia", "Asia"):  # add, cut, and change one's mind
        board.touch(node)
    pairs = {frozenset((edge.source, edge.target)) for edge in board.graph.edges}
    original = {frozenset((edge.source, edge.target)) for edge in Board().graph.edges}
    assert (pairs - original, original - pairs) == (
        {frozenset({"Area", "Asia"})},
        {frozenset({"City", "Area"})},
    )
    assert len(original) == 10 and board.held is None


@pytest.mark.parametrize("text", ["a, x\tb\nb\tc\t2", '"a, x",b\r\n\r\nB,c,2\r\n', '"a, x", b\nb, "c", 2'])
def test_an_edge_list_may_have_tabs_or_commas(text):
    graph = Board.read(text.encode(), "mine").graph
    assert [(e.source, e.target, e.weight) for e in graph.edges] == [("a, x", "b", 1), ("b", "c", 2)]


def test_a_long_edge_list_is_refused():
    with pytest.raises(InputError, match=f"more than {MAX_EDGES} edges"):
        Board.read("\n".join(f"hub, {n}" for n in range(MAX_EDGES + 1)).encode(), "mine")


def test_the_cache_comes_before_the_examples_and_never_holds_them():
    def senses(text, **sources):
        (mention,) = hear(text, knowledge=Offline(**sources)).graph.reading().mentions
        return [ranked.sense.item.id for ranked in mention.senses]

    sense = Sense(Item("Q1", "Java", "from a test"), "Java", "label", 5, ())
    Offline().cache.write(SENSES.kind, "http://127.0.0.1/test", {"java": (sense,), "jaguar": ()})
    assert senses("Java", examples=True) == ["Q1"]
    for examples in (senses("Java", cached=False, examples=True), senses("jaguar", examples=True)):
        assert examples and all(item.startswith(EXAMPLE) and not QID.search(item) for item in examples)
    assert senses("jaguar") == []


def open_step(step, case=None):
    app = AppTest.from_file(APP, default_timeout=120)
    app.switch_page("pages/learn.py")
    app.query_params["step"] = step
    if case:
        app.session_state["learn-case"] = case
    return run(app)


def run(element):
    app = element.run()
    assert not app.exception
    return app


def notes(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize(("step", "case"), VIEWS)
def test_a_step_asks_first_and_never_asks_wikidata(step, case, monkeypatch):
    asked = []
    monkeypatch.delenv("KGDST_OFFLINE")
    monkeypatch.setenv("KGDST_ENDPOINT", "http://127.0.0.1:9/query")
    monkeypatch.setattr(Service, "ask", lambda *arguments, **options: asked.append(arguments))
    app = open_step(step, case)
    assert "Right." not in notes(app) and "The answer:" not in notes(app)
    verdicts = ["Right." in notes(run(app.radio[0].set_value(option))) for option in app.radio[0].options]
    assert verdicts.count(True) == 1
    run(next(button for button in app.button if button.label == "Show me").click())
    for slider in app.slider:
        run(app.slider(slider.key).set_value(type(slider.value)(slider.min)))
    assert asked == []


@pytest.mark.parametrize(
    ("step", "case"), [("1", None), ("2", None), ("4", None), ("6", "Wrong senses"), ("6", "Negation")]
)
def test_any_turn_is_taken_as_text(step, case):
    app = open_step(step, case)
    for text in (
        "",
        "uh, the...",
        "<img src=x> ![a](b) Java **2** me@example.org 東京",
        "Yorkshire pudding " * 9,
    ):
        run((app.text_input or app.text_area)[0].set_value(text))
        assert "<img" not in notes(app) and "kgdst-message kgdst-problem" not in notes(app)
        assert not any("![a]" in element.value for element in app.markdown)


def test_a_bad_edge_list_is_explained_and_loses_nothing():
    app = open_step("3")
    app.text_area[0].set_value("a, b\nlonely")
    run(next(button for button in app.button if button.label == "Draw my graph").click())
    assert "Your list, line 2: expected two labels" in notes(app)
    assert app.text_area[0].value == "a, b\nlonely"
    assert len(json.loads(app.get("bidi_component")[0].proto.json)["nodes"]) == 8


def test_an_unknown_step_opens_the_first():
    assert open_step("99").subheader[0].value == "What is a dialog state?"
