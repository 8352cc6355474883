"""The `bench play` command: it opens the policies, and plays in a window or into files."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator
from rich.console import Console

from dogbench.arena import STEP_SECONDS
from dogbench.arrays import Pixels
from dogbench.rendering.video import ENCODERS
from dogbench.sensors.camera import Scene
from dogbench.settings import InputError, Settings
from dogbench.storage import write_atomically
from dogbench.tasks.catalogue import COURSES
from dogbench.tasks.rewards import DEFAULT_REWARD
from dogbench_baselines.evaluation.controllers import (
    AnyPolicy,
    name_of,
    open_controller,
    trained_task,
)
from dogbench_baselines.seeding import MAX_SEED
from dogbench_harness.console import progress_bars
from dogbench_harness.play import throws
from dogbench_harness.play.fetch_game import FetchGame
from dogbench_harness.play.game import Game
from dogbench_harness.play.results import RoundsWon
from dogbench_harness.play.routine_game import RoutineGame
from dogbench_harness.play.screen import Screen, grid_of

_MAX_POLICIES = 6
_SINGLE_PANEL = (640, 480)
"""The size, in pixels, of the picture of one policy alone."""
_SHARED_PANEL = (512, 384)
"""The size of each policy's panel when several play side by side."""
_SIDES = range(96, 3842, 2)
"""The widths and heights that a picture may have. An MP4 needs even ones."""
_GAMES: dict[str, type[Game]] = {"fetch": FetchGame, "routine": RoutineGame}


class Session(Settings):
    """The settings of `bench play`."""

    rounds: int = Field(ge=1, le=20)
    distance: float = Field(12.0, ge=throws.SHORTEST_THROW, le=500)
    seed: int = Field(ge=0, le=MAX_SEED)
    view: str
    size: tuple[int, int] | None = None
    """The width and height of the whole picture, in pixels."""
    overlay: bool = True

    @field_validator("size", mode="before")
    @classmethod
    def _read_size(cls, size: object) -> object:
        if size is None:
            return None
        written = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
        sides = re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(\d+)\s*", written)
        if not (sides and all(int(side) in _SIDES for side in sides.groups())):
            raise ValueError(
                f"should be even numbers of pixels from {_SIDES[0]} to {_SIDES[-1]}, "
                f"written like 1280x720, not {size!r}"
            )
        return sides.groups()


def play(
    policies: Sequence[AnyPolicy],
    video: Path | None,
    motion: Path | None,
    session: Session,
    algo: str | None,
    changes: dict[str, Any],
    console: Console,
) -> dict[str, int]:
    """Play in a window, unless there is a file to write. Return each policy's rounds won."""
    if not 1 <= len(policies) <= _MAX_POLICIES:
        raise InputError(f"name 1 to {_MAX_POLICIES} policies, for example `bench play puppo`")
    if motion and len(policies) > 1:
        raise InputError("--motion records one policy")
    if motion and not video and (session.size or not session.overlay):
        raise InputError("--size and --no-overlay are for a window or --video")
    names, files = _names(policies), [file for file in (video, motion) if file]
    with ExitStack() as stack:
        if not files:
            from dogbench.rendering.window import Window  # loads pygame

            window = Window(instead="add --video FILE.mp4 to record without one")
            stack.enter_context(closing(window))
        # No reward is shown, so a policy's own need not be imported.
        changes = {"task": _usual_task(policies[0]), "reward": DEFAULT_REWARD} | changes
        if changes["task"] != "fetch" and "distance" in session.model_fields_set:
            raise InputError(f"--distance is for fetch, and this is task={changes['task']}")
        kind, games = _GAMES.get(changes["task"], Game), []
        for policy, name in zip(policies, names, strict=True):
            controller, world = open_controller(policy, algo, changes)
            stack.enter_context(closing(world))
            games.append(kind(_short(name), controller, world, session.seed))
        size = session.size or _usual_size(len(games), video)
        screen = Screen(games, session.view, size, session.overlay)
        stack.enter_context(closing(screen))

        if files:
            with progress_bars(console) as (bars, show):
                bar = bars.add_task(f"Recording {files[0]}", total=None, note="")

                def tick(steps: int) -> None:
                    bars.update(bar, note=(note := f"{steps * STEP_SECONDS:.0f} s so far"))
                    show(f"Recording {files[0]}: {note}")

                _record(games, screen, session, video, motion, tick)
        else:
            from dogbench_harness.play.live import Live

            Live(games, screen, session.distance).run(window)
    for name, game in zip(names, games, strict=True):
        thrown = f" of {session.rounds}" if files else ""
        failed = f"; fell or left the arena {game.failures}×" if game.failures else ""
        console.print(f"{name} {game.verb} {game.won}{thrown}{failed}", soft_wrap=True)
    for file in files:
        console.print(f"Wrote {file}", soft_wrap=True)
    return RoundsWon({name: game.won for name, game in zip(names, games, strict=True)}, video)


def _usual_size(count: int, video: Path | None) -> tuple[int, int]:
    """A GIF or a WebP is half as wide and high, since it is for a web page and compresses badly."""
    (width, height), (columns, rows) = _SHARED_PANEL if count > 1 else _SINGLE_PANEL, grid_of(count)
    divisor = 2 if video and video.suffix.lower() != ".mp4" else 1
    return columns * width // divisor, rows * height // divisor


def _usual_task(policy: AnyPolicy) -> str:
    """Choose fetch, unless the policy is for a task whose sensors fetch does not have."""
    task = trained_task(policy)
    return task if task and task in (*COURSES, "whistle", "routine") else "fetch"


def _record(
    games: Sequence[Game],
    screen: Screen,
    session: Session,
    video: Path | None,
    motion: Path | None,
    tick: Callable[[int], None],
) -> None:
    steps = throws.play_episodes(games, session.rounds)
    if fetching := [game for game in games if isinstance(game, FetchGame)]:
        steps = throws.play_rounds(fetching, session.rounds, session.distance, session.seed)
    scenes: list[Scene] = []

    def pictures() -> Iterator[Pixels]:
        for _ in steps:
            scenes.append(games[0].scene())
            tick(len(scenes))
            yield screen.draw()

    if video:
        write_atomically(video, ENCODERS[video.suffix.lower()](pictures()))
    if motion:
        from dogbench.rendering.motion_export import WRITERS  # loads trimesh

        scenes = scenes or [games[0].scene() for _ in steps]
        write_atomically(motion, WRITERS[motion.suffix.lower()](scenes, games[0].world.body.model))


def _names(policies: Sequence[AnyPolicy]) -> list[str]:
    """Name the policies as they were given, with a number after each repeated name."""
    names = [str(p) if isinstance(p, str | Path) else name_of(p) for p in policies]
    return [
        f"{name} {earlier + 1}" if (earlier := names[:index].count(name)) else name
        for index, name in enumerate(names)
    ]


def _short(name: str) -> str:
    """Shorten the path of a seed's folder to its agent and its seed."""
    return "/".join(Path(name).parts[-2:])
