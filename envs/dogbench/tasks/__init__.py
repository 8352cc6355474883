"""Tasks: layouts, goals, rewards and endings, over arrays of dogs. None imports a simulator.

These names are all that a task or a reward of the user's own needs.
"""

from dogbench.arena import BOX, Block, Prop
from dogbench.sensors.sensor import Sensor
from dogbench.state import Start, State
from dogbench.tasks.course import Course
from dogbench.tasks.step import Step
from dogbench.tasks.task import Task, TaskContext

__all__ = [
    "BOX",
    "Block",
    "Course",
    "Prop",
    "Sensor",
    "Start",
    "State",
    "Step",
    "Task",
    "TaskContext",
]
