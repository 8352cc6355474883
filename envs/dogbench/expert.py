"""A task's scripted expert, which steers the dogs of a world whatever they observe."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dogbench.arrays import Observation
from dogbench.bodies.controls import Controls
from dogbench.sensors.sensor import SensorArray
from dogbench.settings import InputError
from dogbench.tasks.checking import blaming
from dogbench.world import World


class Expert:
    def __init__(self, world: World) -> None:
        if not world.task.has_expert:
            raise InputError(f"task={world.options.task} has no scripted expert")
        if not world.options.kind.plans:
            raise InputError(
                "the scripted expert only steers, so it is for dogbot and puppo-planner; "
                "Puppo's teacher must be a trained policy, such as the shipped `puppo`"
            )
        self._world = world
        self._controls: Controls = world.body.controls  # type: ignore[attr-defined]
        self._sensors = SensorArray(world.sensors_for("egocentric"))

    def actions(self, observation: Observation | None = None) -> NDArray[Any]:
        """Return each dog's action now. Passing the world's present observation saves time."""
        world = self._world
        if len(world.episodes) < world.count and observation is None:
            raise InputError("call reset() before asking for the expert's actions")
        if isinstance(observation, np.ndarray) and world.options.obs == "egocentric":
            values = observation.T
        else:
            values = self._sensors.read(world.body.observed()).astype(np.float32)
        with blaming(f"task {world.options.task}: expert"):
            chosen = world.task.expert(dict(zip(self._sensors.names, values, strict=True)))
            return self._controls.nearest(np.reshape(chosen, (world.count, 4)))
