"""The arena as data (the paper's §4.1), and the time step and gravity that all dogs share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

STEPS_PER_SECOND = 30
"""The number of environment steps in a simulated second, from the paper's Table 4."""
STEP_SECONDS = 1 / STEPS_PER_SECOND
GRAVITY = 9.81

Colour = tuple[float, float, float, float]

BORDER_WIDTH = 1.0
GREY: Colour = (0.5, 0.5, 0.5, 1.0)
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
SKY = (150, 190, 230)
"""The colour of a camera's background, as 8-bit RGB."""


@dataclass(frozen=True)
class Block:
    """The shape and colour of an upright cuboid. Its size and centre are in metres."""

    size: tuple[float, float, float]
    colour: Colour
    centre: tuple[float, float, float] = (0.0, 0.0, 0.0)


BOX = Block((1.0, 1.0, 1.0), (1.0, 0.2, 0.7, 1.0))
"""The pink box that a dog runs to."""
STICK = Block((0.04, 0.36, 0.04), (0.95, 0.8, 0.45, 1.0))
"""The stick of `fetch`. Its length is along y, which is across a dog's mouth."""
OUT_OF_SIGHT = (0.0, 0.0, -1000.0)
"""The position of a hidden prop. A camera keeps the same props throughout, so none is removed."""


class Prop(NamedTuple):
    """A block with its present position and orientation."""

    block: Block
    position: Sequence[float]
    orientation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
    grip: float = 0.0
    """How far the prop is drawn from its position toward the dog's mouth, from 0 to 1."""

    def hidden(self) -> "Prop":
        return Prop(self.block, OUT_OF_SIGHT)


class Launch(NamedTuple):
    """The stick's pose and velocities at the moment when it is thrown or dropped."""

    position: Sequence[float]
    heading: float
    velocity: Sequence[float]
    spin: Sequence[float]


@dataclass(frozen=True)
class Arena:
    """A square centred on the origin, whose outermost metre is the white border."""

    size: float

    @property
    def half(self) -> float:
        return self.size / 2

    @property
    def inner_half(self) -> float:
        return self.half - BORDER_WIDTH

    def ground(self) -> list[Block]:
        """Return the grey floor and then the border's four strips, all level with z = 0."""
        depth, inner = 0.002, 2 * self.inner_half
        middle = self.half - BORDER_WIDTH / 2
        blocks = [Block((inner, inner, depth), GREY, (0, 0, -depth / 2))]
        for side in (-middle, middle):
            blocks += [
                Block((BORDER_WIDTH, self.size, depth), WHITE, (side, 0, -depth / 2)),
                Block((inner, BORDER_WIDTH, depth), WHITE, (0, side, -depth / 2)),
            ]
        return blocks
