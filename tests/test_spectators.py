"""What people see: a corgi that moves its head, ears and tail, in frame, and the report's clips."""

from dataclasses import replace
from unittest import mock

import av
import numpy as np
import pygltflib
import pytest
from PIL import Image

from dogbench.rendering.expression import expressed
from dogbench.rendering.spectator import SPECTATOR_CAMERA, SpectatorCamera
from dogbench_harness import api
from dogbench_harness.report import clips
from helpers import SMALL, make_world


def is_orange(image):
    red, green, blue = np.moveaxis(image.astype(int), -1, 0)
    return (red > 1.5 * green) & (green > 2.2 * blue) & (green > 70)


def test_the_head_turns_toward_the_target():
    world = make_world("dogbot")
    scene = world.scene(0, cues=False)
    camera = SpectatorCamera(world.body.model, world.arena, replace(SPECTATOR_CAMERA, orbit=0))
    middles = []
    for side in (1, -1):
        bearing = scene.heading + side
        looking = replace(scene, props=[], target=(9 * np.cos(bearing), 9 * np.sin(bearing), 0.3))
        assert side * expressed(looking, None).expression[0] > 0.9
        middles.append(is_orange(camera.render(looking)).nonzero()[1].mean())
    assert middles[0] < middles[1] - 1


def test_white_fur_is_white_and_the_outline_is_blended():
    world = make_world("dogbot")
    side = replace(SPECTATOR_CAMERA, orbit=120, behind=1.0, above=0.3, tilt=0)
    camera = SpectatorCamera(world.body.model, world.arena, side)
    picture = camera.render(replace(world.scene(0, cues=False), props=[]))
    assert (picture.min(axis=2) > 205).sum() > 500
    above_horizon = picture[:170].reshape(-1, 3).astype(int)
    between_sky_and_fur = (above_horizon[:, 0] > 165) & (abs(above_horizon[:, 2] - 130) < 40)
    assert between_sky_and_fur.sum() > 40


def test_a_jump_stays_in_a_picture_of_the_size_asked_for(tmp_path):
    file = tmp_path / "a.mp4"
    api.play("dogbot-hoop", video=file, view="side", size="160x96", overlay=False, quiet=True)
    with av.open(file) as video:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode()])
    assert frames.shape[1:] == (96, 160, 3)
    seen = is_orange(frames[:, 4:-4, 50:110]).sum(axis=(1, 2))
    assert (seen < 5).sum() <= 2  # an upright of the hoop passes before it
    assert frames[0, :12, :40].std(axis=(0, 1)).max() < 3  # no caption


def test_a_webp_is_an_animation(tmp_path):
    api.play("dogbot-hoop", video=tmp_path / "a.webp", size="96x96", quiet=True)
    with Image.open(tmp_path / "a.webp") as animation:
        assert (animation.size, animation.n_frames > 30) == ((96, 96), True)


def test_the_gltf_moves_the_head_ears_and_tail(tmp_path):
    api.play("dogbot-hoop", motion=tmp_path / "a.glb", quiet=True)
    file = pygltflib.GLTF2().load(tmp_path / "a.glb")
    (animation,) = file.animations
    turns = {
        file.nodes[channel.target.node].name: file.accessors[
            animation.samplers[channel.sampler].output
        ]
        for channel in animation.channels
        if channel.target.path == "rotation"
    }
    for name in ("neck", "head", "left_ear", "right_ear", "tail"):
        assert np.subtract(turns[name].max, turns[name].min).max() > 0.02


@pytest.mark.figures
def test_a_report_embeds_a_clip_and_draws_it_only_once(tmp_path):
    few = {"seeds": 1, "eval_episodes": 1, "test_episodes": 1, "quiet": True, "out": tmp_path}
    api.run(f"dogbot:{SMALL}", steps=256, **few)
    (video,) = (tmp_path / clips.CACHE).iterdir()
    with av.open(video) as opened:
        assert is_orange(next(opened.decode()).to_ndarray(format="rgb24")).sum() > 500
    assert (tmp_path / "report.html").read_text().count('src="data:video/mp4;base64,') == 1
    with mock.patch.object(clips, "draw", return_value=b"new") as draw:
        api.report(tmp_path, quiet=True)
        assert not draw.called
        api.run(f"dogbot:{SMALL}", steps=512, **few)
    assert [file.read_bytes() for file in (tmp_path / clips.CACHE).iterdir()] == [b"new"]
