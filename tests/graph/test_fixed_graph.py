import numpy as np
import pytest
from scipy import sparse

from kgdst.graph import fixed_graph
from kgdst.graph.fixed_graph import FixedGraph


def random_graph(seed, size):
    """Hubs, a fringe and some lone nodes."""
    random = np.random.default_rng(seed)
    edges = int(size * random.uniform(0.5, 6))
    dense = np.zeros((size, size))
    dense[random.integers(size, size=edges), (size * random.random(edges) ** 3).astype(int)] = random.random(
        edges
    )
    np.fill_diagonal(dense, 0)
    return dense + dense.T


def inverse(dense, smoothing):
    return np.linalg.inv(np.eye(len(dense)) + smoothing * (np.diag(dense.sum(axis=1)) - dense))


@pytest.mark.parametrize(("size", "smoothing"), [(1, 1), (9, 0.5), (300, 0), (300, 1), (400, 8), (400, 1000)])
@pytest.mark.parametrize("largest_core", [6000, 0])
def test_solves_match_a_dense_inverse(size, smoothing, largest_core, monkeypatch):
    monkeypatch.setattr(fixed_graph, "LARGEST_CORE", largest_core)
    dense = random_graph(size + int(smoothing), size)
    graph, expected = FixedGraph(sparse.csr_array(dense), smoothing), inverse(dense, smoothing)
    y = np.random.default_rng(0).random((size, 3))
    np.testing.assert_allclose(graph.solve(y), expected @ y, atol=1e-8)
    np.testing.assert_allclose(graph.solve(y[:, 0]), expected @ y[:, 0], atol=1e-8)
    observed = {size - 1: 0.5, 0: 2.0}
    for _ in ("new", "seen"):
        np.testing.assert_allclose(
            graph.propagate(observed), expected[:, list(observed)] @ list(observed.values()), atol=1e-8
        )


@pytest.mark.parametrize(
    "dense", [np.zeros((200, 200)), np.eye(200, k=1) + np.eye(200, k=-1), 1 - np.eye(200)]
)
def test_no_edges_a_chain_and_a_clique(dense):
    found = FixedGraph(sparse.csr_array(dense), 2).columns(range(200))
    np.testing.assert_allclose(found, inverse(dense, 2), atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_a_changed_graph_matches_solving_it_afresh(seed):
    dense = random_graph(seed, 150)
    one, other = np.argwhere(dense)[seed].tolist()
    changes = {(one, other): -dense[one, other], (150, 3): 1.0, (150, 151): 0.5, (151, 90): 2.0, (7, 8): 0.25}
    changed = np.pad(dense, (0, 2))
    for (a, b), weight in changes.items():
        changed[a, b] += weight
        changed[b, a] += weight
    graph = FixedGraph(sparse.csr_array(dense), 3)
    for node in (150, one, 40):
        np.testing.assert_allclose(graph.column_after(node, changes), inverse(changed, 3)[node], atol=1e-12)
    np.testing.assert_allclose(graph.column(40), inverse(dense, 3)[40], atol=1e-12)
