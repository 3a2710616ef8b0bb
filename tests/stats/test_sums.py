import numpy as np
import pytest

from scm_spacy.stats.sums import DenseSums, KeyedSums


@pytest.mark.parametrize("first", [np.int16, np.int32])
def test_sums_widen_before_they_overflow(first):
    ones = KeyedSums(1, first)
    ones.add(np.zeros(70_000, int), np.array([[-1]], np.int32), np.zeros(70_000, int))
    assert ones.items()[1].tolist() == [[-70_000]]
    sums = KeyedSums(2, first)
    sums.add(np.array([7, 8, 7, 7]), np.array([[2**30, -(2**30)]], np.int32), np.zeros(4, int))
    keys, values = sums.items()
    assert keys.tolist() == [7, 8]
    assert values.tolist() == [[3 * 2**30, -3 * 2**30], [2**30, -(2**30)]]


def test_dense_sums_grow_with_their_keys():
    sums, values = DenseSums(2), np.array([[1, 10], [2, 20]], np.int32)
    sums.add(np.array([1, 1]), values, np.array([0, 1]))
    sums.add(np.array([40, 1]), values, np.array([1, 1]))
    found = sums.first(50)
    assert found[[0, 1, 40, 49]].tolist() == [[0, 0], [5, 50], [2, 20], [0, 0]]
    assert found.sum() == 77
