import math
from unittest import mock

import gymnasium
import numpy as np
import pytest

from dogbench.arena import BOX, Prop
from dogbench.bullet import pybullet
from dogbench.sensors.camera import AGENT_CAMERA, Scene, Stage
from dogbench.state import Pose
from helpers import is_pink, make_world


def shot_at(world, x, y, heading, box):
    model = world.body.model
    frame = model.place((x, y, model.home_height), heading)
    return Scene(Pose(*frame, model.home), heading, [Prop(BOX, (*box, 0.5))])


def fast(world, scene):
    with mock.patch.object(world, "scene", return_value=scene):
        return world.render(0)


@pytest.mark.parametrize("size", [110, 20])
def test_the_fast_path_matches_the_plain_render_even_at_the_border(size):
    world, rng = make_world("dogbot", arena_size=size), np.random.default_rng(0)
    plain = Stage(world.body.model, world.arena.ground())
    wrong, white = [], 0
    for trial in range(60):
        place = rng.uniform(-size / 2, size / 2, 2)
        near = rng.choice([-1, 1], 2) * rng.uniform(size / 2 - 4, size / 2, 2)
        place[: trial % 3] = near[: trial % 3]  # anywhere, by an edge, in a corner
        scene = shot_at(
            world, *place, rng.uniform(-math.pi, math.pi), place + rng.uniform(-6, 6, 2)
        )
        expected = plain.render(scene, AGENT_CAMERA)
        wrong.append((fast(world, scene) != expected).any(axis=2).mean())
        white += (expected.min(axis=2) > 200).sum() > 100
    assert white > 12
    assert max(wrong) < 0.005
    assert np.mean(wrong) < 0.0005


def test_the_camera_follows_the_heading_and_shows_a_box_at_seventy_metres():
    world = make_world("dogbot")
    for heading in np.linspace(0.4, 1.2, 17):
        image = fast(world, shot_at(world, -25, -25, heading, (24.5, 24.5)))
        columns = np.flatnonzero(is_pink(image).any(axis=0))
        expected = 42 + 42 * math.tan(heading - math.pi / 4) / math.tan(math.radians(30))
        assert columns.mean() == pytest.approx(expected, abs=2)
    assert not is_pink(fast(world, shot_at(world, 0, 0, math.pi, (20, 0)))).any()


def test_each_dog_of_a_batch_sees_its_own_boxes():
    batch = make_world("dogbot", 3, obs="camera", boxes=24).observe()
    for dog in range(3):
        assert (
            make_world("dogbot", seed=dog, obs="camera", boxes=24).observe()[0] == batch[dog]
        ).all()
    assert (batch[0] != batch[1]).any()


def test_a_pybullet_without_numpy_gives_the_same_picture():
    world, real = make_world("puppo", obs="camera"), pybullet.getCameraImage
    expected = world.observe()["image"]

    def flat(*args, **kwargs):
        width, height, *buffers = real(*args, **kwargs)
        return width, height, *(tuple(np.ravel(buffer).tolist()) for buffer in buffers)

    with mock.patch.object(pybullet, "getCameraImage", flat):
        assert (world.observe()["image"] == expected).all()


def test_rgb_array_shows_an_orange_dog_with_no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "x11")  # not a desktop of another kind
    with gymnasium.make("dogbench:DogBot-v0", render_mode="rgb_array") as env:
        env.reset(seed=0)
        red, green, blue = np.moveaxis(env.render().astype(int), -1, 0)
    assert ((red > green + 30) & (green > blue + 30)).sum() > 1000
    with pytest.raises(ValueError, match="needs a display"):
        gymnasium.make("dogbench:DogBot-v0", render_mode="human")
