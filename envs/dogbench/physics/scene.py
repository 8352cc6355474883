"""The one place that builds the arena in PyBullet."""

from dogbench.arena import GRAVITY, Block
from dogbench.bullet import Client, pybullet


def add_floor(client: Client) -> int:
    """What the dogs stand on. It goes on past the border, which is a rule and not a cliff."""
    pybullet.setGravity(0, 0, -GRAVITY, physicsClientId=client.id)
    plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client.id)
    floor: int = pybullet.createMultiBody(
        0, plane, useMaximalCoordinates=True, physicsClientId=client.id
    )
    # Bullet multiplies the two frictions, so 1 leaves it to the body.
    pybullet.changeDynamics(floor, -1, lateralFriction=1.0, physicsClientId=client.id)
    return floor


def add_solid(client: Client, block: Block) -> int:
    """What the dogs run into. It keeps Bullet's friction of 0.5."""
    shape = pybullet.createCollisionShape(
        pybullet.GEOM_BOX, halfExtents=[side / 2 for side in block.size], physicsClientId=client.id
    )
    body: int = pybullet.createMultiBody(
        0, shape, useMaximalCoordinates=True, physicsClientId=client.id
    )
    return body


def add_block(client: Client, block: Block) -> int:
    """What the dogs see."""
    shape = pybullet.createVisualShape(
        pybullet.GEOM_BOX,
        halfExtents=[side / 2 for side in block.size],
        rgbaColor=block.colour,
        physicsClientId=client.id,
    )
    body: int = pybullet.createMultiBody(0, -1, shape, block.centre, physicsClientId=client.id)
    return body
