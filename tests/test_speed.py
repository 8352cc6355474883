"""The parts of `bench speed` that need no long measurement."""

from dogbench_harness.speed import environments
from dogbench_harness.speed.timing import microseconds


def test_both_kinds_of_action_are_timed_alone_and_in_a_batch(monkeypatch):
    monkeypatch.setattr(environments, "_LIGHT", {1: 3, 2: 3})
    for actions in ("continuous", "discrete"):
        alone, batch = environments._step_costs("dogbot", "actions", actions)
        assert float(alone) > 0
        assert batch.endswith(" (2)")


def test_microseconds_have_four_figures_and_no_exponent():
    assert [microseconds(seconds) for seconds in (1.23456e-6, 0.0123456)] == ["1.235", "12350"]
