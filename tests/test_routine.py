"""The routine, and the task selector that joins separately trained policies."""

import json
import shutil

import numpy as np
import pytest

from dogbench.settings import InputError
from dogbench.world import Episode
from dogbench_baselines.evaluation.controllers import open_controller
from dogbench_baselines.evaluation.episodes import Rollout, evaluate
from dogbench_baselines.evaluation.selector import TaskSelector, Trick
from dogbench_baselines.policies.names import shipped_policies
from dogbench_harness import api
from dogbench_harness.play.live import Live
from dogbench_harness.play.routine_game import RoutineGame
from helpers import bench, hold, make_world


def test_a_seed_decides_five_commands_that_include_every_kind():
    world = make_world("dogbot", 40, task="routine")
    sequences = [tuple(commands) for commands in world.task.to_come.values()]
    assert all(len(each) == 5 and set(each) == {"fetch", "hoop", "come"} for each in sequences)
    assert len(set(sequences)) > 25
    assert tuple(make_world("dogbot", seed=7, task="routine").task.to_come[0]) == sequences[7]


def test_a_dog_that_is_called_is_not_told_where_to_go():
    world = make_world("dogbot", task="routine")
    for command in ("hoop", "come"):
        world.task.order(0, [command])
        hold(world, np.zeros(4), 25)
        seen = dict(zip(world.observation_names, world.observe()[0], strict=True))
        assert seen[f"command_{command}"] == 1
        told = [value for name, value in seen.items() if name.startswith(("target_", "hoop_"))]
        assert any(told) == (command == "hoop")


def test_dogbot_does_a_routine_with_its_shipped_tricks():
    scores = json.loads(bench("eval", "dogbot", "--task", "routine", "--episodes", 10, "--json"))
    assert scores["success"] >= 0.9
    assert scores["tricks"] == {
        "fetch": "shipped:dogbot",
        "hoop": "shipped:dogbot-hoop",
        "come": "shipped:dogbot-whistle",
    }


def test_the_planner_leaves_out_the_hoop():
    scores = api.evaluate("puppo-planner", task="routine", episodes=1)
    assert (list(scores["tricks"]), scores["score"]) == (["fetch", "come"], 5)


def test_a_trick_of_ones_own_takes_over_its_command():
    deaf = ("--trick", "come=dogbot", "--task-kwargs.commands", '["come"]', "--episodes", 2)
    scores = json.loads(bench("eval", "dogbot", "--task", "routine", *deaf, "--json"))
    assert (scores["tricks"], scores["success"]) == ({"come": "shipped:dogbot"}, 0)


@pytest.mark.parametrize(
    ("policy", "options", "words"),
    [
        ("dogbot", {"tricks": {"sit": "dogbot"}}, "unknown trick 'sit'"),
        ("dogbot", {"tricks": {"come": "dogbot-maze"}}, "observes cue_0"),
        ("dogbot", {"tricks": {"come": "puppo-planner"}}, "cannot drive dogbot"),
        ("dogbot", {"tricks": {"fetch": "paper-6"}}, "obs=camera"),
        ("dogbot", {"tricks": {"come": lambda seen: seen}}, "which values it observes"),
        ("dogbot", {"tricks": {"come": "dogbot"}, "task": "fetch"}, "needs --task routine"),
        ("puppo", {"task_kwargs": {"commands": ["come"]}}, "add --trick come=POLICY"),
        ("scripted", {"task_kwargs": {"commands": ["hoop"]}}, "needs fetch or come"),
    ],
)
def test_a_trick_that_cannot_work_is_refused(policy, options, words):
    with pytest.raises(InputError, match=words):
        api.evaluate(policy, episodes=1, **{"task": "routine"} | options)


def test_a_routine_imports_no_code_that_a_policy_names(tmp_path):
    folder = shutil.copytree(shipped_policies()["dogbot"], tmp_path / "policy")
    stored = json.loads((folder / "policy.json").read_text())
    stored["options"]["reward"] = "examples.energy:thrifty"
    (folder / "policy.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="if you trust that code"):
        api.evaluate(folder, task="routine")


class Counting:
    """Remembers how many decisions it has made since it was last fresh, and steers by that."""

    hold, has_memory, decisions = 3, True, 0

    def act(self, observation, fresh):
        self.decisions = 1 if fresh.all() else self.decisions + 1
        return np.array([[0, 0, 0, -self.decisions / 100]])


def test_each_dog_has_its_own_action_repeat_and_memory():
    world = make_world("dogbot", 2, task="routine", task_kwargs={"commands": ["come"]})
    selector = TaskSelector({"come": Trick("mine", Counting(), ["height"], world)}, world)
    rollout, counts = Rollout(selector, world), []
    rollout.start(0, Episode(0))
    for step in range(60):
        if step == 4:
            rollout.start(1, Episode(1))
        if step == 30:
            world.task.order(0, ["come"])
        counts.append(np.rint(-100 * rollout.next_actions()[:, 3]))
        world.step(np.zeros((2, 4)), rollout.playing)
    first, second = np.transpose(counts).tolist()
    assert first[19:28] == first[49:58] == second[23:32] == [0, 1, 1, 1, 2, 2, 2, 3, 3]


def test_a_routine_scores_the_same_in_a_batch_as_alone():
    scores = []
    for count in (1, 3):
        selector, world = open_controller("dogbot", None, {"task": "routine"}, count)
        scores.append(evaluate(selector, world, [0, 1, 2]).time_to_target)
    assert scores[0] == pytest.approx(scores[1], rel=0.01)


def test_a_key_gives_each_command_and_the_dog_then_waits():
    game = RoutineGame("dogbot", *open_controller("dogbot", None, {"task": "routine"}), 0)
    keys = Live([game], None, 6.0)
    for done, (key, call) in enumerate((("2", "Hoop!"), ("1", "Fetch!"), ("3", "Come!")), 1):
        keys.step([key], set())
        captions = set()
        for _ in range(700):
            keys.step([], set())
            captions.add(game.caption)
        assert (captions, game.world.score[0]) == ({call, "waits"}, done)
