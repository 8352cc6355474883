"""A trial step of a user's task and reward, which names any mistake before training begins."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from dogbench.arena import Prop
from dogbench.sensors.sensor import Sensor
from dogbench.settings import InputError
from dogbench.state import Start, State
from dogbench.tasks.step import Step
from dogbench.tasks.task import Task

_KINDS = {"b": "bools", "bi": "whole numbers", "f": "floats", "biuf": "finite numbers"}


@contextmanager
def blaming(member: str) -> Iterator[None]:
    """Turn any error into an `InputError` that names the member of the user's code at fault."""
    try:
        yield
    except InputError:
        raise
    except _WrongError as error:
        raise InputError(f"{member} should give {error}") from None
    except Exception as error:
        raise InputError(f"{member} fails with {error!r}") from error


def check_task(name: str, task: Task, state: State, usual: Callable[[Task], list[Sensor]]) -> Step:
    """Take a scratch task through one step in which nothing moves, and return that step."""
    dogs, rng, of = state.position.shape[1], np.random.default_rng(0), f"task {name}: "
    with blaming(of + "__init__"):
        _expect(hasattr(task, "context"), "the context to super().__init__", None)
    for member, count in (
        ("max_steps", task.max_steps),
        ("winning_score", task.winning_score or 1),
    ):
        with blaming(of + member):
            _expect(isinstance(count, int) and count > 0, "a whole number over 0", count)
    with blaming(of + "start"):
        _expect(isinstance(start := task.start(rng), Start), "a Start", start)
    with blaming(of + "reset"):
        for env_id in range(dogs):
            task.reset(env_id, rng, state)
    with blaming(of + "target"):
        _array(task.target, "f", 3, dogs)
    with blaming(of + "resting"):
        if (resting := task.resting()) is not None:
            _array(resting, "b", dogs)
    with blaming(of + "failed"):
        failed = _array(task.failed(state), "b", dogs)
    with blaming(of + "advance"):
        scored = _array(task.advance(state, ~failed), "bi", dogs)
    with blaming(of + "props"):
        props = task.props(0, True)
        _expect(all(isinstance(prop, Prop) for prop in props), "a list of Prop", props)
    with blaming(of + "sensors"):
        sensors = task.sensors(usual(task))
        names = [name for sensor in sensors for name in sensor.names]
        _expect(len(set(names)) == len(names), "each value a name of its own", names)
        for sensor in sensors:
            _array(np.array(sensor.read(state)), "biuf", len(sensor.names), dogs)
    with blaming(of + "way_ahead"):
        way = _array(task.way_ahead(state), "f", 2, dogs)
    step = Step(state, np.zeros((2, dogs)), way, scored, failed)
    step.terms = check_terms(of + "reward_terms", task.reward_terms, step)
    return step


def check_terms(member: str, reward: Callable[[Step], Any], step: Step) -> Any:
    with blaming(member):
        terms = reward(step)
        _expect(isinstance(terms, dict) and terms, "a dict of named terms", terms)
        for term in terms.values():
            _array(term, "biuf", len(step.failed))
    return terms


class _WrongError(Exception):
    """A member gave a wrong value. The text says what was wanted, and what came instead."""


def _expect(holds: object, wanted: str, given: object) -> None:
    if not holds:
        raise _WrongError(wanted if given is None else f"{wanted}, not {given!r:.80}")


def _array(given: Any, kinds: str, *shape: int) -> Any:
    right = isinstance(given, np.ndarray) and given.shape == shape and given.dtype.kind in kinds
    rows = "".join(f"{size}, " for size in shape[:-1])
    wanted = f"an array of {_KINDS[kinds]} with the shape ({rows}dogs{',' * (not rows)})"
    _expect(right and np.isfinite(given).all(), wanted, given)
    return given
