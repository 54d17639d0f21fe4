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


def fixed(dense, smoothing):
    return FixedGraph([str(node) for node in range(len(dense))], sparse.csr_array(dense), smoothing)


def inverse(dense, smoothing):
    return np.linalg.inv(np.eye(len(dense)) + smoothing * (np.diag(dense.sum(axis=1)) - dense))


@pytest.mark.parametrize(("size", "smoothing"), [(1, 1), (9, 0.5), (300, 0), (300, 1), (400, 8), (400, 1000)])
@pytest.mark.parametrize("largest_core", [6000, 0])
def test_solves_match_a_dense_inverse(size, smoothing, largest_core, monkeypatch):
    monkeypatch.setattr(fixed_graph, "LARGEST_CORE", largest_core)
    dense = random_graph(size + int(smoothing), size)
    graph, expected = fixed(dense, smoothing), inverse(dense, smoothing)
    y = np.random.default_rng(0).random((size, 3))
    np.testing.assert_allclose(graph.solve(y), expected @ y, atol=1e-8)
    np.testing.assert_allclose(graph.solve(y[:, 0]), expected @ y[:, 0], atol=1e-8)


@pytest.mark.parametrize(
    "dense", [np.zeros((200, 200)), np.eye(200, k=1) + np.eye(200, k=-1), 1 - np.eye(200)]
)
def test_no_edges_a_chain_and_a_clique(dense):
    found = fixed(dense, 2).solve(np.eye(200))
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
    named = {frozenset(map(str, pair)): weight for pair, weight in changes.items()}
    found = fixed(dense, 3).solve_each([("150", named), (str(one), named), ("40", {}), ("alone", {})])
    np.testing.assert_allclose(found[:, :2], inverse(changed, 3)[:150, [150, one]], atol=1e-8)
    np.testing.assert_allclose(found[:, 2], inverse(dense, 3)[40], atol=1e-12)
    assert not found[:, 3].any()
