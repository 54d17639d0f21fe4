"""The paper on a page against a dense solve, and the fast path and the tracker against the page."""

import numpy as np
import pytest
import torch
from toy_corpus import UNSEEN, knowledge_of_dishes, toy_corpus

from kgdst.dialog import silent
from kgdst.evaluation.evaluate import evaluate
from kgdst.evaluation.grid import threshold_scores
from kgdst.graph.graph import Edge, Graph, Node
from kgdst.linking.linker import Linker, Patch
from kgdst.linking.presets import Tuning, find_preset
from kgdst.linking.terms import Term, linked_terms
from kgdst.trackers import train_tracker
from kgdst.trackers.conversation import track_dialog
from kgdst.trackers.model_file import load_model, save_model
from kgdst.trackers.network import paper
from kgdst.trackers.network.dataset import Dataset
from kgdst.trackers.network.features import make_features
from kgdst.trackers.network.options import Options, choose_options
from kgdst.trackers.network.training import fast_batches, literal_batches, make_inputs

CORPUS = toy_corpus()
QUICK = {"rate": 0.01, "epochs": 12, "discount": 0.8}


@pytest.fixture(scope="module")
def knowledge(tmp_path_factory):
    return knowledge_of_dishes(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def literal(knowledge, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "paper.kgdst"
    save_model(train_tracker("paper", CORPUS, knowledge, recipe="paper", **QUICK), path)
    return load_model(path)


def test_f_is_equation_4_on_the_graph_with_the_new_words():
    a, b, new = (Node(name, name, ("file",)) for name in ("a", "b", "new"))
    graph = Graph([a, b], [Edge("a", "", "b", 1.0, "file")])
    word = Term("new", "new", Patch((new,), (Edge("new", "", "b", 2.0, "file"),)))
    f = paper.features(graph, [{Term("a", "a"): 1.0}, {word: 0.8}], Options(smoothing=3, discount=0.5))
    laplacian = np.array([[1, -1, 0], [-1, 3, -2], [0, -2, 2]])
    assert f == pytest.approx(np.linalg.solve(np.eye(3) + 3 * laplacian, [0.5, 0, 0.8])[:2])
    assert len(graph) == 2


@pytest.mark.parametrize(("preset", "smoothing"), [("paper", 0.5), ("default", 8)])
def test_the_fast_inputs_are_f_in_an_orthonormal_basis(preset, smoothing, knowledge):
    options = choose_options("paper", "paper-fast", preset=preset, smoothing=smoothing, discount=0.5)
    dataset = Dataset(CORPUS, knowledge, options, silent, spare_dev=True)
    coordinates, _ = make_inputs(dataset, make_features("paper", dataset, options, seed=0), silent)
    rows = np.arange(40)
    fast = fast_batches(dataset.train, coordinates, options).inputs(rows)
    spans = dataset.train.spans[rows]
    f = np.array([paper.features(dataset.graph, dataset.said[0][start:end], options) for start, end in spans])
    assert fast.shape[1] == len(dataset.vocabulary) < f.shape[1]
    np.testing.assert_allclose(fast @ fast.T, f @ f.T, atol=1e-4 * (f @ f.T).max())


def test_the_recipe_trains_on_f_with_an_input_for_each_node(literal, knowledge):
    usual = choose_options("paper", "paper")
    assert (usual.preset, usual.smoothing, usual.threshold, usual.rate) == ("paper", 0.5, 0.2, 2.5e-5)
    dataset = Dataset(CORPUS, knowledge, literal.options, silent, spare_dev=True)
    assert all(node.startswith(("word:", "Q9")) for node in dataset.graph.index)
    assert literal.layers[0].shape == (1, len(dataset.graph), 128)
    train, _ = literal_batches(dataset, literal.options, silent)
    (y,) = dataset.train.y(0.8)
    np.testing.assert_allclose(train.inputs(np.arange(len(train))).sum(axis=1), y.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("turns", [["I want gomzi", "The south", "No, tarmuk"], *([dish] for dish in UNSEEN)])
def test_the_tracker_gives_the_pages_probabilities(turns, literal, knowledge):
    options, outputs = literal.options, literal.outputs.triples
    graph = Dataset(CORPUS, knowledge, options, silent, spare_dev=True).graph
    network = paper.Network(len(graph), np.zeros(len(outputs)), options, np.random.default_rng(0)).eval()
    for parameter, layer in zip(network.parameters(), literal.layers, strict=True):
        parameter.data = paper.tensor(layer.copy()).reshape(parameter.shape)
    readings = Linker(knowledge, CORPUS.ontology, find_preset("paper")).read_many(turns)
    f = paper.features(graph, [dict.fromkeys(linked_terms(reading), 1.0) for reading in readings], options)
    above = paper.predict(network, f, outputs, 0.01)
    best = {slot: (value, p) for (_, slot, value), p in sorted(above.items(), key=lambda item: item[1])}
    state = track_dialog(literal, turns, knowledge, Tuning(threshold=0.01))[-1]
    assert "food" in best
    assert {b.slot: (b.value, pytest.approx(b.confidence, abs=1e-5)) for b in state.beliefs} == best


def test_the_fast_path_learns_what_the_page_does(literal, knowledge):
    fast = train_tracker("paper", CORPUS, knowledge, recipe="paper-fast", **QUICK)
    assert fast.layers[0].shape[1] < literal.layers[0].shape[1]
    ours, theirs = (evaluate(model, CORPUS, "dev", knowledge).scores for model in (fast, literal))
    assert theirs == threshold_scores(literal)[0.2]
    assert theirs.schedule1.f1 > 0.9
    assert ours.schedule1.f1 == pytest.approx(theirs.schedule1.f1, abs=0.02)


def test_the_page_trains_by_itself_on_plain_tensors():
    options, f = Options(rate=0.01, epochs=30), paper.tensor(np.eye(3))
    network = paper.Network(3, np.zeros(3), options, np.random.default_rng(0))
    losses = list(paper.train(network, torch.utils.data.TensorDataset(f, f, torch.ones_like(f)), options))
    assert len(losses) == 30
    assert [list(paper.predict(network, row, "abc", 0.5)) for row in np.eye(3)] == [["a"], ["b"], ["c"]]
