"""Hearing: the ears, the whistle task, and that the shipped dog really listens."""

import math
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from dogbench.sensors import ears
from dogbench.state import State
from dogbench.tasks.whistle import LOWEST_PITCH, OWNER
from dogbench.world import Episode
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from helpers import ROOT, hold, make_world


def heard(x, y, spectrum):
    """The mean decibels at the left and the right ear, of a dog that faces along x."""
    count = 400
    state = State.zeros(count)
    state.forward[0] = 1
    places = np.tile(np.reshape([x, y], (2, 1, 1)), count)
    powers = np.tile(np.reshape(spectrum, (-1, 1, 1)), count)
    values = ears.ears(lambda: (places, powers, np.arange(count))).read(state)
    return 10 * values.mean(axis=1).reshape(2, -1)


def test_a_sound_falls_by_six_decibels_at_twice_the_distance():
    assert heard(2, 0, ears.hiss(0)) - heard(4, 0, ears.hiss(0)) == pytest.approx(6, abs=0.1)


def test_the_head_shadows_high_bands_more_than_low_ones():
    left, right = heard(0, 3, ears.hiss(0))
    assert (np.diff(left - right) > 1).all()
    assert 3 < (left - right)[0] < 5


def test_a_tone_is_loudest_in_its_own_band_and_has_the_power_of_a_hiss():
    assert [ears.tone(pitch).argmax() for pitch in ears.BANDS] == list(range(len(ears.BANDS)))
    assert ears.tone(2000).sum() == pytest.approx(ears.hiss(1.5).sum())


def test_held_out_pitches_are_ones_that_training_never_has(monkeypatch):
    pitches, tone = [], ears.tone
    world = make_world("dogbot", task="whistle")
    monkeypatch.setattr(ears, "tone", lambda pitch: pitches.append(pitch) or tone(pitch))

    def slices():
        found = {math.floor(6 * math.log2(pitch / LOWEST_PITCH)) for pitch in pitches}
        pitches.clear()
        return found

    for seed in range(100):
        world.reset(0, Episode(seed))
    in_training = slices()
    api.evaluate("scripted", task="whistle", episodes=60)
    assert (in_training, slices()) == (set(range(0, 12, 2)), set(range(1, 12, 2)))


@pytest.mark.parametrize("obs", ["egocentric", "world", "camera"])
def test_only_the_ears_depend_on_where_the_owner_is(obs):
    world = make_world("dogbot", task="whistle", obs=obs)
    before = world.observe()
    world.task.places[:, OWNER] = world.task.target[:2] = 3 * world.body.state.forward[:2]
    after = world.observe()
    if obs == "camera":
        assert (before["image"] == after["image"]).all()
        before, after = before["body"], after["body"]
    changed = np.array(world.observation_names)[before[0] != after[0]]
    assert len(changed) > 0
    assert set(changed) <= set(ears.NAMES)


def test_both_sources_call_and_pause_and_the_loudspeaker_ends_an_episode():
    world, sounding = make_world("dogbot", task="whistle"), []
    for _ in range(600):
        hold(world, np.zeros(4), 1)
        sounding.append(world.task.sounding[:, 0].copy())
    assert np.mean(sounding, axis=0) == pytest.approx([0.73, 0.73], abs=0.1)
    world.task.places[:, 1 - OWNER] = 0
    assert hold(world, np.zeros(4), 1).failed[0]
    assert world.ending(0) == "wrong_sound"


def test_turning_round_and_round_earns_nothing_and_a_sparse_reward_has_no_such_term():
    world = make_world("dogbot", task="whistle")
    earned = np.cumsum([hold(world, (0, 1, 0, 0), 1).terms["turning"][0] for _ in range(1000)])
    assert np.ptp(earned) == pytest.approx(0.5 * math.pi, abs=0.03)
    sparse = make_world("dogbot", task="whistle", reward="sparse")
    assert hold(sparse, (0, 1, 0, 0), 20).terms["turning"][0] == 0


def test_the_shipped_dog_listens():
    policy = load_policy("dogbot-whistle")
    controls = SimpleNamespace(**runpy.run_path(str(ROOT / "examples/controls.py")))
    at_owner, _, right_way = controls.listening(policy, policy.act, episodes=20)
    assert min(at_owner, right_way + 0.1) >= 0.85
    assert controls.listening(policy, controls.muted(policy), episodes=20)[0] < 0.15
    assert controls.listening(policy, controls.with_ears_swapped(policy), episodes=20)[2] < 0.3
    assert controls.listening(policy, policy.act, exchanged=True, episodes=20)[1] >= 0.85
