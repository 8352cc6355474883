"""Tasks and rewards that users write."""

import json
import re
import shutil
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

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
    for name in ("waypoints", "energy"):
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
