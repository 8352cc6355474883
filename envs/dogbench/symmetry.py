"""The left-right symmetry of an environment: how its observations and its actions mirror.

The whole scene is reflected in the world's x axis, which turns each dog's left into its right.
"""

from collections.abc import Mapping, Sequence

from dogbench.bodies.controls import mirror_of_controls
from dogbench.mirror import Mirror
from dogbench.robots.pairing import pair_sides
from dogbench.sensors.sensor import Sensor
from dogbench.settings import InputError, Settings
from dogbench.world import World


class Symmetry(Settings):
    """The mirrors of an environment. That of a picture is its flip from left to right."""

    observation: Mirror
    """The mirror of the observed vector, in the order of `World.observation_names`."""
    action: Mirror
    """The mirror of a continuous action, or of the scores of all the discrete choices in a row."""


def symmetry_of(world: World) -> Symmetry:
    """Derive a world's mirrors, or raise an `InputError` that says why it has none."""
    options, model, task = world.options, world.body.model, world.task
    if not task.is_symmetric:
        raise InputError(
            f"task {options.task} does not say that left and right are alike in it; "
            "if they are, give it `is_symmetric = True`"
        )
    joints, feet = pair_sides(model) if options.kind.simulated else [Mirror.permuting(())] * 2
    of_body: dict[str, str] = {}
    if options.kind.plans:
        action = mirror_of_controls(world.action_space)
    else:
        action = joints + abs(joints) if options.actions == "drive" else joints
        for suffix in ("angle", "speed", "effort"):
            of_body |= joints.to_names([f"{joint}_{suffix}" for joint in model.joint_names])
        of_body |= feet.to_names([f"{foot}_contact" for foot in model.description.feet])
    return Symmetry(observation=mirror_of_sensors(world.sensors, of_body), action=action)


def mirror_of_sensors(sensors: Sequence[Sensor], of_body: Mapping[str, str]) -> Mirror:
    """Join what the sensors say of their values. `of_body` has those of the joints and feet."""
    images: dict[str, str] = {}
    for sensor in sensors:
        mirrored = sensor.mirrored or [of_body[name] for name in sensor.names if name in of_body]
        if len(mirrored) != len(sensor.names):
            raise InputError(
                f"the sensor of {', '.join(sensor.names)} does not say how it mirrors; give it "
                '`mirrored=(...)`, with what each value reads as in a mirror: "name" or "-name"'
            )
        images |= zip(sensor.names, mirrored, strict=True)
    return Mirror.from_names(images)
