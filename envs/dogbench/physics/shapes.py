"""Functions that add the floor and blocks to a PyBullet client."""

from dogbench.arena import GRAVITY, Block
from dogbench.bullet import Client, pybullet


def add_floor(client: Client) -> int:
    """Add gravity and an endless floor. Leaving the arena breaks a rule, but is no fall."""
    pybullet.setGravity(0, 0, -GRAVITY, physicsClientId=client.id)
    plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client.id)
    floor = pybullet.createMultiBody(
        0, plane, useMaximalCoordinates=True, physicsClientId=client.id
    )
    # Bullet multiplies the two frictions, so 1 leaves it to the body.
    pybullet.changeDynamics(floor, -1, lateralFriction=1.0, physicsClientId=client.id)
    return int(floor)


def add_solid(client: Client, block: Block) -> int:
    """Add a fixed block that the dogs collide with. It keeps Bullet's friction of 0.5."""
    shape = pybullet.createCollisionShape(
        pybullet.GEOM_BOX, halfExtents=[side / 2 for side in block.size], physicsClientId=client.id
    )
    body: int = pybullet.createMultiBody(
        0, shape, useMaximalCoordinates=True, physicsClientId=client.id
    )
    return body


def add_block(client: Client, block: Block) -> int:
    """Add a block that is drawn, and that nothing collides with."""
    shape = pybullet.createVisualShape(
        pybullet.GEOM_BOX,
        halfExtents=[side / 2 for side in block.size],
        rgbaColor=block.colour,
        physicsClientId=client.id,
    )
    body: int = pybullet.createMultiBody(0, -1, shape, block.centre, physicsClientId=client.id)
    return body
