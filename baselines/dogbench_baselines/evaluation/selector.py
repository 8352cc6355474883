"""The task selector of a routine, which hands each dog to the policy for its present command."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Flags, Observation, which
from dogbench.options import Options
from dogbench.settings import InputError, unknown
from dogbench.tasks.catalogue import keywords
from dogbench.tasks.routine import COMMANDS, TASK_OF, Routine
from dogbench.world import World
from dogbench_baselines.evaluation.episodes import Controller
from dogbench_baselines.policies.names import shipped_policies


def tricks_for(
    options: Options, policy: Any, its_task: str, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Choose the policy for each command of a routine: the `given`, `policy`, or a shipped one.

    `policy` serves the command whose task it was trained on, or else fetch. Unless the options
    name the commands, those for which there is no policy are left out.
    """
    for command in given.keys() - set(COMMANDS):
        raise unknown("trick", command, COMMANDS)
    shipped: dict[str, Any] = {
        command: f"shipped:{name}"
        for command, task in TASK_OF.items()
        if (name := options.dog if task == "fetch" else f"{options.dog}-{task}")
        in shipped_policies()
    }
    its_command = next((c for c, task in TASK_OF.items() if task == its_task), "fetch")
    known: dict[str, Any] = {**shipped, its_command: policy, **given}
    asked = keywords(Routine, 1, options.task_kwargs, "task setting").get("commands", known)
    for command in given.keys() - set(asked):
        raise InputError(f"--trick {command} would change nothing, as it is not among the commands")
    for command in set(asked) - known.keys():
        raise InputError(
            f"{options.dog} knows no {command}; leave it out, or add --trick {command}=POLICY"
        )
    return {command: known[command] for command in COMMANDS if command in asked}


class Trick:
    """A policy for one command, which is given only the values that it was trained on."""

    def __init__(self, name: str, policy: Controller, inputs: Sequence[str], world: World) -> None:
        if missing := [each for each in inputs if each not in world.observation_names]:
            raise InputError(f"{name} observes {missing[0]}, which this routine does not give")
        self.name, self.hold, self._policy = name, policy.hold, policy
        self._columns = [world.observation_names.index(each) for each in inputs]
        self._of_dog: dict[int, Controller] = {}
        """A copy for each dog, if the policy has a memory, since the dogs decide at other times."""

    def act(self, observation: Observation, env_ids: list[int], fresh: Flags) -> NDArray[Any]:
        if not self._policy.has_memory:
            return self._policy.act(self._inputs(observation, env_ids), fresh[env_ids])
        for env_id in set(env_ids) - self._of_dog.keys():
            self._of_dog[env_id] = copy.copy(self._policy)
        return np.concatenate(
            [self._of_dog[i].act(self._inputs(observation, [i]), fresh[[i]]) for i in env_ids]
        )

    def _inputs(self, observation: Observation, env_ids: list[int]) -> Observation:
        values = _vectors(observation)[env_ids][:, self._columns]
        if not isinstance(observation, dict):
            return values
        pictures = observation["image"][env_ids]
        return {"image": pictures, "body": values} if self._columns else pictures


class TaskSelector:
    """A controller that reads the command from each dog's observation, and asks that trick."""

    hold = 1
    has_memory = True

    def __init__(self, tricks: Mapping[str, Trick], world: World) -> None:
        self.tricks, self._rest = tricks, world.body.rest
        self._columns = [world.observation_names.index(f"command_{name}") for name in tricks]
        self._actions = np.tile(self._rest, (world.count, 1))
        self._steps = np.zeros((len(tricks), world.count), int)
        """The steps for which each trick has had each dog, or 0 if it does not have it."""

    def act(self, observation: Observation, fresh: Flags) -> NDArray[Any]:
        in_force = _vectors(observation)[:, self._columns].T > 0
        self._steps *= in_force
        self._actions[~in_force.any(axis=0)] = self._rest
        for trick, doing, steps in zip(self.tricks.values(), in_force, self._steps, strict=True):
            if due := which(doing & (steps % trick.hold == 0)):
                # The planner takes only the first two of a DogBot policy's actions.
                self._actions[due] = trick.act(observation, due, steps == 0)[:, : len(self._rest)]
        self._steps += in_force
        return self._actions.copy()


def _vectors(observation: Observation) -> Any:
    return observation["body"] if isinstance(observation, dict) else observation
