"""Tasks and rewards of a user's own, most of them wrong in one way."""

import numpy as np

from dogbench.tasks import Block, Course, Sensor, Start, Task


class Home(Task):
    """Start in the east, and come home unseen."""

    def start(self, rng):
        return Start(heading=np.pi, x=3.0)

    def reset(self, dog, rng, state):
        self.target[:2, dog] = 0

    def advance(self, state, active):
        return np.hypot(*state.position[:2]) < 1

    def sensors(self, usual):
        return [*usual, Sensor(("east",), lambda state: state.position[:1])]


class NoExpert(Home):
    has_expert = False


def broken(**members):
    return type("Broken", (Home,), members)


NoAdvance = broken(advance=Task.advance)
ScoresOnce = broken(advance=lambda self, state, active: 0)
Forgetful = broken(__init__=lambda self, context: None)
Endless = broken(max_steps=None)
Fragile = broken(reset=lambda self, dog, rng, state: self.nowhere)
Flat = broken(reset=lambda self, dog, rng, state: setattr(self, "target", np.zeros((2, 3))))
Blind = broken(sensors=lambda self, usual: [Sensor(("a", "b"), lambda state: state.position)])
Inexpert = broken(expert=lambda self, seen: seen["bone"])


class Stranger:
    def reset(self, dog, rng, state):
        pass


def torques(step):
    return {
        "torque": step.state.joints.torques.sum(axis=0),
        "speed": step.state.joints.speeds.sum(axis=0),
    }


def one_array(step):
    return step.scored + 0.5


def one_number(step):
    return 1.0


def meddling(step):
    for array in (step.state.position, step.state.velocity, step.state.joints.efforts):
        array *= 0
    step.failed[:], step.actions[:] = True, 9
    return step.terms


def nan_when_moving(step):
    return step.terms | {"slack": np.where(step.moved[0] == 0, 0, np.nan)}


def nan_when_unborn(step):
    return np.where(step.state.up[2] == 0, np.nan, 1)


def fickle(step):
    return step.terms | ({"bonus": step.moved[0]} if step.moved.any() else {})


def actions(step):
    return {"now": step.actions[0], "before": step.previous_actions[0]}


Meddling = broken(reward_terms=lambda self, step: meddling(step) | Task.reward_terms(self, step))
NanTerms = broken(reward_terms=lambda self, step: nan_when_moving(step))
Scribbling = broken(way_ahead=lambda self, state: np.negative(state.up, out=state.up)[:2])
Unwinnable = broken(winning_score=0)


class Dazzled(Home):
    def sensors(self, usual):
        def read(state):
            return np.where((state.velocity[:1] == 0) & (state.up[2] != 0), 0, np.inf)

        return [*usual, Sensor(("glare",), read)]


class Sweeper(Course):
    """A wall that sweeps east through the start, at 0.6 m/s."""

    def __init__(self, context):
        super().__init__(context, [Block((0.2, 6.0, 1.4), (0.2, 0.5, 0.8, 1.0))])
        self.x = np.zeros(context.dogs)

    def start(self, rng):
        return Start(0.0)

    def reset(self, env_id, rng, state):
        self.x[env_id] = -0.7
        self.solids.place(env_id, [(-0.7, 0, 0.7, 0)])
        self.lengths[env_id] = self.aim(env_id, state, 20, 0)

    def advance(self, state, active):
        self.x += 0.02 * active
        for env_id, x in enumerate(self.x):
            self.solids.place(env_id, [(x, 0, 0.7, 0)])
        return self.arrived(state, active)
