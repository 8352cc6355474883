"""Export of a dog's motion to other programs, as animated glTF or as a table of poses."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pygltflib as gltf
import trimesh
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from dogbench.arena import GREY, OUT_OF_SIGHT, STEP_SECONDS, Colour
from dogbench.arrays import Floats
from dogbench.rendering.rig import Rig
from dogbench.robots.model import Model
from dogbench.robots.urdf import Urdf
from dogbench.sensors.camera import Scene
from dogbench.storage import as_spreadsheet_text

_Y_UP = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).as_quat().tolist()
"""The rotation from our frame, with x forward and z up, to glTF's, with z forward and y up."""
_KINDS = {1: gltf.SCALAR, 3: gltf.VEC3, 4: gltf.VEC4}


def _table(scenes: Sequence[Scene], model: Model) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    joints = map(as_spreadsheet_text, model.joint_names)
    writer.writerow(["seconds", "x", "y", "z", "qx", "qy", "qz", "qw", *joints])
    for step, scene in enumerate(scenes):
        position, orientation = model.root_frame(scene.pose)
        row = (step * STEP_SECONDS, *position, *orientation, *scene.pose.angles)
        writer.writerow(round(value, 6) for value in row)
    return text.getvalue().encode()


def _glb(scenes: Sequence[Scene], model: Model) -> bytes:
    """Build binary glTF with a node for each link, moving part of the corgi, and prop."""
    rig = Rig(model)
    scenes, model = [rig.posed(scene) for scene in scenes], rig.model
    document, urdf = _Document(len(scenes)), model.simulated
    nodes: dict[str, int] = {}
    angles = dict(zip(model.joint_names, np.array([s.pose.angles for s in scenes]).T, strict=True))
    for link in sorted(urdf.links, key=lambda link: len(urdf.chain(link))):
        if link == urdf.root:
            parent, frames = 0, [model.root_frame(scene.pose) for scene in scenes]
            places, turns = (np.array(column) for column in zip(*frames, strict=True))
        else:
            joint = urdf.joint_above[link]
            parent, origin = nodes[urdf.end(joint, "parent")], urdf.origin(urdf.joints[joint])
            bends = (
                np.outer(angles[joint], urdf.axis(joint)) if joint in angles else np.zeros((1, 3))
            )
            turned = Rotation.from_matrix(origin[:3, :3]) * Rotation.from_rotvec(bends)
            places, turns = origin[None, :3, 3], turned.as_quat()
        nodes[link] = document.add(link, parent, list(_shapes(urdf, link)), places, turns)
    for index, prop in enumerate(scenes[0].props):
        frames = [scene.props[index][1:3] for scene in scenes]
        places, turns = (np.array(column, float) for column in zip(*frames, strict=True))
        if (places[:, 2] > OUT_OF_SIGHT[2]).any():
            box = trimesh.creation.box(prop.block.size)
            document.add(f"prop_{index}", 0, [(box, prop.block.colour)], places, turns)
    return document.as_bytes()


def _shapes(urdf: Urdf, link: str) -> Iterator[tuple[Any, Colour]]:
    """Yield a link's visual meshes, or its collision meshes if no visual can be read."""
    for role in ("visual", "collision"):
        shapes = [(_mesh(shape), shape) for shape in urdf.links[link].findall(role)]
        if drawable := [(mesh, shape) for mesh, shape in shapes if mesh]:
            for mesh, shape in drawable:
                yield mesh.apply_transform(urdf.origin(shape)), _colour(urdf, shape)
            return


def _mesh(shape: Element) -> Any:
    for geometry in shape.iterfind("geometry/*"):
        values = {k: np.array(v.split(), float) for k, v in geometry.items() if k != "filename"}
        match geometry.tag:
            case "box":
                return trimesh.creation.box(values["size"])
            case "sphere":
                return trimesh.creation.icosphere(2, *values["radius"])
            case "cylinder":
                return trimesh.creation.cylinder(values["radius"][0], values["length"][0], 24)
            case "mesh" if not geometry.attrib["filename"].lower().endswith(".dae"):
                mesh = trimesh.load_mesh(geometry.attrib["filename"])
                return mesh.apply_scale(values.get("scale", 1.0))
    return None


def _colour(urdf: Urdf, shape: Element) -> Colour:
    names = [material.get("name") for material in shape.findall("material")]
    named = (material for material in urdf.robot.iter("material") if material.get("name") in names)
    for material in (*shape.findall("material"), *named):
        for colour in material.findall("color"):
            red, green, blue, alpha = map(float, colour.attrib["rgba"].split())
            return red, green, blue, alpha
    return GREY


class _Document:
    def __init__(self, steps: int) -> None:
        self._file = gltf.GLTF2(scene=0, scenes=[gltf.Scene(nodes=[0])])
        self._file.nodes.append(gltf.Node(name="arena", rotation=_Y_UP))
        self._data, self._animation = bytearray(), gltf.Animation(name="motion")
        self._times = self._accessor(np.arange(steps)[:, None] * STEP_SECONDS)

    def add(
        self,
        name: str,
        parent: int,
        shapes: list[tuple[Any, Colour]],
        places: Floats,
        turns: Floats,
    ) -> int:
        """Add a node and return its index. It is animated if its poses have a row for each step."""
        file, index = self._file, len(self._file.nodes)
        # q and -q are one turn, and a player would spin the long way round between them.
        flips = np.cumprod(np.copysign(1, np.append(1, (turns[1:] * turns[:-1]).sum(axis=1))))
        turns = turns * flips[:, None] / np.linalg.norm(turns, axis=1, keepdims=True)
        node = gltf.Node(name=name, translation=places[0].tolist(), rotation=turns[0].tolist())
        if shapes:
            node.mesh = len(file.meshes)
            file.meshes.append(gltf.Mesh(primitives=[self._primitive(*shape) for shape in shapes]))
        file.nodes.append(node)
        file.nodes[parent].children.append(index)
        for path, values in (("translation", places), ("rotation", turns)):
            if len(values) > 1:
                target = gltf.AnimationChannelTarget(node=index, path=path)
                samplers = self._animation.samplers
                self._animation.channels.append(
                    gltf.AnimationChannel(sampler=len(samplers), target=target)
                )
                samplers.append(
                    gltf.AnimationSampler(input=self._times, output=self._accessor(values))
                )
        return index

    def as_bytes(self) -> bytes:
        self._file.animations.append(self._animation)
        self._file.buffers.append(gltf.Buffer(byteLength=len(self._data)))
        self._file.set_binary_blob(bytes(self._data))
        return b"".join(self._file.save_to_bytes())

    def _primitive(self, mesh: Any, colour: Colour) -> Any:
        """Store a mesh without normals, which makes a viewer shade each face flat."""
        linear = [*(np.clip(colour[:3], 0, 1) ** 2.2).tolist(), 1.0]
        surface = gltf.PbrMetallicRoughness(baseColorFactor=linear, metallicFactor=0)
        if (material := gltf.Material(pbrMetallicRoughness=surface)) not in self._file.materials:
            self._file.materials.append(material)
        corners = self._accessor(mesh.triangles.reshape(-1, 3), gltf.ARRAY_BUFFER)
        return gltf.Primitive(
            attributes=gltf.Attributes(POSITION=corners),
            material=self._file.materials.index(material),
        )

    def _accessor(self, rows: ArrayLike, target: int | None = None) -> int:
        values, file = np.asarray(rows, "<f4"), self._file
        view = gltf.BufferView(
            buffer=0, byteOffset=len(self._data), byteLength=values.nbytes, target=target
        )
        self._data += values.tobytes()
        file.accessors.append(
            gltf.Accessor(
                bufferView=len(file.bufferViews),
                componentType=gltf.FLOAT,
                count=len(values),
                type=_KINDS[values.shape[1]],
                min=values.min(axis=0).tolist(),
                max=values.max(axis=0).tolist(),
            )
        )
        file.bufferViews.append(view)
        return len(file.accessors) - 1


WRITERS: dict[str, Callable[[Sequence[Scene], Model], bytes]] = {".glb": _glb, ".csv": _table}
