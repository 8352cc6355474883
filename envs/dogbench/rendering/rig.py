"""The corgi as spectators see it, with a head, ears and a tail that move. No physics knows them."""

import copy
from dataclasses import replace
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

import numpy as np

from dogbench.arena import Prop
from dogbench.bullet import pybullet
from dogbench.rendering.expression import expressed
from dogbench.robots.frames import as_text
from dogbench.robots.model import Joint, Model, corgi
from dogbench.robots.urdf import Urdf
from dogbench.sensors.camera import Scene, prop_frame
from dogbench.state import Pose
from dogbench_urdf.anatomy import CORGI, PARTS


class Rig:
    """A model with a joint for each of the corgi's `PARTS`. Any other robot stays as it is."""

    def __init__(self, model: Model) -> None:
        self._plain = self.model = model
        if model.urdf.text() == corgi().urdf.text():
            self.model = copy.copy(model)
            self.model.simulated = _with_parts(model.simulated)
            loose = [Joint(f"{name}_joint", 0, -np.pi, np.pi, 0, 0, 0, 0) for name in PARTS]
            self.model.joints = [*model.joints, *loose]

    def posed(self, scene: Scene) -> Scene:
        """Return the scene for `model`, with any prop that is gripped put at the turned mouth."""
        pose = of_head = scene.pose
        if self.model is not self._plain:
            angles = scene.expression or expressed(scene, None).expression
            pose, of_head = (
                replace(pose, angles=[*pose.angles, *angles]),
                self._turned(pose, *angles[:2]),
            )
        props = [Prop(each.block, *prop_frame(each, of_head, self._plain)) for each in scene.props]
        return replace(scene, pose=pose, props=props)

    def _turned(self, pose: Pose, yaw: float, pitch: float) -> Pose:
        """Return the pose in which the whole dog has turned about its neck as its head has."""
        pivot, turn = (
            np.array(PARTS["neck"].pivot),
            pybullet.getQuaternionFromEuler((0, pitch, yaw)),
        )
        shift = pivot - pybullet.rotateVector(turn, pivot)
        root = pybullet.multiplyTransforms(*self._plain.root_frame(pose), shift, turn)
        return self._plain.pose(root, pose.angles)


def _with_parts(plain: Urdf) -> Urdf:
    """Move each part's visuals from the trunk to a link of its own."""
    urdf = copy.deepcopy(plain)
    robot, trunk = urdf.robot, urdf.links[urdf.root]
    visuals = list(zip(CORGI.visuals, trunk.findall("visual"), strict=True))
    for name, part in PARTS.items():
        link = SubElement(robot, "link", name=name)
        link.append(copy.deepcopy(trunk.findall("inertial")[0]))  # PyBullet wants one
        for solid, visual in visuals:
            if solid.part == name:
                trunk.remove(visual)
                link.append(visual)
                visual.findall("origin")[0].set("xyz", as_text(np.subtract(solid.xyz, part.pivot)))
        joint = SubElement(robot, "joint", name=f"{name}_joint", type="continuous")
        offset = np.subtract(part.pivot, PARTS[part.parent].pivot if part.parent else 0)
        SubElement(joint, "origin", xyz=as_text(offset))
        SubElement(joint, "parent", link=part.parent or urdf.root)
        SubElement(joint, "child", link=name)
        SubElement(joint, "axis", xyz=as_text(np.array(part.axis, float)))
    return Urdf(urdf.path, ElementTree.tostring(robot))
