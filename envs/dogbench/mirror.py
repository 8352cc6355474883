"""A mirror: what swapping left and right does to a vector, such as an observation or an action."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from dogbench.arrays import Floats
from dogbench.settings import InputError, Settings


class Mirror(Settings):
    """A signed permutation: value `i` of a mirror image is `signs[i] * values[order[i]]`."""

    order: tuple[int, ...]
    signs: tuple[Literal[-1, 1], ...]

    @classmethod
    def negating(cls, flags: Sequence[bool]) -> Self:
        """Return the mirror that moves no value, and negates the flagged ones."""
        signs = [-1 if flag else 1 for flag in flags]
        return cls.parse({"order": range(len(flags)), "signs": signs})

    @classmethod
    def permuting(cls, order: Sequence[int]) -> Self:
        """Return the mirror that moves values, and negates none."""
        return cls.parse({"order": order, "signs": [1] * len(order)})

    @classmethod
    def from_names(cls, images: Mapping[str, str]) -> Self:
        """Return the mirror in which each named value reads as another, "name" or "-name"."""
        names = list(images)
        for name, image in images.items():
            if (other := image.removeprefix("-")) not in images:
                raise InputError(f"{name} mirrors to {other}, which is not observed")
        for name, image in images.items():
            sign, other = "-" * image.startswith("-"), image.removeprefix("-")
            if images[other] != sign + name:
                raise InputError(f"{name} mirrors to {image}, but {other} to {images[other]}")
        order = [names.index(image.removeprefix("-")) for image in images.values()]
        signs = [-1 if image.startswith("-") else 1 for image in images.values()]
        return cls.parse({"order": order, "signs": signs})

    def to_names(self, names: Sequence[str]) -> dict[str, str]:
        """Return what each of these values reads as. This is the inverse of `from_names`."""
        rows = zip(names, self.order, self.signs, strict=True)
        return {name: "-" * (sign < 0) + names[other] for name, other, sign in rows}

    def __call__(self, values: Floats) -> Floats:
        """Return the mirror image of the vectors along an array's last axis."""
        return values.take(self.order, axis=-1) * np.array(self.signs, np.float32)

    def __len__(self) -> int:
        return len(self.order)

    def __add__(self, other: "Mirror") -> "Mirror":
        """Return the mirror of this one's values followed by the other's."""
        order = (*self.order, *(len(self) + index for index in other.order))
        return Mirror(order=order, signs=self.signs + other.signs)

    def __abs__(self) -> "Mirror":
        """Return the mirror of the values' magnitudes, such as their standard deviations."""
        return self.permuting(self.order)

    @model_validator(mode="after")
    def _undoes_itself(self) -> Self:
        images = dict(enumerate(zip(self.order, self.signs, strict=True)))
        if any(images.get(other) != (index, sign) for index, (other, sign) in images.items()):
            raise InputError("a mirror must undo itself")
        return self
