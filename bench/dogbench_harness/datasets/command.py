"""`bench dataset`: write a policy's episodes as a Minari dataset."""

import importlib.util
import re
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import RepeatAction
from pydantic import Field
from rich.console import Console

from dogbench import ENVIRONMENTS
from dogbench.settings import InputError, Settings
from dogbench.world import World
from dogbench_baselines.counts import format_steps
from dogbench_baselines.evaluation.controllers import AnyPolicy, names_of, open_controller
from dogbench_baselines.evaluation.episodes import Controller
from dogbench_baselines.seeding import MAX_SEED, Stream, episode_seed
from dogbench_harness.console import progress_bars
from dogbench_harness.datasets.episodes import RecordedEpisode, record
from dogbench_harness.store import folders, records

_MAX_EPISODES = 1_000_000
_MAX_BATCH = 128
"""The most episodes that are played, and so held in memory, at once."""


class DatasetSettings(Settings):
    episodes: int = Field(ge=1, le=_MAX_EPISODES)
    seed: int = Field(ge=0, le=MAX_SEED)
    noise: float = Field(ge=0, le=1)


def write_dataset(
    policy: AnyPolicy,
    out: Path,
    settings: DatasetSettings,
    algo: str | None,
    changes: Mapping[str, Any],
    console: Console,
) -> dict[str, Any]:
    """Write the dataset into the folder `out`, whole or not at all. Return its own metadata."""
    if not all(map(importlib.util.find_spec, ("minari", "h5py"))):
        raise InputError('a dataset needs Minari; run `pip install "minari[hdf5]"`')
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is not an empty folder; choose another --out")
    controller, world = open_controller(policy, algo, changes)
    world.close()
    # An episode of pictures takes up to 100 MB, so those are played one at a time.
    at_once = 1 if world.options.obs == "camera" else min(settings.episodes, _MAX_BATCH)
    controller, world = open_controller(policy, algo, changes, at_once)
    folders.make_folder(out.parent)
    beside = out.resolve().parent  # Minari cannot write to a relative path
    with closing(world), tempfile.TemporaryDirectory(".partial", ".", beside) as partial:
        made = _write(controller, world, Path(partial, "data"), settings, console)
        made = names_of(policy, controller) | made
        _describe(Path(partial, "data"), out.resolve().name, made)
        folders.make_folder(out)
        Path(partial, "data").rename(out / "data")
    console.print(
        f"Wrote {out}: {settings.episodes} episodes and {format_steps(made['steps'])} steps of "
        f"{made['policy']}, which won {made['success']:.0%} of them.",
        soft_wrap=True,
    )
    return made


def _write(
    controller: Controller, world: World, folder: Path, settings: DatasetSettings, console: Console
) -> dict[str, Any]:
    from minari.dataset.minari_storage import MinariStorage

    spaces, spec = (world.observation_space, world.action_space), _spec(world, controller.hold)
    # JPEG would blur away a distant box, and a replay would no longer give the same pictures.
    storage = MinariStorage.new(folder, *spaces, spec, jpeg_encoding=False)
    started, done, won, steps, returns = time.process_time(), 0, 0, 0, 0.0
    with progress_bars(console) as (bars, show):
        bar = bars.add_task("episodes", total=settings.episodes, note="")
        while done < settings.episodes:
            indices = range(done, min(done + world.count, settings.episodes))
            # HDF5 takes a signed seed.
            seeds = [episode_seed(settings.seed, Stream.DATASET, index) >> 1 for index in indices]
            line = f"{done} of {settings.episodes} episodes"
            bars.update(bar, completed=done, note=line)
            episodes = record(controller, world, seeds, settings.noise, lambda: show(line))  # noqa: B023
            storage.update_episodes(map(_buffer, episodes))
            done += len(episodes)
            won += sum(episode.succeeded for episode in episodes)
            steps += sum(episode.steps for episode in episodes)
            returns += sum(float(episode.rewards.sum()) for episode in episodes)
            del episodes  # before the next ones are played
    return {
        **settings.model_dump(),
        "options": _options(world),
        "hold": controller.hold,
        "observation_names": list(world.observation_names),
        "steps": steps,
        "seconds": round(time.process_time() - started, 3),
        "success": won / done,
        "mean_return": returns / done,
        "provenance": records.provenance().model_dump(),
    }


def _options(world: World) -> dict[str, Any]:
    return world.options.model_dump(mode="json", exclude_none=True)


def _spec(world: World, hold: int) -> EnvSpec:
    """The Gymnasium environment in which a step is one of the dataset's decisions."""
    registered = gymnasium.spec(ENVIRONMENTS[world.options.dog])
    with closing(gymnasium.make(replace(registered, kwargs=_options(world)))) as env:
        spec = (RepeatAction(env, hold) if hold > 1 else env).spec
    assert spec
    return spec


def _buffer(episode: RecordedEpisode) -> Any:
    from minari.data_collector import EpisodeBuffer

    is_last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
    fields: dict[str, Any] = {
        "observations": episode.observations,
        "actions": episode.actions,
        "rewards": episode.rewards,
        "terminations": is_last & episode.terminated,
        "truncations": is_last & episode.truncated,
        # Minari's infos have a row for each observation, so the last action is repeated.
        "infos": {
            "policy_action": np.concatenate([episode.policy_actions, episode.policy_actions[-1:]]),
            "is_success": np.append(False, is_last & episode.succeeded),
        },
    }
    return EpisodeBuffer(seed=episode.seed, **fields)


def _describe(folder: Path, name: str, made: dict[str, Any]) -> None:
    """Add the metadata that Minari's loader needs, and under `dogbench` what made the dataset."""
    from minari.dataset.minari_storage import MinariStorage

    name = re.sub(r"[^\w-]", "-", name)
    MinariStorage.read(folder).update_metadata(
        {
            "dataset_id": name if re.search(r".-v\d+$", name) else f"{name}-v0",
            "minari_version": metadata.version("minari"),
            "algorithm_name": made["policy"],
            "requirements": [f"dogbench=={metadata.version('dogbench')}"],
            "dogbench": made,
        }
    )
