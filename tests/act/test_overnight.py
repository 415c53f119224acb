"""The first days of `benchmarks.overnight`, with flakes that are frequent enough to show in them."""

import pytest

from benchmarks.overnight import simulate


@pytest.mark.parametrize(("seed", "retries"), [(1, False), (2, True)])
def test_left_alone_the_bot_files_flakes_and_does_no_harm(sitegen, seed, retries):
    outcome = simulate(sitegen, [0.002, 0.002, 0.05, 0.2, 0.5], seed, retries=retries, days=10)
    assert outcome.events.keys() == {"bad commits", "outages"}
    assert outcome.healthy_disabled == set()
    assert (outcome.bugs_excused, outcome.real_bugs) == (0, 10)
    assert len(outcome.flaked_thrice) >= 15
    assert len(outcome.delays) >= 0.9 * len(outcome.flaked_thrice)
