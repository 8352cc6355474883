"""Your own task: visit a few posts in order.

bench run --agent dogbot:task=examples.waypoints:Waypoints,task_kwargs.posts=3
"""

import numpy as np

from dogbench.tasks import BOX, Block, Prop, State, Task, TaskContext

POST = Block(size=(0.2, 0.2, 1.0), colour=(1.0, 0.85, 0.1, 1.0))
REACH = 2.0  # metres


class Waypoints(Task):
    max_steps = 2500
    is_static = True
    is_symmetric = True

    def __init__(self, context: TaskContext, posts: int = 3, radius: float = 20.0) -> None:
        super().__init__(context)
        self.winning_score = posts
        self.radius = min(radius, context.arena.inner_half / 2)
        self.places = np.zeros((context.dogs, posts, 2))
        self.visited = np.zeros(context.dogs, int)

    def reset(self, env_id: int, rng: np.random.Generator, state: State) -> None:
        bearings = rng.uniform(-np.pi, np.pi, self.winning_score)
        self.places[env_id] = self.radius * np.column_stack([np.cos(bearings), np.sin(bearings)])
        self.visited[env_id] = 0
        self.aim()

    def advance(self, state: State, active: np.ndarray) -> np.ndarray:
        arrived = (np.hypot(*(self.target - state.position)[:2]) < REACH) & active
        self.visited += arrived
        self.aim()
        return arrived

    def aim(self) -> None:
        upcoming = np.minimum(self.visited, self.winning_score - 1)
        self.target[:2] = self.places[np.arange(self.context.dogs), upcoming].T

    def props(self, env_id: int, cues: bool) -> list[Prop]:
        posts = [Prop(POST, (x, y, 0.5)) for x, y in self.places[env_id].tolist()]
        return [*posts, Prop(BOX, self.target[:, env_id].tolist())]
