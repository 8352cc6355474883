"""Tasks and rewards of a user's own, most of them wrong in one way."""

import numpy as np

from dogbench.tasks import Sensor, Start, Task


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
