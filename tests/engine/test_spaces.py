import numpy as np
import pytest

from warmer_server.engine.spaces import BlankSpace, MatrixSpace, RankSpace, VectorSpace

POINTS = np.random.default_rng(0).normal(size=(150, 19)).astype(np.float32)
MATRIX = np.linalg.norm(POINTS[:, None] - POINTS, axis=2)
RANKS = MATRIX.argsort().argsort().astype(np.float32)


@pytest.mark.parametrize(
    "space", [VectorSpace(POINTS), MatrixSpace(MATRIX), RankSpace(RANKS), BlankSpace(150)]
)
def test_a_distance_is_the_same_however_it_is_asked_for(space):
    targets, items = np.array([7, 3, 149]), np.array([3, 100])
    whole = space.distances(None, None)

    assert whole.dtype == np.float32
    assert not whole.diagonal().any()
    assert np.array_equal(space.distances(targets, None), whole[targets])
    assert np.array_equal(space.distances(None, items), whole[:, items])
    assert np.array_equal(space.distances(targets, items), whole[targets][:, items])


def test_vectors_are_their_euclidean_distance_apart():
    assert VectorSpace(POINTS).distances(None, None) == pytest.approx(MATRIX, rel=1e-5)


@pytest.mark.parametrize("scale", [1e-20, 1e20])
def test_the_scale_of_a_matrix_does_not_matter(scale):
    scaled = MatrixSpace(MATRIX * np.float32(scale)).distances(None, None)
    assert scaled == pytest.approx(MatrixSpace(MATRIX).distances(None, None), rel=1e-5)


def test_a_matrix_is_read_from_the_targets_row():
    space = MatrixSpace(np.array([[0, 1], [3, 0]], np.float32))
    (there,), (back,) = space.distances(np.array([0]), None), space.distances(np.array([1]), None)
    assert back[0] == 3 * there[1]


def test_ranks_keep_their_order():
    assert np.array_equal(RankSpace(RANKS).distances(None, None).argsort(), MATRIX.argsort())
