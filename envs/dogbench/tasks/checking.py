"""The checks of a user's task and reward: a trial step, and guards on what they return later."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from dogbench.arena import Prop
from dogbench.arrays import Flags, Floats
from dogbench.sensors.sensor import Sensor
from dogbench.settings import InputError
from dogbench.state import Start, State
from dogbench.tasks.step import Step, Terms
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


def check_task(
    name: str, task: Task, state: State, rest: Floats, usual: Callable[[Task], list[Sensor]]
) -> Step:
    """Take a scratch task through one step in which every dog rests, and return that step.

    The state is read-only here, so a member that would write to the live one is named.
    """
    state = _with_arrays(state, lambda array: np.broadcast_to(array, array.shape))
    dogs, rng, of = state.position.shape[1], np.random.default_rng(0), f"task {name}: "
    with blaming(of + "__init__"):
        _expect(hasattr(task, "context"), "the context to super().__init__", None)
    for member, count in (
        ("max_steps", task.max_steps),
        ("winning_score", 1 if task.winning_score is None else task.winning_score),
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
    actions = np.tile(rest[:, None], dogs)
    return Step(state, np.zeros((2, dogs)), way, scored, failed, actions, actions)


def guarded_terms(member: str, reward: Callable[[Step], Any], step: Step, active: Flags) -> Terms:
    """Call a user's reward on a copy of the step, and check the terms of the `active` dogs."""
    earned = reward(_with_arrays(step, np.ndarray.copy))
    terms = {}
    with blaming(member):
        named = earned if isinstance(earned, Mapping) else {"reward": earned}
        _expect(named, "at least one term", named)
        for name, term in named.items():
            values, place = np.asarray(term), f"as its term {name!r}"
            fits = values.shape == active.shape and values.dtype.kind in "biuf"
            _expect(fits, f"an array of numbers with the shape (dogs,) {place}", term)
            terms[name] = np.where(active, values.astype(np.float64), 0.0)
            for wrong in terms[name][~np.isfinite(terms[name])].tolist():
                raise _WrongError(f"finite numbers {place}, not {wrong}")
    return terms


def guard_observations(
    task: str, vectors: Floats, names: Sequence[str], started: Iterable[int]
) -> None:
    """Refuse a reading that is not finite. For a dog that has not started, replace it with 0."""
    if (wrong := ~np.isfinite(vectors)).any():
        for env_id in started:
            for index in wrong[env_id].nonzero()[0]:
                raise InputError(
                    f"task {task}: sensors should give finite numbers "
                    f"as the value {names[index]!r}, not {vectors[env_id, index]}"
                )
        vectors[wrong] = 0


def _with_arrays(value: Any, change: Callable[[Any], Any]) -> Any:
    """Rebuild a `State` or a `Step` with `change` applied to each of its arrays."""
    if isinstance(value, np.ndarray):
        return change(value)
    if isinstance(value, dict):
        return {name: _with_arrays(part, change) for name, part in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return type(value)(**_with_arrays(parts, change))
    return value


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
