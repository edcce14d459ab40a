import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofground.stats.conformal import bound, rank, scores_needed


@given(st.integers(0, 10**6), st.integers(1, 999))
def test_rank_is_the_ceiling_in_whole_numbers(count, thousandths):
    assert rank(count, thousandths / 1000) == -(-(count + 1) * (1000 - thousandths) // 1000)


def test_rank_where_floats_slip():
    assert (rank(9, 0.7), rank(149, 0.18), rank(19, 0.05)) == (3, 123, 19)


@pytest.mark.parametrize(("alpha", "needed"), [(0.05, 19), (0.1, 9), (0.2, 4), (0.3, 3), (0.9, 1)])
def test_fewer_scores_than_needed_give_no_bound(alpha, needed):
    assert scores_needed(alpha) == needed
    assert bound(range(needed), alpha) == needed - 1
    assert bound(range(needed - 1), alpha) is None


def test_leaving_each_score_out_covers_exactly_the_promised_share():
    scores = [7 * each % 40 for each in range(40)]
    covered = [score <= bound([each for each in scores if each != score], 0.1) for score in scores]
    assert sum(covered) == 36
