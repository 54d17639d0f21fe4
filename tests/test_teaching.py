"""The teacher's page and the notebook. The exercises' answers are read from the page as it stands."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

from kgdst.graph.iteration import iterate
from kgdst.graph.propagation import propagate
from kgdst.ui.learn import memory, slots
from kgdst.ui.learn.board import Board

DOCS = Path(__file__).parent.parent / "docs"
TEACHING = (DOCS / "teaching.md").read_text("utf-8")
SLIDER = [step / 20 for step in range(20)]


def stated(number):
    """The bold parts of an answer."""
    answers = re.split(r"^\d\. ", TEACHING.split("## Answers")[1].split("\n## ")[0], flags=re.MULTILINE)
    return re.findall(r"\*\*(.+?)\*\*", answers[number])


@pytest.fixture
def board():
    return Board(observed=frozenset({"Singapore", "Malaysia"}))


def solved(board, smoothing=0.5):
    return dict(zip(board.graph.index, propagate(board.graph.adjacency(), board.y, smoothing), strict=True))


def test_one_round_by_hand(board):
    rounds, index = iterate(board.graph.adjacency(), board.y, 0.5, 5), board.graph.index
    assert stated(1) == [f"{rounds[1, index['Country']]:g}", str(np.flatnonzero(rounds[:, index["Area"]])[0])]


def test_cutting_an_edge(board):
    before = solved(board)
    board.touch("Island nation")
    board.touch("Country")
    after = solved(board)["Country"]
    figures = [f"{score:.4f}" for score in (before["Country"], after, before["Island nation"])]
    assert stated(2) == ["rises" if after > before["Country"] else "falls", *figures]


def test_more_spread(board):
    limits = {f"{score:.2f}" for score in solved(board, 1e5).values()}
    assert stated(3) == [f"{sum(solved(board, 8).values()):g}", *limits]


def test_forgetting():
    ends = {discount: memory.after_each(memory.TURNS, discount)[-1] for discount in [*SLIDER, 1.0]}
    old, new = (ends[0].graph.index[node] for node in ("Singapore", "Malaysia"))
    for discount, scores in ends.items():
        assert scores.y[[old, new]] == pytest.approx([discount**4 + discount**3, discount])
    assert stated(4) == [
        str(max(discount for discount, scores in ends.items() if scores.y[new] > scores.y[old])),
        str(max(discount for discount, scores in ends.items() if scores.f[new] > scores.f[old])),
    ]


def test_frequency_against_structure():
    ends = {alpha: dict(zip(slots.SLOTS, slots.toy_walk(alpha).slots[-1], strict=True)) for alpha in SLIDER}
    leaders = {alpha: max(end, key=end.get) for alpha, end in ends.items()}
    alpha = min(alpha for alpha, leader in leaders.items() if leader != "Capability")
    place = "last" if min(ends[0.9], key=ends[0.9].get) == "Capability" else "not last"
    assert stated(5) == [str(alpha), leaders[alpha], place, f"{ends[0.9]['Capability']:.4f}"]


def test_the_lesson_fills_45_minutes():
    spans = [tuple(map(int, span)) for span in re.findall(r"^\| (\d+)-(\d+) \|", TEACHING, re.MULTILINE)]
    assert [start for start, _ in spans] + [45] == [0] + [end for _, end in spans]


def test_the_notebook_is_kept_without_outputs():
    cells = json.loads((DOCS / "tour.ipynb").read_text("utf-8"))["cells"]
    assert cells and not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.extras
def test_the_notebook_runs_and_draws_the_graph(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(DOCS / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.search(r"Malaysia +0.5937\nSingapore +0.4849\nCountry +0.2526", printed)
    assert "PLACE = National Museum of Singapore" in printed
    (frame,) = (output.data["text/html"] for output in outputs if "data" in output)
    assert 'sandbox="allow-scripts"' in frame
    page = html.unescape(re.search(r'srcdoc="([^"]*)"', frame)[1])
    assert "new vis.Network" in page and '"label": "free entry"' in page
