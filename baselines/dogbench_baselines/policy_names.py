"""Finding a policy by the name that a user gives. Needs no torch."""

from pathlib import Path

from dogbench.settings import InputError, unknown
from dogbench.storage import CARD, WEIGHTS

SCRIPTED, _SHIPPED = "scripted", "shipped:"


def shipped_policies() -> dict[str, Path]:
    cards = sorted(Path(__file__).with_name("policies").glob(f"*/{CARD}"))
    return {card.parent.name: card.parent for card in cards}


def identify(policy: str | Path) -> str:
    """`scripted`, `shipped:NAME`, or a seed's folder in full. A `Path` is always a folder."""
    shipped, name = shipped_policies(), str(policy)
    built_in = [] if isinstance(policy, Path) else [SCRIPTED, *shipped]
    if (bare := name.removeprefix(_SHIPPED)) in built_in:
        if name == bare and (Path(name, CARD).exists() or any(Path(name).glob("seed-*"))):
            raise InputError(
                f"{name} is both a folder here and a policy that comes with dogbench; "
                f"write ./{name} or {_SHIPPED}{name}"
            )
        return SCRIPTED if bare == SCRIPTED else _SHIPPED + bare
    path = Path(policy).expanduser()
    folder = path.parent if path.is_file() and path.name in (CARD, WEIGHTS) else path
    if (folder / CARD).exists():
        return str(folder.resolve())
    if not path.exists():
        raise unknown("policy", name, [SCRIPTED, *shipped, "or a seed's folder"])
    inside = sorted([*folder.glob(f"*/{CARD}"), *folder.glob(f"*/*/{CARD}")])
    hint = f"try {inside[0].parent}" if inside else "a job writes it when it finishes"
    raise InputError(f"{folder} has no {CARD}; {hint}")


def find_policy(policy: str | Path) -> Path:
    name = identify(policy)
    if name == SCRIPTED:
        raise InputError("the scripted controller has no network")
    return shipped_policies().get(name.removeprefix(_SHIPPED), Path(name))
