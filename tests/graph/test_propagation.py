import json

import numpy as np
import pytest
from scipy import sparse

from kgdst.corpora.ontology import default_ontology
from kgdst.graph.propagation import propagate
from kgdst.graph.user_graph import parse_graph
from kgdst.linking.dialog_graph import DialogGraph
from kgdst.linking.linker import Linker
from kgdst.linking.presets import Tuning
from kgdst.wikidata.knowledge import Knowledge

FIGURE_1 = (
    "Singapore\tAsia\nSingapore\tCity\nSingapore\tIsland nation\nSingapore\tCountry\nSingapore\tMalaysia\n"
    "Malaysia\tCountry\nMalaysia\tAsia\nIsland nation\tCountry\nAsia\tContinent\nCity\tArea\n"
)
FIGURE_1_SCORES = {
    "Malaysia": 0.5937,
    "Singapore": 0.4849,
    "Country": 0.2526,
    "Asia": 0.2311,
    "Island nation": 0.1844,
    "City": 0.1322,
    "Continent": 0.0770,
    "Area": 0.0441,
}


def dense_solve(adjacency, y, smoothing):
    return np.linalg.solve(np.eye(len(y)) + smoothing * (np.diag(adjacency.sum(axis=1)) - adjacency), y)


@pytest.fixture
def run(cli, tmp_path):
    def propagate_on(edges, turns, *options):
        (tmp_path / "edges.tsv").write_text(edges, encoding="utf-8", newline="")
        result = cli("propagate", "--graph", tmp_path / "edges.tsv", "--top", 0, *options, stdin=turns)
        result.lines = [json.loads(line)["nodes"] for line in result.out.splitlines()]
        return result

    return propagate_on


@pytest.mark.parametrize(
    "edges",
    [
        FIGURE_1,
        "\ufeff" + FIGURE_1.replace("\n", "\t\r\n\r\n"),
        FIGURE_1 + "asia\t SINGAPORE \n",
        FIGURE_1.replace("\n", "\t1.0\n").replace("Island nation", '"Island nation"'),
        FIGURE_1.replace("\t", ", "),
        "My graph, v2\n\nSource;Target;Weight\n" + FIGURE_1.replace("\t", ";"),
    ],
    ids=["clean", "as Windows saves it", "an edge both ways", "weights and quotes", "commas", "a header"],
)
def test_figure_1(run, edges):
    (nodes,) = run(edges, "I'd like to see singapore and Malaysia.", "--lambda", 0.5).lines
    assert [node["label"] for node in nodes] == list(FIGURE_1_SCORES)
    assert [node["f"] for node in nodes] == pytest.approx(list(FIGURE_1_SCORES.values()), abs=5e-5)


def test_memory_fades_and_a_new_dialog_forgets(run):
    lines = run(FIGURE_1, "Asia, Asia\nguide: an island nation\nAsia\n\nCity\n", "--gamma", 0.5).lines
    ys = [{node["id"]: node["y"] for node in nodes if node["y"]} for nodes in lines]
    assert ys == [
        {"Asia": 1},
        {"Asia": 0.5, "Island nation": 1},
        {"Asia": 1.25, "Island nation": 0.5},
        {"City": 1},
    ]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("a b\n", "line 1: expected two labels and perhaps a weight. Put one tab between them."),
        ("a\tb\t1\nb\tc\tweight\n", 'line 2: "weight" is not a weight'),
        ("a\tb\t-1\n", 'line 1: "-1" is not a weight'),
        ("a\tb\tnan\n", 'line 1: "nan" is not a weight'),
        ("a\tb\t1\nb\ta\t2\n", "line 2: this edge was already given another weight."),
        ("\n", "has no edges."),
    ],
)
def test_a_bad_edge_list_is_explained(run, edges, message):
    result = run(edges, "a")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize("option", [("--lambda", -1), ("--lambda", "nan"), ("--gamma", 1.5)])
def test_parameters_out_of_range_are_refused(run, option):
    result = run(FIGURE_1, "Asia", *option)
    assert result.code == 2
    assert "Give a number from 0 to" in result.err


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_agree_with_a_dense_solve(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 150))
    upper = np.triu(
        10 ** random.uniform(-3, 3, (size, size)) * (random.random((size, size)) < random.random() / 8), 1
    )
    y = random.random((size, 3)) * (random.random((size, 3)) < 0.1)
    smoothing = random.choice([0, 1e-9, 0.5, 8, 1000])
    f = propagate(sparse.csr_array(upper + upper.T), y, smoothing)
    assert f == pytest.approx(dense_solve(upper + upper.T, y, smoothing), abs=1e-6)
    assert f.sum(axis=0) == pytest.approx(y.sum(axis=0), abs=1e-6)
    assert f.min() >= 0
    # Nothing forces that sign: a y with negative entries gets its negative scores.
    assert propagate(sparse.csr_array(upper + upper.T), -y, smoothing) == pytest.approx(-f, abs=1e-6)


def test_a_dialog_is_solved_on_its_whole_graph_and_its_words_account_for_each_score():
    graph = DialogGraph(Linker(Knowledge.from_env(), default_ontology()), Tuning(2, 0.5))
    graph.hear("Sushi in Chinatown")
    graph.hear("or Thai food")
    scores = graph.scores
    assert scores.f == pytest.approx(dense_solve(scores.adjacency.toarray(), scores.y, 2), abs=1e-6)
    shares = scores.feeders("Q48")
    assert {word for word, _ in shares} >= {"word:sushi", "word:thai food"}
    assert sum(share for _, share in shares) == pytest.approx(scores.f[scores.graph.index["Q48"]], abs=1e-7)


@pytest.mark.parametrize("line", ["source\ttarget", "Source\ttarget market", "from to\tb"])
def test_an_edge_that_looks_like_a_header_loses_no_edge(line):
    assert len(parse_graph(f"a\tb\n{line}\nb\tc\n".encode(), "edges")) == 3
