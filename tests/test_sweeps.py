"""Sweeps: their grids, their rankings and panel, and the policy of a job's best evaluation."""

import csv
import json

import numpy as np
import pytest

from dogbench.settings import InputError
from dogbench_baselines.policy import load_policy
from dogbench_harness import api
from dogbench_harness.jobs.kept_policies import best_of
from dogbench_harness.report.labels import wrapped
from dogbench_harness.store import records
from dogbench_harness.studies.study import make_study
from helpers import QUICK, SMALL, bench, files_in, made_up_study, resolved

EARLY, LATE, NEVER = [0, 0, 1, 1, 1, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1, 1, 1], [0] * 9


def test_each_agent_gets_every_point_of_the_grid():
    agents = resolved(["dogbot", "puppo:label=P"], sweep=["hold = 1, 2", "gamma=0.9,0.95,"])
    assert [(a.options.dog, a.recipe.hold, a.recipe.gamma) for a in agents] == [
        (dog, hold, gamma)
        for dog in ("dogbot", "puppo")
        for hold in (1, 2)
        for gamma in (0.9, 0.95)
    ]
    assert (agents[0].label, agents[-1].label) == (
        "dogbot:hold=1,gamma=0.9",
        "P (hold=2,gamma=0.95)",
    )


def test_a_file_and_the_command_give_the_same_agents(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text('agents = ["puppo"]\n[sweep]\nhold = [1, 2]\nreward_weights.tilt = [-0.1, 0.0]')
    typed = resolved("puppo", sweep=["hold=1,2", "reward_weights.tilt=-0.1,0.0"])
    assert [(a.folder_name, a.settings()) for a in resolved(config=file)] == [
        (a.folder_name, a.settings()) for a in typed
    ]
    assert [a.recipe.hold for a in resolved(config=file, sweep="hold=8")] == [8, 8]


def test_the_commands_sweep_replaces_what_a_file_sets(tmp_path):
    file = tmp_path / "best.toml"
    file.write_text('[[agents]]\ndog = "dogbot"\nhold = 4')
    assert [a.recipe.hold for a in resolved(config=file, sweep="hold=1,2")] == [1, 2]


def test_a_sweep_takes_lists_and_no_init():
    agents = resolved(
        "dogbot:task=routine", sweep='task_kwargs.commands=["fetch","come"], ["come"]'
    )
    assert [a.options.task_kwargs["commands"] for a in agents] == [["fetch", "come"], ["come"]]
    assert [bool(a.init) for a in resolved("dogbot", sweep="init=none,dogbot")] == [False, True]


def test_more_values_keep_the_default_folder():
    names = {make_study("dogbot", sweep=f"hold={values}").name for values in ("1,2", "1,2,4")}
    assert names == {"dogbot-by-hold"}


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ("hold", "KEY=a,b,c"),
        ("init=,dogbot", "write none"),
        ("decay_steps=15k,15000", "twice"),
        ("hlod=1,2", "did you mean 'hold'"),
        ("seeds=1,2", "cannot be swept"),
        ("gamma=0.9,0.95,hold=2", "a --sweep of its own"),
        ("learning_rate=1e-3,0.001", "twice"),
        (["hold=1", "hold=2"], "swept twice"),
        ({"hold": 2}, "needs a list"),
        ("epochs=2,3", "both set and swept"),
        ("hold=1,99", "dogbot:epochs=2,hold=99"),
        (["hold=1,2,3,4,5,6,7,8,9,10,11", "envs=1,2,3,4,5,6,7,8,9,10"], "at most 100 agents"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(tmp_path, sweep, words):
    with pytest.raises(InputError, match=words):
        api.run("dogbot:epochs=2", sweep=sweep, seeds=1, steps=1, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_resumes_and_takes_more_values(tmp_path):
    command = ("run", "--agent", f"dogbot:{SMALL}", "--seeds", 1, "--steps", 300, *QUICK)
    bench(*command, "--sweep", "hold=2,4", "--out", tmp_path)
    before = files_in(next(tmp_path.glob("*hold-2")))
    said = bench(*command, "--sweep", "hold=1,2,4", "--out", tmp_path)
    assert "2 already finished" in said
    assert "among the 3 variants" in said
    assert files_in(next(tmp_path.glob("*hold-2"))) == before


@pytest.fixture
def swept(tmp_path):
    curves = {"0.0003": [LATE] * 3, "0.001": [EARLY] * 3, "0.01": [NEVER] * 3}
    specs = {f"dogbot:learning_rate={rate}": seeds for rate, seeds in curves.items()}
    return made_up_study(tmp_path / "swept", specs, steps=8000)


def test_the_report_ranks_the_variants_in_one_verdict(swept):
    results = api.report(swept, quiet=True)
    ranked = results["sweep"]["dogbot"]
    assert [variant["values"]["learning_rate"] for variant in ranked] == [0.001, 0.0003, 0.01]
    assert ranked[1]["steps_ratio"]["value"] > 2
    assert results["verdict"].count("\n") == 0
    assert "dogbot:learning_rate=0.001 ranks first of the 3 variants" in results["verdict"]
    with (swept / "curves.csv").open() as file:
        assert {row["learning_rate"] for row in csv.DictReader(file)} == {"0.0003", "0.001", "0.01"}


def test_a_variant_that_ended_early_without_converging_does_not_rank_first(tmp_path):
    curves = {"dogbot:hold=1": [[0, 0]] * 2, "dogbot:hold=2": [LATE] * 2, "dogbot": [EARLY] * 2}
    results = api.report(made_up_study(tmp_path / "study", curves), quiet=True)
    assert [variant["values"]["hold"] for variant in results["sweep"]["dogbot"]][1:] == [2, 1]


def test_agents_that_differ_in_other_ways_are_no_sweep(tmp_path):
    curves = dict.fromkeys(("dogbot", "dogbot:hold=2", "dogbot:gamma=0.9"), (EARLY, LATE))
    results = api.report(made_up_study(tmp_path / "study", curves), quiet=True)
    assert results["sweep"] is None
    with pytest.raises(InputError, match="the sweep panel needs"):
        results.figure("sweep")


def test_the_panel_draws_each_mean_at_its_value(swept):
    results = api.report(swept, quiet=True)
    (panel,) = results.figure("sweep").axes
    means = [agent["steps_to_threshold"]["value"] for agent in results["agents"].values()]
    marks = [line.get_xydata()[0] for line in panel.lines if line.get_marker() in ("o", "^")]
    assert marks == pytest.approx(np.c_[[0.0003, 0.001, 0.01], means])
    assert panel.get_xscale() == "log"


@pytest.mark.parametrize("width", range(8, 50, 4))
def test_a_label_never_wraps_inside_a_number(width):
    label = "dogbot:learning_rate=0.00025,gamma=0.995,reward_weights.tilt=-1e-05 (10 seeds)"
    lines = wrapped(label, width).split("\n")
    assert all(any(n in line for line in lines) for n in ("0.00025", "0.995", "-1e-05"))
    assert "".join(lines).replace(" ", "") == label.replace(" ", "")


def point(step, success, mean_return=0.0):
    values = {"seconds": 0, "train_return": None, "eval_return": mean_return}
    return records.Point(step=step, eval_success=success, **values)


def test_the_best_evaluation_has_the_highest_success_and_then_return():
    curve = [point(0, 0, 9), point(1, 0.85, 2), point(2, 0.85, 1), point(3, 0.12, 5)]
    assert best_of(curve).step == 1


def test_the_best_policy_is_kept_by_default_and_survives_a_longer_run(tmp_path):
    def trained(name, *budgets, **settings):
        for steps in budgets:
            api.run(f"dogbot:{SMALL}", seeds=1, steps=steps, out=tmp_path / name, **settings)
        return next((tmp_path / name).glob("*/seed-0"))

    few = {"eval_episodes": 8, "test_episodes": 1, "quiet": True}
    everything, default = (
        trained("all", 2000, keep_policies=True, **few),
        trained("one", 1500, 2000, **few),
    )
    step = best_of(records.read_run(default).curve).step
    assert json.loads((default / "policies/best.json").read_text())["step"] == step
    assert len(list(default.glob("policies/*/policy.json"))) <= 3
    load_policy(f"{default}@{best_of(records.read_run(trained('short', 1500, **few)).curve).step}")
    best, kept = load_policy(f"{default}@best"), load_policy(f"{everything}@{step}")
    assert all((best.weights[name] == kept.weights[name]).all() for name in best.weights)
    with pytest.raises(InputError, match="--keep-policies"):
        load_policy(f"{default}@1M")
    with pytest.raises(InputError, match="follows a seed's folder"):
        load_policy(f"{tmp_path}@best")
