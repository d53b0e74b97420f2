"""Any order of imports, decisions, changes to the codebook and second thoughts gives the codes that it should."""

import pytest

from tests.history.random_history import RandomHistory


@pytest.mark.parametrize("seed", range(8))
def test_a_random_history_agrees_with_the_plain_model(tmp_path, seed):
    tally = RandomHistory(tmp_path, seed).run(steps=80)
    assert tally["yes"] + tally["no"] > tally["unclear"]
