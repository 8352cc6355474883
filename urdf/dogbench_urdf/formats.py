"""Write the anatomy as URDF, MJCF, body.toml and the model's README."""

from pathlib import Path
from string import Template
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dogbench_urdf import anatomy
from dogbench_urdf.anatomy import CORGI, JOINTS, Link
from dogbench_urdf.primitives import Solid, inertial

_SOLREF = (0.01, 1)
"""MuJoCo's contact time constant, in seconds, and damping ratio, chosen to match PyBullet."""


def generated_files() -> dict[str, str]:
    """Return the text of each generated file in the corgi's folder, by name."""
    return {
        "corgi.urdf": _document(_urdf()),
        "corgi.xml": _document(_mjcf()),
        "body.toml": _body_toml(),
        "README.md": _readme(),
    }


def _text(value: object) -> str:
    if isinstance(value, tuple | list):
        return " ".join(map(_text, value))
    return f"{round(value, 12) + 0.0:.9g}" if isinstance(value, float) else str(value)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    named = {name.rstrip("_"): _text(value) for name, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, named)


def _document(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _urdf_shape(link: Element, role: str, solid: Solid) -> Element:
    element = _add(link, role)
    _add(element, "origin", xyz=solid.xyz, rpy=solid.rpy)
    geometry = _add(element, "geometry")
    if solid.shape == "box":
        _add(geometry, "box", size=solid.size)
    else:
        _add(geometry, solid.shape, **dict(zip(("radius", "length"), solid.size, strict=False)))
    return element


def _urdf() -> Element:
    robot = Element("robot", name="corgi")
    for name, rgba in anatomy.COLOURS.items():
        _add(_add(robot, "material", name=name), "color", rgba=rgba)
    for link in CORGI.walk():
        element = _add(robot, "link", name=link.name)
        mass = inertial(link.solids)
        properties = _add(element, "inertial")
        _add(properties, "origin", xyz=mass.centre, rpy=(0, 0, 0))
        _add(properties, "mass", value=mass.mass)
        _add(properties, "inertia", **mass.tensor)
        for solid in link.visuals:
            _add(_urdf_shape(element, "visual", solid), "material", name=solid.colour)
        for solid in link.solids:
            _urdf_shape(element, "collision", solid)
        for child in link.children:
            _urdf_joint(robot, link, child)
    return robot


def _urdf_joint(robot: Element, parent: Link, child: Link) -> None:
    joint = child.joint
    element = _add(robot, "joint", name=child.joint_name, type="revolute" if joint else "fixed")
    _add(element, "parent", link=parent.name)
    _add(element, "child", link=child.name)
    _add(element, "origin", xyz=child.xyz, rpy=(0, 0, 0))
    if joint:
        _add(element, "axis", xyz=joint.axis)
        _add(
            element,
            "limit",
            lower=joint.lower,
            upper=joint.upper,
            effort=joint.torque_limit,
            velocity=joint.speed_limit,
        )
        _add(element, "dynamics", damping=joint.damping, friction=0)


def _mjcf_geom(body: Element, solid: Solid, **attributes: object) -> None:
    # MJCF measures boxes and cylinder lengths from the centre.
    radii = 0 if solid.shape == "box" else 1
    size = [*solid.size[:radii], *(side / 2 for side in solid.size[radii:])]
    _add(body, "geom", **attributes, type=solid.shape, size=size, pos=solid.xyz, euler=solid.rpy)


def _mjcf_body(parent: Element, link: Link) -> None:
    is_base = link is CORGI
    position = (0, 0, anatomy.HOME_HEIGHT) if is_base else link.xyz
    body = _add(parent, "body", name=link.name, pos=position)
    mass = inertial(link.solids)
    _add(body, "inertial", pos=mass.centre, mass=mass.mass, fullinertia=[*mass.tensor.values()])
    if is_base:
        _add(body, "freejoint", name="root")
    if joint := link.joint:
        _add(
            body,
            "joint",
            name=link.joint_name,
            axis=joint.axis,
            range=(joint.lower, joint.upper),
            stiffness=joint.stiffness,
            springref=joint.home,
            damping=joint.damping,
        )
    for solid in link.visuals:
        _mjcf_geom(body, solid, class_="visual", material=solid.colour)
    for solid in link.solids:
        friction = anatomy.FRICTION * (1 if is_base else anatomy.LEG_GRIP)
        _mjcf_geom(body, solid, class_="collision", friction=friction)
    for child in link.children:
        _mjcf_body(body, child)


def _mjcf() -> Element:
    model = Element("mujoco", model="corgi")
    _add(model, "compiler", angle="radian", eulerseq="XYZ", autolimits="true")
    _add(model, "option", timestep=1 / 480, cone="elliptic", impratio=10)
    defaults = _add(model, "default")
    _add(defaults, "joint", solreflimit=_SOLREF)
    _add(_add(defaults, "default", class_="visual"), "geom", contype=0, conaffinity=0, group=2)
    # No affinity: the corgi touches its surroundings but not itself, as in PyBullet.
    collision = _add(defaults, "default", class_="collision")
    contact = {"solref": _SOLREF, "priority": 1}
    _add(collision, "geom", conaffinity=0, group=3, **contact)
    assets = _add(model, "asset")
    for name, rgba in anatomy.COLOURS.items():
        _add(assets, "material", name=name, rgba=rgba)
    _mjcf_body(_add(model, "worldbody"), CORGI)
    actuators = _add(model, "actuator")
    for name, joint in JOINTS.items():
        limits = (-joint.torque_limit, joint.torque_limit)
        _add(actuators, "motor", name=name.removesuffix("_joint"), joint=name, ctrlrange=limits)
    home = (0, 0, anatomy.HOME_HEIGHT, 1, 0, 0, 0, *(joint.home for joint in JOINTS.values()))
    _add(_add(model, "keyframe"), "key", name="home", qpos=home)
    return model


def _body_toml() -> str:
    feet = ", ".join(f'"{foot}"' for foot in anatomy.FEET)
    lines = [
        "# How dogbench drives the corgi. SI units; paths are relative to this file.",
        'urdf = "corgi.urdf"',
        f"feet = [{feet}]",
        f"friction = {anatomy.FRICTION}",
    ]
    for name, joint in JOINTS.items():
        keys = ("home", "torque_limit", "stiffness", "damping")
        lines += ["", f"[joints.{name}]", *(f"{key} = {getattr(joint, key)}" for key in keys)]
    return "\n".join(lines) + "\n"


def _readme() -> str:
    rows = (
        f"| `{name}` | {'xyz'[j.axis.index(1)]} | {j.lower:g} | {j.upper:g} | {j.home:g} "
        f"| {j.torque_limit:g} | {j.speed_limit:g} | {j.stiffness:g} | {j.damping:g} |"
        for name, j in JOINTS.items()
    )
    template = Path(__file__).with_name("readme.template").read_text(encoding="utf-8")
    return Template(template).substitute(
        joints="\n".join(rows),
        mass=f"{anatomy.MASS:.2f}",
        height=f"{anatomy.HOME_HEIGHT:.3f}",
        foot_radius=anatomy.FOOT_RADIUS,
    )
