"""Tasks and rewards that users write."""

import json
import re
import shutil
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from dogbench.options import Options
from dogbench.tasks.catalogue import TASKS
from dogbench.world import Episode, World
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.play.screen import Screen
from helpers import QUICK, ROOT, bench, hold, make_world

WAYPOINTS, ENERGY = "examples.waypoints:Waypoints", "examples.energy:reward"


@pytest.fixture(autouse=True)
def _examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("obs", ["egocentric", "camera"])
@pytest.mark.parametrize("dog", ["DogBot", "Puppo", "PuppoPlanner"])
def test_the_examples_make_sound_environments_for_every_dog(dog, obs):
    with gymnasium.make(f"dogbench:{dog}-v0", task=WAYPOINTS, reward=ENERGY, obs=obs) as env:
        check_env(env.unwrapped, skip_render_check=True)
        env.reset(seed=0)
        terms = env.step(np.ones(env.action_space.shape))[4]["reward_terms"]
    assert "progress" in terms
    assert (terms["energy"] < 0) == (dog != "DogBot")


def test_the_examples_fit_a_screen_and_the_guide_shows_them():
    guide = (ROOT / "docs/own-tasks.md").read_text()
    for name in ("waypoints", "energy", "gate", "action_rate"):
        text = (ROOT / f"examples/{name}.py").read_text()
        assert len(text.splitlines()) < 50
    sources = "".join(path.read_text() for path in (ROOT / "examples").glob("*.py"))
    snippets = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    assert len(snippets) >= 3
    assert [snippet for snippet in snippets if snippet not in sources] == []


@pytest.mark.parametrize("dog", ["dogbot", "puppo", "puppo-planner"])
def test_a_task_chooses_the_start_and_what_is_observed(dog):
    world = make_world(dog, task="own_tasks:Home")
    assert world.body.state.position[:2, 0] == pytest.approx([3, 0], abs=0.05)
    seen = dict(zip(world.observation_names, world.observe()[0], strict=True))
    assert (seen["east"], seen["target_ahead"]) == pytest.approx((3, 1), abs=0.05)


@pytest.mark.parametrize("actions", ["torque", "drive"])
def test_a_reward_sees_the_motors_torques_and_the_joints_speeds(actions):
    world = make_world("puppo", actions=actions, reward="own_tasks:torques")
    half = np.full(12, 0.5) if actions == "torque" else np.repeat([1, 0], 12)
    outcome = hold(world, half, 1)
    assert outcome.terms["torque"][0] == pytest.approx(12 * 2.7 / 2)
    assert outcome.terms["speed"][0] == world.body.state.joints.speeds.sum() != 0
    assert outcome.reward[0] == outcome.terms["torque"][0] + outcome.terms["speed"][0]
    assert hold(make_world("dogbot", reward="own_tasks:one_array"), np.zeros(4), 1).reward == 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("task=own_tasks:NoAdvance", "lacks advance"),
        ("task=own_tasks:Stranger", "lacks advance, .*max_steps.*subclass dogbench.tasks.Task"),
        ("task=own_tasks:ScoresOnce", r"advance should give .*whole numbers.*\(dogs,\), not 0"),
        ("task=own_tasks:Forgetful", "__init__ should give the context to super"),
        ("task=own_tasks:Endless", "max_steps should give a whole number"),
        ("task=own_tasks:Fragile", "reset fails with AttributeError.*nowhere"),
        ("task=own_tasks:Flat", r"target should give .*\(3, dogs\)"),
        ("task=own_tasks:Blind", r"sensors should give .*\(2, dogs\)"),
        ("task=own_tasks:Inexpert", "expert fails with KeyError"),
        ("task=own_tasks:Scribbling", "way_ahead fails with .*read-only"),
        ("task=own_tasks:Unwinnable", "winning_score should give a whole number over 0"),
        ("task=own_tasks:torques", "should be a class"),
        ("task=own_tasks:Nobody", "cannot import task"),
        ("task=own_tasks:Home,boxes=2", "boxes=2 would change nothing"),
        (f"task={WAYPOINTS},task_kwargs.post=2", "did you mean 'posts'"),
        (f"task={WAYPOINTS},task_kwargs.posts=few", "task setting posts: .*integer"),
        ("task_kwargs.posts=2", "this task has none"),
        ("reward=own_tasks:one_number", "reward own_tasks:one_number should give an array"),
        ("reward=lavish", "head-first, dense, sparse"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(settings, message, tmp_path):
    with pytest.raises(api.InputError, match=message):
        api.run(f"dogbot:{settings}", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.processes
def test_a_run_on_ones_own_code_opens_without_it_and_imports_it_only_when_named(
    tmp_path, monkeypatch
):
    work, out = tmp_path / "work", tmp_path / "out"
    work.mkdir()
    shutil.copy(ROOT / "examples/waypoints.py", work / "my_course.py")
    shutil.copy(ROOT / "examples/energy.py", work / "my_pay.py")
    own = {"task": "my_course:Waypoints", "reward": "my_pay:reward"}
    lines = [f'{key} = "{name}"' for key, name in own.items()]
    (work / "s.toml").write_text(
        "\n".join([*lines, "task_kwargs.posts = 2", 'agents = ["dogbot"]'])
    )
    bench("run", "--config", "s.toml", "--steps", 1, "--seeds", 1, *QUICK, "--out", out, cwd=work)
    seed = out / "dogbot/seed-0"

    monkeypatch.syspath_prepend(work)
    monkeypatch.setattr(Screen, "draw", lambda _: np.zeros((4, 4, 3), np.uint8))
    (agent,) = api.report(out, quiet=True)["agents"].values()
    assert (agent["settings"]["task"], agent["scripted_test"]["score"]) == (own["task"], 2)
    assert load_policy(seed).options.task_kwargs == {"posts": 2}
    api.evaluate(seed, task="reach", reward="dense", episodes=1)
    api.play(seed, video=tmp_path / "fetch.gif", distance=2, quiet=True)
    with pytest.raises(api.InputError, match="if you trust that code, pass --task my_course:Way"):
        api.evaluate(seed)
    with pytest.raises(api.InputError, match="if you trust that code, name it again"):
        api.run("dogbot", out=out)
    assert sys.modules.keys().isdisjoint({"my_course", "my_pay"})

    test = json.loads((seed / "result.json").read_text())["test"]
    assert api.evaluate(seed, episodes=1, **own).items() >= test.items()
    assert api.play("scripted", task=own["task"], video=tmp_path / "own.gif", rounds=2) == {
        "scripted": 2
    }


@pytest.mark.figures
def test_a_task_with_its_own_sensors_and_no_expert_trains_and_reports(tmp_path):
    spec = "dogbot:task=own_tasks:NoExpert,obs=camera,envs=2,rollout=4,hold=30"
    bench(
        "run",
        "--agent",
        spec,
        "--steps",
        1,
        "--seeds",
        1,
        *QUICK,
        "--out",
        tmp_path,
        cwd=ROOT / "tests",
    )
    (seed,) = tmp_path.glob("*/seed-0")
    assert load_policy(seed).observation_names == ["east"]
    assert "scripted" not in (tmp_path / "convergence.svg").read_text()
    with pytest.raises(api.InputError, match="observes other values than task=reach gives"):
        api.evaluate(seed, task="reach")


def test_a_dog_that_waits_for_a_gate_is_scored_to_the_end():
    def ahead(observations):
        return np.tile([1.0, 0, 0, 0], (len(observations), 1))

    ahead_scores = api.evaluate(ahead, dog="dogbot", task="examples.gate:Gate", episodes=3)
    assert (ahead_scores["success"], ahead_scores["path_efficiency"]) == (1, None)
    assert api.evaluate("scripted", task="examples.gate:Gate", episodes=3)["success"] == 1


def test_only_a_task_that_says_so_itself_is_static():
    changing = [name for name, task in TASKS.items() if not task.is_static]
    assert changing == ["whistle", "routine", "velocity"]
    assert not any(type("Mine", (task,), {}).is_static for task in TASKS.values())


def test_the_return_of_a_dog_at_rest_is_not_extrapolated_from_ones_own_reward():
    def crouch(observations):
        return np.tile([0, 0, 0, 1.0], (len(observations), 1))

    usual, charged = (
        api.evaluate(crouch, dog="dogbot", task="hoop", episodes=1, **own)["mean_return"]
        for own in ({}, {"reward": "examples.action_rate:reward"})
    )
    assert charged - usual == pytest.approx(-0.001 / 4)  # for its one change of action


@pytest.mark.parametrize("dog", ["dogbot", "puppo"])
@pytest.mark.parametrize("own", [{"reward": "own_tasks:meddling"}, {"task": "own_tasks:Meddling"}])
def test_a_reward_cannot_change_the_dog(dog, own):
    worlds = [make_world(dog, **{"task": "own_tasks:Home"} | each) for each in ({}, own)]
    for world in worlds:
        assert not hold(world, np.full(world.action_space.shape, 0.3), 5).terminated[0]
    assert (worlds[0].observe() == worlds[1].observe()).all()
    assert (worlds[0].body.state.joints.efforts == worlds[1].body.state.joints.efforts).all()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ("reward=own_tasks:nan_when_moving", "reward own_tasks:nan_when_moving .*'slack', not nan"),
        ("task=own_tasks:NanTerms", "task own_tasks:NanTerms: reward_terms .*'slack', not nan"),
        ("task=own_tasks:Dazzled", "task own_tasks:Dazzled: sensors .*'glare', not inf"),
        ("reward=own_tasks:fickle", "reward own_tasks:fickle should give the same terms"),
    ],
)
def test_a_mistake_that_shows_only_later_is_named_too(own, message, tmp_path):
    spec = f"puppo:{own},envs=2"
    said = bench("run", "--agent", spec, "--seeds", 1, *QUICK, "--out", tmp_path, ok=False)
    assert re.search(message, " ".join(said.split()))
    assert "learning_rate" not in said


def test_a_dog_that_has_no_episode_is_not_held_against_a_reward_or_a_sensor():
    own = {"task": "own_tasks:Dazzled", "reward": "own_tasks:nan_when_unborn"}
    world = World(Options(dog="dogbot", **own), 2)
    world.reset(0, Episode(0))
    assert world.step(np.zeros((2, 4)), np.array([True, False])).reward.tolist() == [1, 0]
    assert np.isfinite(world.observe()).all()


def test_a_reward_sees_the_actions_that_took_effect():
    def seen(world, first, active=None):
        terms = world.step([[first, 0, 0, 0]], active).terms
        return terms["now"][0], terms["before"][0]

    world = make_world("dogbot", reward="own_tasks:actions")
    assert [seen(world, first) for first in (0.5, 7, 7)] == [(0.5, 0), (1, 0.5), (1, 1)]
    seen(world, -1, np.array([False]))
    assert seen(world, 0.25) == (0.25, 1)
    world.reset(0, Episode(0))
    assert seen(world, 0.5) == (0.5, 0)
    assert seen(make_world("dogbot", reward="own_tasks:actions", actions="discrete"), 4) == (4, 1)
    assert seen(make_world("dogbot", reward="own_tasks:actions", task="maze"), 1) == (0, 0)
