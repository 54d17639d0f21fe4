"""Step 3: label propagation on the paper's Figure 1, or on a student's own graph."""

from collections.abc import Callable

import streamlit as st
from scipy import sparse

from kgdst.errors import InputError
from kgdst.graph.iteration import iterate, objective
from kgdst.graph.propagation import laplacian, propagate
from kgdst.ui import shell
from kgdst.ui.components import text_table
from kgdst.ui.graph_view import graph_view
from kgdst.ui.learn import lesson, views
from kgdst.ui.learn.board import MAX_EDGES, Board
from kgdst.ui.learn.lesson import key

ROUNDS, SOLVED = 20, "solved"
SMOOTHING = 0.5
OBSERVE, REWIRE = "Observe", "Add or cut"
BOTH = frozenset({"Singapore", "Malaysia"})
OPTIONS = ("Country", "They tie", "Asia")
TEXT = """
Words that were said get $y = 1$. The scores $f$ should stay near $y$, yet agree across each edge.
**Spread λ** weighs one wish against the other.
"""
FORMULAS = (
    r"J = \underbrace{\textstyle\sum (y_i - f_i)^2}_{\text{fit}}"
    r" + \underbrace{\lambda \textstyle\sum w_{ij} (f_i - f_j)^2}_{\text{roughness}}",
    r"\text{a round:}\quad f_i \gets \frac{y_i + \lambda \sum_j w_{ij} f_j}{1 + \lambda \sum_j w_{ij}}",
    r"\text{solved:}\quad f = (I + \lambda L)^{-1} y",
)
OWN_EXAMPLE = "laksa, noodle soup\nlaksa, Malaysia\nnoodle soup, ramen\nramen, Japan, 2"


def show() -> None:
    board: Board = st.session_state.setdefault(key("board"), Board())
    left, bench = lesson.begin("Scores spread along edges", TEXT, *FORMULAS)
    with left:
        question = (
            "Observe Malaysia too. Country and Asia each touch both observed nodes. Which scores higher?"
        )
        scene = {"board": Board(observed=BOTH), "lambda": SMOOTHING, "round": SOLVED}
        lesson.predict("spread", question, OPTIONS, answer, scene)
    with bench:
        first, second, third = st.columns([30, 28, 42])
        mode = first.segmented_control(
            "A click on a node will",
            (OBSERVE, REWIRE),
            required=True,
            on_change=lambda: setattr(board, "held", None),
            **lesson.kept("click", OBSERVE),
        )
        smoothing = second.slider("Spread λ", 0.0, 8.0, step=0.1, **lesson.kept("lambda", SMOOTHING))
        with third:
            shown = lesson.round_slider("round", ROUNDS, SOLVED, start=SOLVED)
        _experiment(board, smoothing, shown, mode == REWIRE)


def answer() -> lesson.Answer:
    board = Board(observed=BOTH)
    f = propagate(board.graph.adjacency(), board.y, SMOOTHING)
    country, asia = (float(f[board.graph.index[node]]) for node in ("Country", "Asia"))
    why = (
        f"Country has {country:.4f} and Asia {asia:.4f}. Each leaks to a third neighbour, but "
        "Singapore feeds Island nation too, so it takes less than Continent."
    )
    return lesson.Answer(lesson.compared(country, asia, OPTIONS), why)


def _experiment(board: Board, smoothing: float, shown: int | None, rewiring: bool) -> None:
    adjacency, y, ids = board.graph.adjacency(), board.y, list(board.graph.index)
    history, solved = iterate(adjacency, y, smoothing, ROUNDS), propagate(adjacency, y, smoothing)
    f = solved if shown is None else history[shown]
    act: Callable[[str], None] = board.touch if rewiring else board.observe

    def click(node: str) -> None:
        if node in board.graph.index:  # a click may arrive for a graph that has just been replaced
            act(node)

    picture, numbers = (column.container(gap="xsmall") for column in st.columns([58, 42]))
    with picture:
        graph_view(board.picture(f), key=key(f"figure-{hash(tuple(ids))}"), height=290, on_click=click)
        if board.held:
            shell.aside(f"Now click the node to join to {board.held}, or to cut from it.")
        else:
            shell.aside(
                "Click the two ends of an edge."
                if rewiring
                else "Click a node to observe it, and again to stop."
            )
    with numbers:
        columns = {"Node": ids, "y": y.tolist()} | (
            {} if shown is None else {f"f, round {shown}": f.tolist()}
        )
        columns["f, solved"] = solved.tolist()
        rows = list(zip(*columns.values(), strict=True))
        text_table(list(columns), rows, key=key("scores"), ids=ids, on_click=click, height=270)
        terms = objective(adjacency, y, f, smoothing)
        shell.note(
            f"J = fit {terms.fit:.4f} + roughness {terms.roughness:.4f} = {terms.total:.4f}\n"
            f"Σ y = {y.sum():g}, Σ f = {f.sum():.4f}"
        )
    for column, name, title, matrix in zip(
        st.columns(2),
        "WL",
        ("**W**: the weight of the edge between two nodes", "**L = D − W**, where D holds W's row sums"),
        (adjacency, laplacian(adjacency)),
        strict=True,
    ):
        with column.container(gap="xsmall"):
            st.markdown(title)
            _matrix(name, ids, matrix)
    _own_graph()
    falling = [objective(adjacency, y, scores, smoothing) for scores in history]
    points = [(number, terms.total, *terms) for number, terms in enumerate(falling)]
    st.markdown("**J falls with every round**, toward the solved value.")
    views.lines(
        "objective", "Objective", ("Round", "J", "fit", "roughness"), points, shown, ROUNDS, height=280
    )


def _matrix(name: str, labels: list[str], matrix: sparse.csr_array) -> None:
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    rows = [
        (f"{number}\u00a0{label}", *row)
        for number, label, row in zip(numbers, labels, matrix.toarray().tolist(), strict=True)
    ]
    views.table(name, (name, *numbers), rows)


def _own_graph() -> None:
    def load(data: bytes, name: str) -> None:
        try:
            lesson.put({"board": Board.read(data, name)})
        except InputError as error:
            lesson.put({"edges-problem": str(error)})

    def typed() -> None:
        load(st.session_state[key("edges")].encode(), "Your list")

    def uploaded() -> None:
        if file := st.session_state[key("edges-file")]:
            load(file.getvalue(), file.name)

    with st.expander("Use your own graph, or go back to Figure 1"):
        label = (
            f"Up to {MAX_EDGES} edges, one a line: two labels and perhaps a weight, between commas or tabs"
        )
        st.text_area(label, max_chars=5000, height=130, **lesson.kept("edges", OWN_EXAMPLE))
        with st.container(horizontal=True):
            st.button("Draw my graph", on_click=typed)
            st.button("Back to Figure 1", on_click=lesson.put, args=({"board": Board()},))
        st.file_uploader("Or load a file", key=key("edges-file"), on_change=uploaded, max_upload_size=1)
        if problem := st.session_state.pop(key("edges-problem"), None):
            shell.problem(problem)
