import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofground.stats.means import ClusteredMean, t_quantile
from proofground.stats.pass_at_k import pass_at_k


def mean_of(clusters):
    mean = ClusteredMean()
    for values in clusters:
        mean.add(values)
    return mean


@pytest.mark.parametrize(("degrees", "value"), [(1, 12.706), (4, 2.776), (9, 2.262), (120, 1.980)])
def test_students_quantile(degrees, value):
    assert t_quantile(degrees) == pytest.approx(value, abs=2e-3)


def test_single_rollouts_give_the_textbook_intervals():
    assert mean_of([[1]] * 8 + [[0]] * 2).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert mean_of([[0]] * 32).interval == pytest.approx((0, 0.1072), abs=1e-4)
    assert mean_of([[2], [4], [6]]).interval == pytest.approx((0, 8.968), abs=1e-3)
    assert mean_of([[1, 0]]).interval is None


def test_an_interval_passes_one_only_if_a_value_does():
    assert mean_of([[0.4], [1], [1]]).interval == (0, 1)
    assert mean_of([[0.4], [1], [1.1]]).interval[1] > 1.1


def test_repeating_a_rollout_does_not_narrow_the_interval():
    values = [0, 1, 1, 0, 1, 1, 1]
    once = mean_of([value] for value in values).interval
    assert mean_of([value] * 16 for value in values).interval == pytest.approx(once)


@pytest.mark.parametrize("scale", [1, 1.7])
@pytest.mark.parametrize("spread", [0.2, 1, 20])
def test_intervals_cover_as_they_claim(spread, scale):
    rng, covered = random.Random(0), 0
    for _ in range(500):
        rates = [rng.betavariate(0.6 * spread, 1.4 * spread) for _ in range(40)]
        low, high = mean_of([scale * (rng.random() < p) for _ in range(4)] for p in rates).interval
        covered += low <= 0.3 * scale <= high
    assert 0.92 <= covered / 500 <= 0.985


@given(st.lists(st.booleans(), min_size=1, max_size=8))
def test_pass_at_k_is_the_share_of_subsets_with_a_success(wins):
    for k, chance in pass_at_k({(len(wins), sum(wins)): 3}).items():
        subsets = list(combinations(wins, k))
        assert chance == pytest.approx(sum(map(any, subsets)) / len(subsets))


def test_a_task_with_too_few_rollouts_is_left_out():
    assert pass_at_k({(2, 0): 3, (1, 1): 1}) == {1: 0.25, 2: 0}
