"""`bench tune`, and the published search behind the default recipes."""

import csv
import shutil
from dataclasses import replace

import pytest

from dogbench.tasks import rewards
from dogbench_harness import api
from dogbench_harness.analysis.comparison import load_entries
from dogbench_harness.jobs.runner import Execution
from dogbench_harness.store import records
from dogbench_harness.studies.study import make_study
from dogbench_harness.tuning import objective, ranking
from dogbench_harness.tuning.command import Tuning
from dogbench_harness.tuning.search import Search
from dogbench_harness.tuning.spaces import ON_POLICY
from helpers import ROOT, bench, made_up_study, resolved

SPACE = ON_POLICY.ranges
PUBLISHED = ROOT / "results/tuning"


def made_up_runs(folder, *curves):
    made_up_study(folder, {"dogbot": curves})
    return [records.read_run(folder / f"dogbot/seed-{seed}") for seed in range(len(curves))]


def test_learning_early_and_staying_good_both_score(tmp_path):
    curves = [1] * 6, [0, 1, 1, 1, 1, 1], [0, 0, 1, 1, 1, 1], [0, *[0.85] * 5], [0, 1, 1, 0, 0, 0]
    runs = made_up_runs(tmp_path / "a", *curves, [0, 1, 1])
    best, early, late, short, fallen, cut_off = (objective.score(run, 5000) for run in runs)
    assert best == pytest.approx(1, abs=0.005)
    assert best > early > late > short > fallen
    assert cut_off < 0.7 * early


def test_trials_that_win_nothing_rank_last_by_their_return_in_training(tmp_path):
    winning, losing = made_up_runs(tmp_path / "a", [0, 0, 0.1], [0, 0, 0])

    def earning(last):
        point = losing.curve[-1].model_copy(update={"train_return": last})
        return replace(losing, curve=[*losing.curve[:-1], point])

    runs = losing, earning(-3.0), winning, earning(500.0)
    trials = [Search(ON_POLICY, [], 2000, 0).judge(*pair) for pair in enumerate(runs)]
    assert [trial.number for trial in ranking.by_merit(trials)] == [2, 3, 1, 0]
    assert ranking.Ranked(trials[3], [], 2000).row()["score"] == 0


def test_a_trial_that_lags_is_pruned_once_another_has_converged(tmp_path):
    good, slow, better = made_up_runs(tmp_path / "a", [0, 0, 0, 1, 1, 1], [0] * 6, [0, 0, 1, 1, 1])
    first = Search(ON_POLICY, [], 5000, seed=0)
    assert first.pruned_at(slow) is None
    second = Search(ON_POLICY, [first.judge(0, good)], 5000, seed=0)
    assert [second.pruned_at(run) for run in (slow, better)] == [5000, None]
    assert second.pruned_at(replace(slow, curve=slow.curve[:5])) is None
    assert second.judge(1, slow).merit is None


def test_proposals_follow_from_the_seed_and_the_earlier_trials_alone(tmp_path):
    runs = made_up_runs(tmp_path / "a", *([0, k / 6, 1, 1] for k in range(6)))
    trials = [Search(ON_POLICY, [], 3000, 0).judge(*pair) for pair in enumerate(runs)]
    same, again, other = (Search(ON_POLICY, trials, 3000, s).propose(3) for s in (0, 0, 1))
    assert same == again != other


def test_a_search_runs_resumes_with_its_own_reward_and_writes_a_study(tmp_path, monkeypatch):
    spec = "dogbot:arena_size=10,envs=8,label=Near"
    command = ("tune", "--agent", spec, "--trials", 2, "--finalists", 1, "--seeds", 1)
    command += ("--steps", 1500, "--eval-episodes", 2, "--out", tmp_path)
    assert "Near: the best of 2 trials" in bench(*command)
    results = {path: path.stat().st_mtime_ns for path in tmp_path.rglob(records.RESULT)}
    assert sorted(path.parent.name for path in results) == [f"seed-100{k:04}" for k in (0, 1, 1000)]

    table = (tmp_path / "trials.csv").read_text()
    shutil.rmtree(min(results).parent)
    usual = rewards.REWARDS["head-first"]
    later = replace(usual, weights={**usual.weights, "bounce": -0.1, "time": -1.0})
    monkeypatch.setitem(rewards.REWARDS, "head-first", later)
    ((best, _),) = api.tune(spec, out=tmp_path, quiet=True).values()
    assert (tmp_path / "trials.csv").read_text() == table
    assert sum(path.stat().st_mtime_ns == stamp for path, stamp in results.items()) == 2
    (agent,) = resolved(config=tmp_path / "best.toml")
    assert (agent.label, agent.options.arena_size, agent.recipe.envs) == ("Near", 10, 8)
    assert agent.options.reward_weights == usual.weights | {"bounce": 0}
    assert agent.recipe.model_dump(include=set(SPACE)).items() <= best.items()
    with pytest.raises(api.InputError, match="steps is 1500 there, and 2000 here"):
        api.tune(spec, out=tmp_path, steps=2000)


@pytest.mark.parametrize(
    "keys",
    ["rollout=5", "batch=64,envs=8", "init=dogbot", "algo=sac,envs=1,rollout=3", "algo=trpo"],
)
def test_every_proposal_can_be_run_whatever_is_fixed(keys, tmp_path):
    tuning = Tuning(make_study(f"dogbot:{keys}"), {}, tmp_path, Execution(), None)
    (search,) = tuning._searches
    proposals = Search(search.space, [], 5000, seed=0).propose(8, search.runnable)
    assert len(proposals) == 8
    for proposal in proposals:
        (agent,) = resolved(f"dogbot:{keys}", **proposal)
        assert proposal.items() <= agent.settings().items()


@pytest.mark.slow
def test_own_code_at_the_top_level_is_tuned_and_the_best_recipe_runs(tmp_path):
    (study := tmp_path / "s.toml").write_text(
        'reward = "own_tasks:one_array"\narena_size = 10\nreward_weights.time = -1\n'
        'agents = ["dogbot:rollout=5"]'
    )
    tiny = {"trials": 4, "finalists": 1, "seeds": 1, "steps": 1100, "eval_episodes": 1}
    api.tune(config=study, out=tmp_path / "search", quiet=True, **tiny)
    (best,) = resolved(config=tmp_path / "search/best.toml")
    assert (best.options.reward, best.recipe.rollout) == ("own_tasks:one_array", 5)
    assert best.options.reward_weights["time"] == -1


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("dogbot", {"trials": 0}, "trials"),
        ("dogbot:steps=5k", {}, "the same budget"),
        ("dogbot", {"steps": 500}, "steps"),
        ("dogbot:batch=4000", {}, "batch is at most"),
        ("dogbot:algo=trpo", {"clip": 0.1}, "clip would change nothing"),
    ],
)
def test_bad_input_starts_nothing(agent, settings, message, tmp_path):
    with pytest.raises(api.InputError, match=message):
        api.tune(agent, out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("spec", "folder"), [("dogbot", "dogbot"), ("puppo", "puppo"), ("puppo-planner", "planner")]
)
def test_the_default_recipes_are_the_winners_of_the_published_search(spec, folder):
    (agent,) = resolved([spec])
    with (PUBLISHED / folder / "trials.csv").open() as file:
        trials = [row for row in csv.DictReader(file) if row["agent"] == agent.folder_name]
    (chosen,) = (row for row in trials if row["rank"] == "1")
    (tuned,) = resolved([spec], **{key: chosen[key] for key in SPACE})
    assert tuned.recipe == agent.recipe
    assert len(trials) == 30


def test_the_defaults_of_0_2_can_be_asked_for():
    former = load_entries([ROOT / "results/defaults-0.2/reference"])[:2]
    agents = resolved(config=ROOT / "examples/defaults-0.2.toml")
    assert [agent.settings() for agent in agents] == [each.agent.settings() for each in former]
