import numpy as np
import pytest
from scipy import sparse

from kgdst.errors import InputError
from kgdst.induction.walk import one_layer, two_layers


def random_weights(rng, rows, columns):
    """Sparse enough that isolated nodes and edgeless layers are common."""
    return rng.random((rows, columns)) * (rng.random((rows, columns)) < rng.choice([0, 0.1, 0.5]))


def stochastic(weights, restart):
    return np.array([column / column.sum() if column.any() else restart for column in weights.T]).T


@pytest.mark.parametrize("seed", range(40))
def test_walks_agree_with_their_closed_forms(seed):
    rng = np.random.default_rng(seed)
    slots, words = rng.integers(1, 12, size=2)
    alpha = rng.choice([0, 0.3, 0.9, 0.99])
    ss, sw, ww = (random_weights(rng, *shape) for shape in [(slots, slots), (slots, words), (words, words)])
    s0, w0 = rng.dirichlet(np.ones(slots)), rng.dirichlet(np.ones(words))

    expected = np.linalg.solve(np.eye(slots) - alpha * stochastic(ss, s0), (1 - alpha) * s0)
    assert one_layer(ss, 7 * s0, alpha).slots[-1] == pytest.approx(expected, abs=1e-7)

    system = np.block(
        [
            [np.eye(slots), -alpha * stochastic(ss, s0) @ stochastic(sw, s0)],
            [-alpha * stochastic(ww, w0) @ stochastic(sw.T, w0), np.eye(words)],
        ]
    )
    expected = np.linalg.solve(system, (1 - alpha) * np.concatenate([s0, w0]))
    walk = two_layers(sparse.csr_array(ss), sparse.coo_array(sw), ww, 7 * s0, 3 * w0, alpha)
    assert np.concatenate([walk.slots[-1], walk.words[-1]]) == pytest.approx(expected, abs=1e-7)
    assert walk.slots[0] == pytest.approx(s0)
    assert walk.slots.sum(axis=1) == pytest.approx(1)
    assert walk.words.sum(axis=1) == pytest.approx(1)


def test_an_empty_layer_leaves_the_other_at_its_prior():
    none, pair = np.zeros((0, 0)), np.array([[0, 1], [1, 0]])
    assert two_layers(pair, np.zeros((2, 0)), none, [3, 1], []).slots[-1].tolist() == [0.75, 0.25]
    assert two_layers(none, np.zeros((0, 2)), pair, [], [3, 1]).words[-1].tolist() == [0.75, 0.25]
    assert two_layers(none, none, none, [], []).slots[-1].size == 0
    assert one_layer(none, []).slots[-1].size == 0


def test_a_prior_of_zeros_is_uniform():
    assert one_layer(np.zeros((2, 2)), [0, 0]).slots[-1] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("weights", "alpha"), [([[1]], 1), ([[1]], -0.1), ([[1]], np.nan), ([[-1]], 0.9), ([[np.inf]], 0.9)]
)
def test_numbers_that_would_not_converge_are_refused(weights, alpha):
    with pytest.raises(InputError):
        one_layer(weights, [1], alpha)
