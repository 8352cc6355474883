"""`body.toml`: what dogbench must know about a quadruped beyond its URDF."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from dogbench.settings import Settings

_ALWAYS_COUNTED = {"feet", "base_rpy", "friction", "substeps", "solver_iterations", "masses"}
_ALWAYS_COUNTED |= {"joints", "home", "torque_limit", "stiffness", "damping"}
_ALWAYS_COUNTED |= {"lower", "upper", "speed_limit"}
"""The fields that every fingerprint covers. Adding one would change all stored fingerprints."""


class JointSettings(Settings):
    """One `[joints.NAME]` table, in SI units. A limit that is left out comes from the URDF."""

    home: float
    torque_limit: float = Field(gt=0)
    stiffness: float = Field(0.0, ge=0)
    damping: float = Field(0.0, ge=0)
    lower: float | None = None
    upper: float | None = None
    speed_limit: float | None = Field(None, gt=0)


class Description(Settings):
    """The contents of a `body.toml`. docs/bodies.md explains each key."""

    urdf: Path
    feet: tuple[str, ...] = Field(min_length=1)
    base_rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)
    friction: float = Field(1.0, gt=0, le=10)
    substeps: int = Field(4, ge=1, le=64)
    solver_iterations: int = Field(10, ge=1, le=500)
    governed: bool = False
    """Whether the solver holds joints to their speed limits, as slow, light joints need."""
    camera_scale: float = Field(1.0, ge=0.01, le=100)
    packages: dict[str, Path] = Field(default_factory=dict)
    masses: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    joints: dict[str, JointSettings] = Field(min_length=1)
    """The driven joints, in the order of the actions. All others are locked at zero."""

    def physics_json(self) -> str:
        """Return the settings to fingerprint. A newer field counts only if it is not at default."""
        joints = {name: _uncounted(joint) for name, joint in self.joints.items()}
        exclude: dict[str, Any] = dict.fromkeys(("urdf", "packages", *_uncounted(self)), True)
        return self.model_dump_json(exclude=exclude | {"joints": joints})


def _uncounted(settings: Settings) -> set[str]:
    changed = settings.model_dump(exclude_defaults=True)
    return type(settings).model_fields.keys() - _ALWAYS_COUNTED - changed.keys()
