"""Finding a policy by the name that a user gives."""

from pathlib import Path

from dogbench.settings import InputError, Settings, unknown
from dogbench.storage import POLICY_JSON, WEIGHTS, read_json
from dogbench_baselines.counts import format_steps, parse_steps_or_zero

SCRIPTED, _SHIPPED = "scripted", "shipped:"
KEPT = "policies"
"""The subfolder of a seed's folder that holds policies of its evaluations, named by their steps."""
BEST = "best.json"
"""The file in that subfolder that says which evaluation was the best."""
_STEP_TOLERANCE = 0.05
"""The share by which a kept policy's step may differ from the step that was asked for."""
_ZIP_ADVICE = """\
{path} is a pickle, and loading one can run any code. If you trust it, run this in Python,
with the algorithm and the dog that it was trained with:
  from stable_baselines3 import PPO
  from dogbench_harness import api
  print(api.evaluate(PPO.load({quoted}), dog="dogbot"))
Add the obs=, actions= and hold= of its training, if those were not the defaults. If it had a
VecNormalize, load it with env=VecNormalize.load(FILE, ENV)."""


class Best(Settings):
    """The step of a job's best evaluation."""

    step: int
    at_ends: tuple[int, ...] = ()
    """Those that were the best when the job ended. They stay, since a study may start from one."""


def shipped_policies() -> dict[str, Path]:
    files = sorted(Path(__file__).with_name("shipped").glob(f"*/{POLICY_JSON}"))
    return {file.parent.name: file.parent for file in files}


def identify(policy: str | Path) -> str:
    """Return a policy's full name: `scripted`, `shipped:NAME`, or an absolute path.

    A `Path` always means a folder or a file, even if a shipped policy has the same name.
    """
    shipped, name = shipped_policies(), str(policy)
    built_in = [] if isinstance(policy, Path) else [SCRIPTED, *shipped]
    if (bare := name.removeprefix(_SHIPPED)) in built_in:
        if name == bare and (Path(name, POLICY_JSON).exists() or any(Path(name).glob("seed-*"))):
            raise InputError(
                f"{name} is both a folder here and a policy that comes with dogbench; "
                f"write ./{name} or {_SHIPPED}{name}"
            )
        return SCRIPTED if bare == SCRIPTED else _SHIPPED + bare
    path = Path(policy).expanduser()
    if "@" in path.name and not path.exists():
        seed, _, step = str(path).rpartition("@")
        path = _best(Path(seed)) if step.lower() == "best" else _kept(Path(seed), step)
    if path.is_file() and path.suffix.lower() == ".zip":
        raise InputError(_ZIP_ADVICE.format(path=path, quoted=repr(str(path))))
    folder = path.parent if path.is_file() and path.name in (POLICY_JSON, WEIGHTS) else path
    if (folder / POLICY_JSON).exists() or is_onnx(path):
        return str(folder.resolve())
    if not path.exists():
        raise unknown("policy", name, [SCRIPTED, *shipped, "or a seed's folder or .onnx file"])
    inside = sorted([*folder.glob(f"*/{POLICY_JSON}"), *folder.glob(f"*/*/{POLICY_JSON}")])
    hint = f"try {inside[0].parent}" if inside else "a job of `bench run` writes it as it finishes"
    raise InputError(f"{folder} has no {POLICY_JSON}; {hint}")


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx" and path.is_file()


def find_policy(policy: str | Path) -> Path:
    """Return the folder that holds a stored policy."""
    name = identify(policy)
    if name == SCRIPTED:
        raise InputError(
            "the scripted expert has no network, and reads the environment's true state; "
            "get its actions from env.unwrapped.expert_actions(), or clone it from `bench dataset`"
        )
    if is_onnx(Path(name)):
        raise InputError(f"{policy} can be evaluated and played; this needs a seed's folder")
    return shipped_policies().get(name.removeprefix(_SHIPPED), Path(name))


def _best(seed: Path) -> Path:
    if not (seed / KEPT).exists() and not (seed / POLICY_JSON).exists():
        inside = sorted([*seed.glob(f"*/{KEPT}"), *seed.glob(f"*/*/{KEPT}")])
        hint = f"; try {inside[0].parent}@best" if inside else ""
        raise InputError(f"@best follows a seed's folder, which {seed} is not{hint}")
    if (file := seed / KEPT / BEST).exists():
        folder = seed / KEPT / str(Best.parse(read_json(file), file).step)
        if (folder / POLICY_JSON).exists():
            return folder
    raise InputError(
        f"{seed} has not kept the policy of its best evaluation; "
        "dogbench keeps it from version 0.3.0 on"
    )


def _kept(seed: Path, written: str) -> Path:
    """Find the kept policy nearest to a step. Updates are whole, so it may be a little later."""
    try:
        asked = parse_steps_or_zero(written)
    except ValueError as error:
        raise InputError(f"after {seed}@ write best, or a step, which {error}") from None
    names = (file.parent.name for file in seed.glob(f"{KEPT}/*/{POLICY_JSON}"))
    if not (steps := sorted(int(name) for name in names if name.isdecimal())):
        raise InputError(f"{seed} has kept no policies; a seed's folder does with --keep-policies")
    nearest = min(steps, key=lambda step: abs(step - asked))
    if abs(nearest - asked) > _STEP_TOLERANCE * asked:
        listed = ", ".join(map(format_steps, steps))
        raise InputError(
            f"{seed} has no policy at {written}; choose from {listed} and best. "
            "With --keep-policies, a run keeps that of every evaluation"
        )
    return seed / KEPT / str(nearest)
