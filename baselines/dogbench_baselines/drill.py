"""The drill that a gait learns from: trot to speed and turn commands that keep changing."""

from contextlib import closing

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dogbench.arrays import Flags, Floats
from dogbench.bodies.commanded import CommandedBody
from dogbench.bodies.gait import Gait
from dogbench.bodies.model import model_of
from dogbench.options import Options
from dogbench.tasks import rules
from dogbench.world import Outcome, World
from dogbench_baselines.recipes import Recipe
from dogbench_baselines.seeding import Stream, episode_seeds

RECIPE = Recipe(gamma=0.95, anneal=True)
EPISODE_STEPS = 600
_ORDER_STEPS = (10, 120)
"""The least and the most that one order lasts."""
_ALIVE = 2.0
"""More than a clumsy dog's costs, so that falling over never pays."""


def draw_orders(rng: np.random.Generator) -> Floats:
    """Forward and steer for each step. Planners favour the extremes, and so do these."""
    orders: list[tuple[float, float]] = []
    while len(orders) <= EPISODE_STEPS:
        forwards = [1, -1, 0, rng.uniform(-1, 0), rng.uniform(0, 1)]
        forward = rng.choice(forwards, p=(0.3, 0.15, 0.15, 0.05, 0.35))
        steer = rng.choice([1, -1, 0, rng.uniform(-1, 1)], p=(0.15, 0.15, 0.2, 0.5))
        if forward == 0 and rng.random() < 0.5:
            steer = 0
        orders += [(forward, steer)] * rng.integers(*_ORDER_STEPS)
    return np.array(orders[: EPISODE_STEPS + 1], float)


class Drill(World):
    """A world with no target and no border. Its actions are torques."""

    body: CommandedBody

    def __init__(self, options: Options, count: int, top_speed: float) -> None:
        model = model_of(options.body)
        self.orders = np.zeros((count, EPISODE_STEPS + 1, 2))
        x, y = (model.footprint - model.footprint.mean(axis=0)).T
        self._diagonals = np.sign(x * y)[:, None]
        super().__init__(options, count, CommandedBody(count, model, top_speed))

    def reset(self, dog: int, seed: int) -> None:
        super().reset(dog, seed)
        self.orders[dog] = draw_orders(np.random.default_rng(seed))
        self._give_orders(np.arange(self.count) == dog)

    def step(
        self, actions: ArrayLike, active: Flags | None = None, by_hand: bool = False
    ) -> Outcome:
        body, moving = self.body, self._everyone if active is None else active
        earlier = body.torques.copy()
        body.step(self._checked(actions), moving)
        self.steps += moving
        failed = rules.rolled_over(body.state) & moving
        going = moving ^ failed
        terms = {name: term * going for name, term in self._terms(earlier).items()}
        self._give_orders(moving)
        out_of_time = (self.steps >= EPISODE_STEPS) & going
        return Outcome(np.asarray(sum(terms.values())), terms, failed, failed, out_of_time)

    def _terms(self, earlier_torques: Floats) -> dict[str, Floats]:
        body, state = self.body, self.body.state
        (speed, turn_rate), (ahead, left, turning) = body.asked, body.motion
        # In a trot, the diagonal pairs of feet take turns. At a halt, all four are down.
        due = self._diagonals * body.clock[0] >= 0
        touching = body.senses()[-len(due) :]
        return {
            "alive": np.full(self.count, _ALIVE),
            "speed": 1.5 * (np.abs(speed) - np.abs(ahead - speed)),  # standing still earns nothing
            "turn": -1.0 * np.abs(turning - turn_rate),
            "drift": -0.5 * np.abs(left),
            "footfall": -1.5 * (touching != due).mean(axis=0),
            "tilt": -3.0 * np.square(state.up[:2]).sum(axis=0),
            "rocking": -0.003 * np.square(state.angular_velocity).sum(axis=0),
            "effort": np.where(body.halted, -2.0, -0.1) * np.square(body.torques).mean(axis=0),
            "jerk": -0.03 * np.square(body.torques - earlier_torques).mean(axis=0),
        }

    def _give_orders(self, dogs: Flags) -> None:
        self.body.command(self.orders[np.arange(self.count), self.steps].T, dogs)

    def _vector(self) -> NDArray[np.float32]:
        return self.body.gait_inputs().astype(np.float32, order="C")


def examine(gait: Gait, options: Options, seed: int, episodes: int) -> dict[str, float]:
    """Mean absolute errors on fresh drills, in m/s and rad/s, and the share that end in a fall."""
    seeds, falls = episode_seeds(seed, Stream.TEST, episodes), 0
    errors: list[Floats] = []
    with closing(Drill(options, min(episodes, 10), gait.card.top_speed)) as drill:
        for start in range(0, episodes, drill.count):
            batch = seeds[start : start + drill.count]
            for dog, episode in enumerate(batch):
                drill.reset(dog, episode)
            playing = np.arange(drill.count) < len(batch)
            while playing.any():
                asked = drill.body.asked.copy()
                outcome = drill.step(gait.torques(drill.body.gait_inputs()), playing)
                errors.append(np.abs(drill.body.motion[::2] - asked)[:, playing])
                falls += int(outcome.failed.sum())
                playing = playing & ~outcome.failed & ~outcome.truncated
    speed, turn = np.concatenate(errors, axis=1).mean(axis=1).tolist()
    return {"speed_error": speed, "turn_error": turn, "falls": falls / episodes}
