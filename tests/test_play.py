"""`bench play`: videos, what the keys mean, and the real window under Xvfb."""

import os
import shutil
import subprocess

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from dogbench.tasks.fetch import Phase
from dogbench_baselines.evaluation.controllers import open_controller
from dogbench_harness import api
from dogbench_harness.play import command
from dogbench_harness.play.fetch_game import FetchGame
from dogbench_harness.play.live import Live
from dogbench_harness.play.screen import Screen
from helpers import bench, is_pink, start_bench, wait_until


def live(*names):
    games = [FetchGame(name, *open_controller(name, None, {"task": "fetch"}), 0) for name in names]
    return Live(games, Screen(games, "chase", (128, 48)), 6.0), games


def keep(keys, held, steps):
    for _ in range(steps):
        keys.step([], set(held))


def test_an_mp4_shows_policies_side_by_side_each_with_its_own_view(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr(command, "_SHARED_PANEL", (256, 192))
    file = tmp_path / "my vidéo.MP4"
    api.play("scripted", "dogbot", video=file, distance=3)
    assert "scripted fetched 1 of 1\ndogbot fetched 1 of 1" in capsys.readouterr().out
    with av.open(file) as video:
        assert video.streams.video[0].average_rate == 30
        frames = np.array([frame.to_ndarray(format="rgb24")[::2, ::2] for frame in video.decode()])
    assert frames.shape[1:] == (96, 256, 3)
    for panel in np.split(frames, 2, axis=2):
        red, green, blue = np.moveaxis(panel.astype(int), -1, 0)
        assert ((red > green + 30) & (green > blue + 30)).sum(axis=(1, 2)).min() > 10  # the dog
        assert is_pink(panel[:, 66:, 98:]).any()
        assert not is_pink(panel[:, :66]).any()


def test_a_gif_plays_in_real_time(tmp_path, monkeypatch):
    drawn = []

    def draw(screen):
        drawn.append(np.full((4, 4, 3), len(drawn) % 2 * 255, np.uint8))
        return drawn[-1]

    monkeypatch.setattr(Screen, "draw", draw)
    assert api.play("scripted", video=tmp_path / "a.gif", rounds=2, quiet=True) == {"scripted": 2}
    with Image.open(tmp_path / "a.gif") as gif:
        milliseconds = sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif))
    assert milliseconds == pytest.approx(len(drawn) * 1000 / 30, abs=10)


def test_an_export_plays_the_course_that_it_was_trained_on(tmp_path):
    api.export("dogbot-hoop", file := tmp_path / "hoop.onnx", quiet=True)
    assert api.play(file, motion=tmp_path / "a.csv", quiet=True) == {str(file): 1}


def test_with_no_display_it_says_what_to_do():
    said = bench("play", "puppo", ok=False, env={"DISPLAY": "", "SDL_VIDEODRIVER": "x11"})
    assert said.count("\n") == 1
    assert "needs a display" in said
    assert "--video" in said


@pytest.mark.parametrize(
    ("policies", "settings", "message"),
    [
        ([], {}, "name 1 to 6"),
        (["dogbot"], {"video": "a.avi"}, "should end in .mp4 or .gif or .webp"),
        (["dogbot"], {"distance": -1}, "distance"),
        (["dogbot"], {"size": "641x480"}, "even numbers"),
        (["dogbot"], {"size": "720p"}, "like 1280x720"),
        (["dogbot"], {"view": "sid"}, "did you mean 'side'"),
        (["dogbot", "pupo"], {}, "did you mean 'puppo'"),
        (["dogbot"], {"force": False}, "add --force"),
        (["dogbot"], {"video": None, "rounds": 3}, "needs --video"),
    ],
)
def test_bad_input_leaves_an_earlier_video_alone(policies, settings, message, tmp_path):
    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(api.InputError, match=message):
        api.play(*policies, **{"video": tmp_path / "a.mp4", "force": True} | settings)
    assert (tmp_path / "a.mp4").read_text() == "earlier"


@pytest.mark.parametrize("name", ["dogbot", "puppo", "puppo-planner"])
def test_a_dog_waits_then_fetches_throw_after_throw(name):
    keys, (game,) = live(name)
    keep(keys, [], 30)
    assert game.ready
    for _ in range(2):
        keep(keys, ["left"], 45)
        keys.step(["space"], set())
        x, y, _ = game.world.task.target[:, 0]
        assert np.cos(np.arctan2(y, x) - game.aim) > 0.95
        for _ in range(1500):
            keys.step(["space"] * (game.phase == Phase.CARRYING), set())  # which is ignored
            if game.ready:
                break
    assert (game.won, game.failures) == (2, 0)


@pytest.mark.parametrize("name", ["dogbot", "paper-1"])
def test_the_keys_take_dogbot_over_and_leave_puppo_alone(name):
    keys, (puppo, dogbot) = live("puppo", name)
    state = dogbot.world.body.state
    keep(keys, "w", 30)
    assert not state.position[:2].any()
    keys.step(["t"], set())
    keep(keys, "wd", 30)
    assert np.hypot(*state.position[:2, 0]) > 7
    assert state.angular_velocity[2, 0] < -0.7
    keep(keys, "j", 10)
    assert state.position[2, 0] > 1
    assert np.hypot(*puppo.world.body.state.position[:2, 0]) < 0.1
    keep(keys, "w", 260)
    assert dogbot.failures == 1  # it left the arena, and was put back


@pytest.mark.slow
@pytest.mark.skipif(
    not all(map(shutil.which, ("Xvfb", "xdotool"))), reason="needs Xvfb and xdotool"
)
def test_the_window_hears_real_keys():
    server = subprocess.Popen(
        ["Xvfb", "-noreset", "-displayfd", "1"], stdout=subprocess.PIPE, text=True
    )
    env = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
    game = start_bench("play", "scripted", "--distance", "3", env=env)

    def xdotool(*arguments):
        return subprocess.check_output(["xdotool", *arguments], env=env, text=True, timeout=120)

    try:
        window = xdotool("search", "--sync", "--onlyvisible", "--class", "bench").strip()
        xdotool("windowfocus", "--sync", window)
        xdotool("key", "v", "space")
        wait_until(lambda: "fetched 1" in xdotool("getwindowname", window))
        xdotool("key", "Escape")
        assert game.communicate(timeout=60)[0] == "scripted fetched 1\n"
    finally:
        game.kill()
        server.terminate()
        server.communicate()
